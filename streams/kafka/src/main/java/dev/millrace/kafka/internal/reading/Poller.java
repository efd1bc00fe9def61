package dev.millrace.kafka.internal.reading;

import dev.millrace.kafka.internal.cluster.PartitionRange;
import dev.millrace.streams.SourceException;
import java.time.Duration;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** The little that Millrace needs of a Kafka consumer: polls on demand, and commits. */
interface Poller extends AutoCloseable {
    /**
     * Returns the next poll, or null if there is none yet. A few are read ahead; beyond those the consumer stays connected and
     * fetches nothing.
     *
     * @throws SourceException once the polls before a failure are out
     */
    @Nullable
    Poll next();

    /** Whether every partition has been read to its end, and every poll is out. */
    boolean isFinished();

    /** Sets what to call, on the poll thread, when {@link #next} may have news. It must not block. */
    void onNews(Runnable wakeUp);

    /** Starts reading one more partition. */
    void add(PartitionRange range);

    /** Stops reading and committing a partition, until it is added again. */
    void suspend(TopicPartition id);

    /** Ends reading with this failure. Commits still work. */
    void fail(Throwable failure);

    /** Returns the partitions that should have given records for a while, and have not. */
    Set<TopicPartition> starved();

    /** Goes on with a new consumer, which knows nothing of the brokers yet. */
    void reconnect();

    /** Commits what can be, and waits for the broker's answer. */
    void commit(Duration timeout);

    /** Makes a commit that is waiting for the broker give up. */
    void abortCommit();

    @Override
    void close();
}
