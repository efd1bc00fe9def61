package dev.millrace.streams.internal.sources;

import dev.millrace.rows.Schema;
import dev.millrace.sampling.Length;
import dev.millrace.sampling.MixEnd;
import dev.millrace.sampling.internal.MixClock;
import dev.millrace.streams.SourceContext;
import dev.millrace.streams.SourceReader;
import dev.millrace.streams.StreamSource;
import java.util.List;
import java.util.Optional;

/** Several streams as one. Each one's splits get its number before their names, so that positions stay apart. */
public record MixedSource<T>(List<StreamSource<T>> sources, MixClock mixture) implements StreamSource<T> {
    public MixedSource {
        sources = List.copyOf(sources);

        if (sources.stream().anyMatch(MixedSource.class::isInstance)) {
            throw new IllegalArgumentException(
                    "A mix of streams cannot hold another; mix all of them at once, multiplying the weights");
        }
    }

    @Override
    public Length length() {
        List<Length> lengths = sources.stream().map(StreamSource::length).toList();
        if (mixture.end() == MixEnd.FIRST_EXHAUSTED) {
            return lengths.stream().allMatch(Length::isUnbounded) ? Length.UNBOUNDED : Length.UNKNOWN;
        }
        if (lengths.stream().allMatch(Length::isExact)) {
            return Length.of(lengths.stream().mapToLong(Length::count).sum());
        }
        return lengths.stream().anyMatch(Length::isUnbounded) ? Length.UNBOUNDED : Length.UNKNOWN;
    }

    @Override
    public Optional<Schema> schema() {
        return sources.stream().allMatch(source -> source.schema().isPresent())
                ? sources.stream().flatMap(source -> source.schema().stream()).reduce(Schema::widen)
                : Optional.empty();
    }

    @Override
    public boolean isLive() {
        return sources.stream().anyMatch(StreamSource::isLive);
    }

    @Override
    public boolean isSeekable() {
        return sources.stream().allMatch(StreamSource::isSeekable);
    }

    @Override
    public boolean isShardable() {
        return sources.stream().allMatch(StreamSource::isShardable);
    }

    @Override
    public boolean isOrdered() {
        return sources.stream().allMatch(StreamSource::isOrdered);
    }

    @Override
    public SourceReader<T> open(SourceContext context) {

        return new MixedReader<>(this, context);
    }

    @Override
    public boolean startsAtNow() {
        return sources.stream().anyMatch(StreamSource::startsAtNow);
    }
}
