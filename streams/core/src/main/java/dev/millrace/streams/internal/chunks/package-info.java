/** What travels with a chunk, and the bookkeeping of cutting, joining and transforming chunks. */
@NullMarked
package dev.millrace.streams.internal.chunks;

import org.jspecify.annotations.NullMarked;
