/** Classes that are public only so that {@code ServiceLoader} can make them. */
@NullMarked
package dev.millrace.gpu.internal;

import org.jspecify.annotations.NullMarked;
