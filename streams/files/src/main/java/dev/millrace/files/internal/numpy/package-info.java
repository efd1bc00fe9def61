/** NumPy's {@code .npy} files. */
@NullMarked
package dev.millrace.files.internal.numpy;

import org.jspecify.annotations.NullMarked;
