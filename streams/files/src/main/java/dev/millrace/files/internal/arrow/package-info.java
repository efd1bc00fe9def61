/** Arrow's IPC files and streams, which Feather is too. Arrow's own Java reader needs {@code --add-opens} and memory off the heap, so only its definitions are used. */
@NullMarked
package dev.millrace.files.internal.arrow;

import org.jspecify.annotations.NullMarked;
