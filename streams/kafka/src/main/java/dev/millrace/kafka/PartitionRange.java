package dev.millrace.kafka;

import dev.millrace.rows.Split;
import org.apache.kafka.common.TopicPartition;

/**
 * What is left to read of one partition.
 *
 * @param end {@link Long#MAX_VALUE} to go on for ever
 */
record PartitionRange(TopicPartition id, Split split, long start, long end) {
    PartitionRange from(long offset) {
        return new PartitionRange(id, split, offset, end);
    }

    boolean isEmpty() {
        return start >= end;
    }
}
