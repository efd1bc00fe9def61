package dev.millrace.loaders;

import static java.util.Objects.requireNonNull;

import dev.millrace.streams.StreamSource;

/**
 * An immutable description of how data becomes batches.
 *
 * <pre>{@code
 * var loader = DataLoader.from(dataset).shuffle(42).batchSize(256).build();
 * try (Run run = loader.open()) {
 *     for (Batch batch : run) {
 *         train(batch);
 *     }
 * }
 * }</pre>
 *
 * <p>To make a loader class of your own, extend this one and pass a builder to {@code super}.
 */
public class DataLoader {
    final Settings settings;

    protected DataLoader(LoaderBuilder<?> builder) {
        settings = builder.settings();
    }

    /** Starts describing a loader over indexed rows. */
    public static <T> LoaderBuilder<T> from(Dataset<T> dataset) {
        return new LoaderBuilder<>(requireNonNull(dataset), null);
    }

    /** Starts describing a loader over a stream. */
    public static <T> LoaderBuilder<T> from(StreamSource<T> source) {
        return new LoaderBuilder<>(null, requireNonNull(source));
    }

    /** Connects to the source and returns a run whose first loop is epoch 0. */
    public final Run open() {
        return open(0);
    }

    /** Returns a run whose first loop is this epoch. */
    public final Run open(long epoch) {
        if (epoch < 0) {
            throw new IllegalArgumentException("epoch must not be negative, got " + epoch);
        }
        return new Run(settings, epoch);
    }
}
