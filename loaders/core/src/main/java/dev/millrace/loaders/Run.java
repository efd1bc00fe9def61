package dev.millrace.loaders;

import akka.NotUsed;
import akka.stream.javadsl.Source;
import dev.millrace.sampling.RankGroup;
import dev.millrace.streams.SourceException;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CancellationException;

/**
 * An open {@link DataLoader}: its threads, its connections, and the epoch that it has reached.
 *
 * <p>Each loop, materialization or subscription is the next epoch, and ends the one before. An endless Kafka source goes
 * on from the first row that was not acknowledged.
 *
 * <p>A batch is <em>acknowledged</em> once training has finished with it, and only then can it be committed. A loop
 * acknowledges a batch when it comes back for the next one, so leaving by {@code break} or an exception does not. Users
 * of {@link #source()} and {@link #publisher()} call {@link #acknowledge}.
 */
public interface Run extends Iterable<Batch>, AutoCloseable {
    /**
     * Starts the next epoch. {@code hasNext()} acknowledges the batch before and blocks for the next. It returns false
     * once the run is closed, and throws {@link CancellationException} if the thread is interrupted.
     */
    @Override
    Iterator<Batch> iterator();

    /**
     * Makes every rank's loops end together, and returns this run. A rank that runs out first gets {@linkplain Batch#isFiller() filler}.
     * The ranks agree before each step, so all must loop alike.
     */
    Run inStepWith(RankGroup group);

    /** Like {@link #iterator()}, acknowledging nothing: for looking at rows that are still to be trained. */
    Iterator<Batch> browse();

    /** Like {@link #iterator()}, with each batch prepared ahead of demand, within the loader's prefetch bounds. */
    <T> Iterator<T> iterator(Preparer<T> preparer);

    /** Returns the batches as an Akka source. Cancelling it ends its epoch, and the run stays open. */
    Source<Batch, NotUsed> source();

    /** Returns the batches as a publisher. Subscribers are called on threads that they may block. */
    java.util.concurrent.Flow.Publisher<Batch> publisher();

    /**
     * Records that training has finished with a batch of this run. Any thread may call it, in any order, until the run is
     * closed. Acknowledging twice does nothing.
     */
    void acknowledge(Batch batch);

    /**
     * Returns the position after the acknowledged batches, whatever has been prefetched. After a whole epoch of stored
     * data, that is the start of the next. It can be asked for after closing too.
     *
     * @throws IllegalStateException if the source cannot seek
     */
    LoaderState state();

    /** Returns what this run has done so far. Any thread may ask, also after closing. */
    LoaderStats stats();

    /** Returns the loader's stages in order. */
    List<DataLoader.StageInfo> stages();

    /** Ends the current epoch early, and leaves the run open: a loop that waits for a batch finishes. Any thread may call it. */
    void stopEpoch();

    /**
     * Commits what was acknowledged, and frees threads, connections and staged batches. Any thread may call it, at any
     * time and more than once.
     *
     * @throws SourceException if the last commit failed; everything is freed all the same
     */
    @Override
    void close();
}
