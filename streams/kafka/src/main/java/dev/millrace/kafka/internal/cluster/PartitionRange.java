package dev.millrace.kafka.internal.cluster;

import dev.millrace.streams.internal.ledger.TrackedSplit;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * What is left to read of one partition.
 *
 * @param end {@link Long#MAX_VALUE} to go on for ever
 * @param mark what the log must still have for the range to mean what it did
 */
public record PartitionRange(
        TopicPartition id,
        TrackedSplit split,
        long start,
        long end,
        @Nullable LogMark mark) {
    public PartitionRange from(long offset, @Nullable LogMark last) {
        return new PartitionRange(id, split, offset, end, last);
    }

    public boolean isEmpty() {
        return start >= end;
    }
}
