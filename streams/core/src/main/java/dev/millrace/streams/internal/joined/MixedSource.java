package dev.millrace.streams.internal.joined;

import static java.util.Objects.requireNonNull;

import dev.millrace.sampling.Length;
import dev.millrace.sampling.MixEnd;
import dev.millrace.sampling.Mixture;
import dev.millrace.sampling.internal.MixClock;
import dev.millrace.streams.SourceContext;
import dev.millrace.streams.SourceReader;
import dev.millrace.streams.StreamSource;
import java.util.List;
import java.util.stream.IntStream;

/** Several streams as one, by weight. */
public record MixedSource<T>(List<StreamSource<T>> sources, Mixture mixture) implements JoinedSource<T> {
    public MixedSource {
        sources = List.copyOf(sources);
        MixClock.checkSources(mixture, sources.size());
        for (int number : mixture.repeated()) {
            StreamSource<T> source = sources.get(number);
            if (source instanceof JoinedSource) {
                throw new IllegalArgumentException(
                        "Source " + number + " is made of others, and cannot repeat as a whole; have those repeat");
            }
            if (source.isLive() || (source.isSeekable() && !source.isOrdered())) {
                throw new IllegalArgumentException("Source " + number
                        + " cannot repeat, since it may have other rows each time: " + source + ". Write it to a file");
            }
        }
    }

    @Override
    public Length length() {
        List<Length> ending = IntStream.range(0, sources.size())
                .filter(number -> !mixture.repeated().contains(number))
                .mapToObj(number -> sources.get(number).length())
                .toList();
        if (mixture.end() == MixEnd.FIRST_EXHAUSTED
                ? ending.stream().allMatch(Length::isUnbounded)
                : ending.isEmpty()) {
            return Length.UNBOUNDED;
        }
        List<Double> last = mixture.schedule().isEmpty()
                ? mixture.weights()
                : mixture.schedule().get(mixture.schedule().lastKey());
        if (mixture.end() == MixEnd.ALL_EXHAUSTED && ending.stream().anyMatch(Length::isUnbounded)) {
            return Length.UNBOUNDED;
        }
        boolean givesAll = mixture.end() == MixEnd.ALL_EXHAUSTED
                && mixture.repeated().isEmpty()
                && !requireNonNull(last).contains(0.0);
        return givesAll ? lengthOfAll() : Length.UNKNOWN;
    }

    @Override
    public SourceReader<T> open(SourceContext context) {
        return new MixedReader<>(this, context);
    }

    @Override
    public String toString() {
        return "a mix of " + sources;
    }
}
