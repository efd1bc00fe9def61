/**
 * Sources and backpressured stages. A {@link dev.millrace.streams.StreamSource} emits
 * {@link dev.millrace.streams.Chunk}s, {@link dev.millrace.streams.Stages} shuffle, batch, transform and collate them,
 * and a {@link dev.millrace.streams.Ledger} records which rows training has finished with. A {@code DataLoader} wires
 * these together; they also fit into any Akka graph.
 */
@NullMarked
package dev.millrace.streams;

import org.jspecify.annotations.NullMarked;
