package dev.millrace.kafka;

import dev.millrace.rows.Split;
import org.apache.kafka.common.TopicPartition;

/**
 * What a run reads of one partition.
 *
 * @param end {@link Long#MAX_VALUE} to go on for ever
 */
record PartitionRange(TopicPartition partition, Split split, long start, long end) {
    static Split splitOf(TopicPartition partition) {
        return Split.whole(
                partition.toString(),
                "topic " + partition.topic() + ", partition " + partition.partition() + ", offset ",
                partition.partition());
    }

    PartitionRange from(long offset) {
        return new PartitionRange(partition, split, offset, end);
    }
}
