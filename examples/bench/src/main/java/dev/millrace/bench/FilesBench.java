package dev.millrace.bench;

import ai.djl.Device;
import ai.djl.ndarray.NDManager;
import dev.millrace.files.FileSource;
import dev.millrace.gpu.DeviceBatches;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Run;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** A table of 32 floats and a label, streamed from a file, shuffled in a window, in batches of 256. */
public final class FilesBench {
    private static final List<String> FEATURES =
            IntStream.range(0, 32).mapToObj(i -> "f" + i).toList();

    private FilesBench() {}

    /** Reads {@code table.csv} with declared types, or {@code table.parquet}. */
    public static Map<String, Race.Rate> run(Path file, Race.Plan plan) {
        FileSource.Builder source = FileSource.of(file).columnType("label", ColumnType.INT64);
        FEATURES.forEach(name -> source.columnType(name, ColumnType.FLOAT32));
        FileSource table = source.build();
        var inOrder =
                DataLoader.from(table).stack("x", ElementType.FLOAT32, FEATURES).batchSize(Passes.BATCH_SIZE);
        var loader = DataLoader.from(table)
                .stack("x", ElementType.FLOAT32, FEATURES)
                .shuffle(0)
                .batchSize(Passes.BATCH_SIZE)
                .build();

        long rows = 0;
        long checksum = 0;
        try (Run run = inOrder.build().open()) {
            for (Batch batch : run) {
                rows += batch.size();
                checksum += Passes.checksum(
                        batch.column("x").toFloatArray(), batch.column("label").toLongArray());
            }
        }
        try (NDManager manager = NDManager.newBaseManager(Device.cpu());
                DeviceBatches batches = DeviceBatches.open(loader, manager)) {
            Passes.verify(loader, manager, "x", checksum);
            return new Race(rows, plan)
                    .enter("millrace", () -> Passes.touchEach(batches, "x"))
                    .run();
        }
    }
}
