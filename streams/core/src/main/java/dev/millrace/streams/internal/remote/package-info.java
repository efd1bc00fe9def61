/** Chunks on their way to and from steps in other processes. */
@NullMarked
package dev.millrace.streams.internal.remote;

import org.jspecify.annotations.NullMarked;
