package dev.millrace.streams.internal.joined;

import dev.millrace.rows.Schema;
import dev.millrace.sampling.Length;
import dev.millrace.streams.StreamSource;
import java.util.List;
import java.util.Optional;

/** A source that is made of others. Each one's splits get its number before their names, so that positions stay apart. */
public sealed interface JoinedSource<T> extends StreamSource<T> permits MixedSource, Concatenation {
    List<StreamSource<T>> sources();

    /** Returns the length of all the sources together. */
    default Length lengthOfAll() {
        List<Length> lengths = sources().stream().map(StreamSource::length).toList();
        if (lengths.stream().allMatch(Length::isExact)) {
            return Length.of(lengths.stream().mapToLong(Length::count).sum());
        }
        return lengths.stream().anyMatch(Length::isUnbounded) ? Length.UNBOUNDED : Length.UNKNOWN;
    }

    @Override
    default Optional<Schema> schema() {
        return sources().stream().allMatch(source -> source.schema().isPresent()) ? knownColumns() : Optional.empty();
    }

    /** Returns the columns of those sources that know theirs. */
    default Optional<Schema> knownColumns() {
        return sources().stream().flatMap(source -> source.schema().stream()).reduce(Schema::widen);
    }

    @Override
    default boolean isLive() {
        return sources().stream().anyMatch(StreamSource::isLive);
    }

    @Override
    default boolean isSeekable() {
        return sources().stream().allMatch(StreamSource::isSeekable);
    }

    @Override
    default boolean isShardable() {
        return sources().stream().allMatch(StreamSource::isShardable);
    }

    @Override
    default boolean isOrdered() {
        return sources().stream().allMatch(StreamSource::isOrdered);
    }

    @Override
    default boolean startsAtNow() {
        return sources().stream().anyMatch(StreamSource::startsAtNow);
    }
}
