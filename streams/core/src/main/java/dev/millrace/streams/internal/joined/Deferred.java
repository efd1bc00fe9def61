package dev.millrace.streams.internal.joined;

import dev.millrace.streams.SourceContext;
import dev.millrace.streams.SourceReader;
import dev.millrace.streams.StoredSource;
import dev.millrace.streams.StreamSource;
import java.util.function.Supplier;

/** A stored source that is built only when it is opened. */
public record Deferred<T>(Supplier<? extends StoredSource<T>> source) implements StreamSource<T> {
    @Override
    public SourceReader<T> open(SourceContext context) {
        return source.get().open(context);
    }

    @Override
    public boolean isSeekable() {
        return true;
    }

    @Override
    public boolean isShardable() {
        return true;
    }

    @Override
    public boolean isOrdered() {
        return true;
    }

    @Override
    public String toString() {
        return "a deferred source";
    }
}
