package dev.millrace.bench;

import dev.millrace.files.FileSource;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.Run;
import dev.millrace.rows.Row;
import dev.millrace.streams.PackOptions;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** What steps with state cost beside their rate: padding, and checkpoints. */
final class MemoryBench {
    private static final int KEYS = 100_000;
    private static final int READINGS = 8_000_000;
    private static final int LENGTH = 32;

    private MemoryBench() {}

    static Map<String, Double> run(Path data, int passes) {
        Map<String, Double> figures = new LinkedHashMap<>();
        figures.put(
                "pack-whole, share of places filled",
                filled(FileSource.of(data.resolve("tokens.parquet")).build()));
        DataLoader loader = DataLoader.from(readings())
                .windows("key", LENGTH, 1)
                .shuffle(0)
                .batchSize(Passes.BATCH_SIZE)
                .build();
        Race.Plan plan = new Race.Plan(passes, Duration.ofSeconds(10), false, false);
        List<Double> saves = new ArrayList<>();
        new Race(READINGS - (LENGTH - 1L) * KEYS, plan)
                .enter("100,000 keys, windows/s with no checkpoints", () -> {
                    try (Run run = loader.open()) {
                        run.forEach(batch -> {});
                        return run.stats().rows();
                    }
                })
                .enter("100,000 keys, windows/s between checkpoints", () -> withCheckpoints(loader, 0, saves, figures))
                .run()
                .forEach((name, rate) -> figures.put(name, (double) rate.median()));
        withCheckpoints(loader, 3000, saves, figures);
        figures.put("first checkpoint, s", saves.get(0));
        figures.put("slowest checkpoint, s", Collections.max(saves));
        return figures;
    }

    private static double filled(FileSource tokens) {
        LongSummaryStatistics places = new LongSummaryStatistics();
        try (Run run = DataLoader.from(tokens)
                .pack("tokens", 2048, PackOptions.DEFAULT.keepingDocumentsWhole())
                .build()
                .open()) {
            run.forEach(batch -> Arrays.stream(batch.column("tokens_segment").toLongArray())
                    .forEach(segment -> places.accept(Long.signum(segment))));
        }
        return places.getAverage();
    }

    /** The keys take turns, so each holds a whole window of a time and two floats. */
    private static Dataset<Row> readings() {
        return Dataset.ofColumns(Map.of(
                "key",
                IntStream.range(0, READINGS).map(row -> row % KEYS).toArray(),
                "time",
                LongStream.range(0, READINGS).toArray(),
                "x",
                new float[READINGS],
                "y",
                new float[READINGS]));
    }

    /** Writes each step to the journal, and saves every so many unless that is 0. */
    private static long withCheckpoints(
            DataLoader loader, int every, List<Double> seconds, Map<String, Double> figures) {
        try (ScratchFolder folder = ScratchFolder.create();
                Checkpoints checkpoints = Checkpoints.open(folder.path());
                Run run = checkpoints.resume(loader)) {
            for (Batch batch : run) {
                long step = checkpoints.step(List.of(batch));
                if (every > 0 && step % every == 0) {
                    long start = System.nanoTime();
                    Path file = checkpoints.save(Map.of()).file();
                    seconds.add((System.nanoTime() - start) / 1e9);
                    figures.merge("largest checkpoint, MB", file.toFile().length() / 1e6, Math::max);
                }
            }
            return run.stats().rows();
        }
    }
}
