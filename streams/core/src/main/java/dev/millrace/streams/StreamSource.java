package dev.millrace.streams;

import akka.stream.javadsl.Source;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.sampling.Length;
import dev.millrace.sampling.Mixture;
import dev.millrace.sampling.Topology;
import dev.millrace.spi.SplitSource;
import dev.millrace.streams.internal.joined.Concatenation;
import dev.millrace.streams.internal.joined.Deferred;
import dev.millrace.streams.internal.joined.MixedSource;
import dev.millrace.streams.internal.sources.Feeders;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.reactivestreams.FlowAdapters;
import org.reactivestreams.Publisher;

/**
 * Rows that come in order and cannot be fetched by index. A source is an immutable description; {@link #open} connects.
 *
 * <p>The rows that a factory here is given are kept until they are batched, so they must not change afterwards. Each
 * epoch iterates, runs or subscribes anew.
 */
public interface StreamSource<T> {
    /** Connects, or throws if the data is not there. */
    SourceReader<T> open(SourceContext context);

    /** Returns the number of rows in an epoch, over all ranks. */
    default Length length() {
        return Length.UNKNOWN;
    }

    /** Returns the number of rows that one rank gets. */
    default Length length(Topology topology) {
        return topology.worldSize() == 1 || !length().isExact() ? length() : Length.UNKNOWN;
    }

    /** Returns the schema, for a source that emits {@link Rows} with one that is known in advance. */
    default Optional<Schema> schema() {
        return Optional.empty();
    }

    /** Whether rows arrive in their own time, so that batches need a deadline. */
    default boolean isLive() {
        return length().isUnbounded();
    }

    /** Whether a reader can leave out what a {@link Ledger} has settled. */
    default boolean isSeekable() {
        return false;
    }

    /** Whether a reader can give each rank its own share. */
    default boolean isShardable() {
        return false;
    }

    /** Whether every read gives the same rows in the same order. */
    default boolean isOrdered() {
        return false;
    }

    /** Whether the first row depends on when the source is opened, so that a restart has to remember it. */
    default boolean startsAtNow() {
        return false;
    }

    /** Mixes streams by weight. The mix waits for each in turn, so the slowest sets its pace. */
    static <T> StreamSource<T> mix(List<? extends StreamSource<T>> sources, Mixture mixture) {
        return new MixedSource<>(List.copyOf(sources), mixture);
    }

    /**
     * Streams sources one after another, under one position. A source whose rows are all trained is never opened again in that epoch, so its files
     * may then change or go. If any source has columns, the rows of all become {@link Row}s.
     */
    static <T> StreamSource<T> concat(List<? extends StreamSource<? extends T>> sources) {
        return Concatenation.of(sources, false);
    }

    /** Like {@link #concat(List)}, for files and then a topic. The topic's records become rows with the files' columns, and any of their own. */
    static StreamSource<Row> concat(StreamSource<Row> history, StreamSource<?> live) {
        return Concatenation.of(List.of(history, live), true);
    }

    /** Builds a stored source only when a run needs it. A program can then start again after a finished part of a {@link #concat} is gone. */
    static <T> StreamSource<T> deferred(Supplier<? extends StoredSource<T>> source) {
        return new Deferred<>(source);
    }

    /** Streams a store of your own, which can then be shuffled, shared between ranks and resumed as files can. */
    static <T> StreamSource<T> of(SplitSource<T> source) {
        return new StoredSource<>() {
            @Override
            public SplitSource<T> splitSource() {
                return source;
            }

            @Override
            public String toString() {
                return source.toString();
            }
        };
    }

    /** Streams an iterable, which may block or never end. It is read on a thread of its own. */
    static <T> StreamSource<T> of(Iterable<? extends T> rows) {
        return Feeders.iterable(rows);
    }

    /** Streams an Akka source. It counts as live. */
    static <T> StreamSource<T> of(Source<? extends T, ?> rows) {
        return Feeders.akka(rows);
    }

    /** Streams a Reactive Streams publisher, such as a Reactor {@code Flux}. It counts as live. */
    static <T> StreamSource<T> of(Publisher<? extends T> rows) {
        return Feeders.publisher(materializer -> rows);
    }

    /** Streams a {@code Flow} publisher. It counts as live. */
    @SuppressWarnings("overloads") // Ambiguous only for a lambda, and a correct publisher is more than that.
    static <T> StreamSource<T> of(java.util.concurrent.Flow.Publisher<? extends T> rows) {
        return of(FlowAdapters.toPublisher(rows));
    }
}
