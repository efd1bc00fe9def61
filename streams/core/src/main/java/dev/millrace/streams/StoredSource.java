package dev.millrace.streams;

import dev.millrace.rows.Schema;
import dev.millrace.sampling.Length;
import dev.millrace.sampling.Topology;
import dev.millrace.spi.SplitSource;
import dev.millrace.streams.internal.sources.Sharing;
import dev.millrace.streams.internal.sources.SplitDriver;
import java.util.Optional;

/** A stream over a {@link SplitSource}. It can be shuffled, shared between ranks and resumed, with the same rows in every read. */
public interface StoredSource<T> extends StreamSource<T> {
    SplitSource<T> splitSource();

    @Override
    default SourceReader<T> open(SourceContext context) {
        return new SplitDriver<>(splitSource(), context);
    }

    /** Returns the number of rows, if every split's is known. */
    @Override
    default Length length() {
        return Sharing.length(splitSource(), Topology.SINGLE);
    }

    @Override
    default Length length(Topology topology) {
        return Sharing.length(splitSource(), topology);
    }

    @Override
    default Optional<Schema> schema() {
        return splitSource().schema();
    }

    @Override
    default boolean isSeekable() {
        return true;
    }

    @Override
    default boolean isShardable() {
        return true;
    }

    @Override
    default boolean isOrdered() {
        return true;
    }
}
