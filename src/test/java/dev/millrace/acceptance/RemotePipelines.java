package dev.millrace.acceptance;

import dev.millrace.cluster.NamedPipeline;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.rows.ColumnType;
import dev.millrace.streams.BadRecords;
import dev.millrace.streams.StreamSource;
import dev.millrace.streams.Window;
import java.util.Collections;
import java.util.Map;
import java.util.Random;

/** What the tests' workers find on their class path. */
public final class RemotePipelines {
    private RemotePipelines() {}

    /** A dataset with randomness, dropped and split rows, a bad record and a growing vocabulary. */
    public static class Augmented implements NamedPipeline {
        @Override
        public String name() {
            return "augmented";
        }

        @Override
        public String version() {
            return "1";
        }

        @Override
        public DataLoader loader() {
            return DataLoader.from(Dataset.byRow(600, row -> row))
                    .filter(row -> row % 7 != 0)
                    .flatMap(row -> Collections.nCopies(1 + (int) (row % 2), row))
                    .augment(
                            3,
                            (row, random) -> Map.of(
                                    "id",
                                    row + 0 / (row - 99),
                                    "noise",
                                    random.doubles(row % 3).toArray(),
                                    "shop",
                                    "s" + random.nextInt(40)))
                    .columnType("shop", ColumnType.category())
                    .badRecords(BadRecords.skip(2))
                    .shuffle(1)
                    .batchSize(4)
                    .prefetch(2)
                    .build();
        }
    }

    /** A stream whose windows end by bytes, and whose types widen late. */
    public static class Lines implements NamedPipeline {
        @Override
        public String name() {
            return "lines";
        }

        @Override
        public String version() {
            return "1";
        }

        @Override
        public DataLoader loader() {
            return DataLoader.from(Pipelines.file("csv"))
                    .filter(row -> row.getLong("id") != 4)
                    .augment(
                            3,
                            (row, random) -> Map.of(
                                    "id",
                                    row.getLong("id"),
                                    "x",
                                    row.getLong("id") == 20 ? (Object) 0.5 : (Object) random.nextInt(),
                                    "text",
                                    "é".repeat(random.nextInt(50))))
                    .shuffle(1, new Window(99, 1500))
                    .batchSize(2)
                    .build();
        }
    }

    /** Tasks of 1 MB, and results of 50 MB. */
    public static class Large implements NamedPipeline {
        @Override
        public String name() {
            return "large";
        }

        @Override
        public String version() {
            return "1";
        }

        @Override
        public DataLoader loader() {
            return DataLoader.from(StreamSource.of(Collections.nCopies(3, new byte[1 << 20])))
                    .map(bytes -> {
                        byte[] large = new byte[50 * bytes.length];
                        new Random(1).nextBytes(large);
                        return large;
                    })
                    .batchSize(1)
                    .build();
        }
    }
}
