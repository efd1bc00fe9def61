package dev.millrace.kafka;

import dev.millrace.streams.SourceException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** The little that Millrace needs of a Kafka consumer: polls on demand, and commits. */
interface Poller extends AutoCloseable {

    /**
     * Returns the next poll, or null if there is none yet. One with no records only moves positions, past transaction
     * markers say. A few polls are read ahead; beyond those the consumer stays connected and fetches nothing.
     *
     * @throws SourceException once the polls before a failure are out
     */
    @Nullable
    ConsumerRecords<byte[], ByteBuffer> next();

    /** Sets what to call, on the poll thread, when {@link #next} may have news. It must not block. */
    void onNews(Runnable wakeUp);

    /** Ends reading with this failure. Commits still work. */
    void fail(RuntimeException failure);

    /** Commits and waits for the broker's answer. */
    void commit(Map<TopicPartition, Long> offsets, Duration timeout);

    /** Makes a commit that is waiting for the broker give up. */
    void abortCommit();

    @Override
    void close();
}
