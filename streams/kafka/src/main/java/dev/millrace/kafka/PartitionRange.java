package dev.millrace.kafka;

import dev.millrace.rows.Split;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * What is left to read of one partition.
 *
 * @param end {@link Long#MAX_VALUE} to go on for ever
 * @param mark what the log must still have for the range to mean what it did
 */
record PartitionRange(
        TopicPartition id,
        Split split,
        long start,
        long end,
        @Nullable Mark mark) {
    PartitionRange from(long offset, @Nullable Mark last) {
        return new PartitionRange(id, split, offset, end, last);
    }

    boolean isEmpty() {
        return start >= end;
    }
}
