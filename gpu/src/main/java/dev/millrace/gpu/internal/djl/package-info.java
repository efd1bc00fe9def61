/** Every reach into DJL's private parts, and the repairs that need one. */
@NullMarked
package dev.millrace.gpu.internal.djl;

import org.jspecify.annotations.NullMarked;
