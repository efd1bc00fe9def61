/** Decoding, resampling and the other arithmetic on pixels. */
@NullMarked
package dev.millrace.vision.internal;

import org.jspecify.annotations.NullMarked;
