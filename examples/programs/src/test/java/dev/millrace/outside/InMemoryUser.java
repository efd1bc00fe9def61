package dev.millrace.outside;

import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.Run;
import java.util.Map;
import java.util.stream.LongStream;

/** Batches an array, and fails unless every row arrives. */
public final class InMemoryUser {
    private InMemoryUser() {}

    public static void main(String[] args) {
        var dataset = Dataset.ofColumns(Map.of("id", LongStream.range(0, 100).toArray()));
        long sum = 0;
        try (Run run = DataLoader.from(dataset).shuffle(1).build().open()) {
            for (Batch batch : run) {
                sum += LongStream.of(batch.column("id").toLongArray()).sum();
            }
        }
        if (sum != 4950) {
            throw new IllegalStateException("The ids add up to " + sum);
        }
    }
}
