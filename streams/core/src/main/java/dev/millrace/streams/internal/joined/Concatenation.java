package dev.millrace.streams.internal.joined;

import dev.millrace.rows.Row;
import dev.millrace.sampling.Length;
import dev.millrace.streams.SourceContext;
import dev.millrace.streams.SourceReader;
import dev.millrace.streams.StreamSource;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Streams one after another.
 *
 * @param inColumns whether the rows of all become {@link Row}s
 */
public record Concatenation<T>(List<StreamSource<T>> sources, boolean inColumns) implements JoinedSource<T> {
    private static final int MOST_SOURCES = 1024;

    public Concatenation {
        sources = List.copyOf(sources);
        if (sources.isEmpty() || sources.size() > MOST_SOURCES) {
            throw new IllegalArgumentException("concat needs 1 to " + MOST_SOURCES + " sources, got " + sources.size());
        }
        for (StreamSource<T> source : sources.subList(0, sources.size() - 1)) {
            if (source.length().isUnbounded()) {
                throw new IllegalArgumentException("Nothing would ever follow " + source
                        + ", which has no end; put it last, or read it untilEnd()");
            }
        }
    }

    /** Takes any concatenation among the sources apart. If one source has columns, the others' rows get them too. */
    @SuppressWarnings("unchecked") // A source is only read. Row is a T wherever one source gives those.
    public static <T> Concatenation<T> of(List<? extends StreamSource<?>> sources, boolean inColumns) {
        List<StreamSource<T>> parts = sources.stream()
                .flatMap(
                        source -> source instanceof Concatenation<?> inner ? inner.sources.stream() : Stream.of(source))
                .map(source -> (StreamSource<T>) source)
                .toList();
        return new Concatenation<>(
                parts,
                inColumns
                        || sources.stream()
                                .anyMatch(source -> source.schema().isPresent()
                                        || (source instanceof Concatenation<?> inner && inner.inColumns)));
    }

    @Override
    public Length length() {
        return lengthOfAll();
    }

    @Override
    public SourceReader<T> open(SourceContext context) {
        return new ConcatenatedReader<>(this, context);
    }

    @Override
    public String toString() {
        return sources.stream().map(Object::toString).collect(Collectors.joining(", then "));
    }
}
