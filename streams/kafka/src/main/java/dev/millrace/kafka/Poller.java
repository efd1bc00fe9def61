package dev.millrace.kafka;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/** The little that Millrace needs of a Kafka consumer: polls on demand, and commits. */
interface Poller extends AutoCloseable {
    /** The value of a record that stands for an offset with no data, such as a transaction's marker. */
    byte[] NO_DATA = new byte[0];

    /** Gets what the poll thread finds. It must not block. */
    interface Listener {
        /** Takes one poll, whose records are grouped by partition. They are made when the supplier is called. */
        void onPoll(Supplier<List<ConsumerRecord<byte[], byte[]>>> records);

        void onFailure(RuntimeException failure);
    }

    void listen(Listener listener);

    /** Asks for more polls. Without demand the consumer stays connected and fetches nothing. */
    void request(int polls);

    /** Ends reading with this failure. Commits still work. */
    void fail(RuntimeException failure);

    /** Commits and waits for the broker's answer. */
    void commit(Map<TopicPartition, Long> offsets, Duration timeout);

    /** Makes a commit that is waiting for the broker give up. */
    void abortCommit();

    @Override
    void close();
}
