package dev.millrace.loaders;

import dev.millrace.sampling.BatchSampler;
import dev.millrace.sampling.LastBatch;
import dev.millrace.sampling.Topology;
import dev.millrace.streams.StreamSource;
import dev.millrace.streams.Window;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Where a loader's rows come from, and how they are ordered and cut into batches. */
sealed interface Input {
    record Indexed(Dataset<?> dataset, BatchSampler batchSampler) implements Input {}

    /** {@code seed} is null for a stream that is not shuffled. */
    record Streamed(
            StreamSource<?> source,
            Topology topology,
            @Nullable Long seed,
            Window window,
            int batchSize,
            LastBatch lastBatch,
            @Nullable Duration maxWait)
            implements Input {}
}
