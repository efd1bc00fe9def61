package dev.millrace.acceptance;

import akka.actor.ActorSystem;
import dev.millrace.files.FileSource;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Row;
import dev.millrace.sampling.BatchSampler;
import dev.millrace.sampling.IndexSet;
import dev.millrace.sampling.LastBatch;
import dev.millrace.sampling.MixEnd;
import dev.millrace.sampling.Mixture;
import dev.millrace.sampling.Sampler;
import dev.millrace.streams.StreamSource;
import dev.millrace.streams.Window;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Loaders of every kind that can resume exactly. Each has a column {@code id}. */
final class Pipelines {
    static final ActorSystem SYSTEM = ActorSystem.create("resume");
    private static final Path FOLDER = folder();

    private Pipelines() {}

    record Item(long id, String colour, int length) {
        static Item of(long id) {
            return new Item(id, "c" + id % 5, 1 + (int) (id * 7 % 9));
        }
    }

    /** A user's own, which has to be replayed. */
    record Growing(Sampler sampler) implements BatchSampler {
        @Override
        public Iterator<long[]> batches(long epoch) {
            List<long[]> batches = new ArrayList<>();
            for (var indices = sampler.indices(epoch); indices.hasNext(); ) {
                LongStream.Builder batch = LongStream.builder().add(indices.nextLong());
                for (long more = (batches.size() + epoch) % 4; more > 0 && indices.hasNext(); more--) {
                    batch.add(indices.nextLong());
                }
                batches.add(batch.build().toArray());
            }
            return batches.iterator();
        }
    }

    private static Path folder() {
        try {
            Path folder = Files.createTempDirectory(Path.of("target"), "pipelines");
            Files.createDirectory(folder.resolve("csv"));
            Files.writeString(folder.resolve("csv/a.csv"), "id\n" + lines(0, 9, "%d"));
            Files.writeString(folder.resolve("csv/b.csv"), "id\n");
            Files.writeString(folder.resolve("csv/c.csv"), "id\n" + lines(9, 23, "%d"));
            Files.writeString(folder.resolve("a.jsonl"), lines(100, 117, "{\"id\":%d}"));
            writeParquet(folder.resolve("a.parquet"), 200, 219);
            return folder;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static void writeParquet(Path file, long from, long to) throws IOException {
        try (var database = DriverManager.getConnection("jdbc:duckdb:");
                var copy = database.createStatement()) {
            copy.execute("COPY (SELECT range AS id FROM range(%d, %d)) TO '%s' (ROW_GROUP_SIZE 2048)"
                    .formatted(from, to, file));
        } catch (SQLException e) {
            throw new IOException(e);
        }
    }

    static String lines(int from, int to, String format) {
        return IntStream.range(from, to)
                .mapToObj(id -> format.formatted(id) + "\n")
                .collect(Collectors.joining());
    }

    static FileSource file(String name) {
        return FileSource.of(FOLDER.resolve(name)).build();
    }

    private static LoaderBuilder<Item> items() {
        return DataLoader.from(Dataset.byRow(23, Item::of));
    }

    private static LoaderBuilder<Item> busy(LoaderBuilder<Row> rows) {
        return rows.filter(row -> row.getLong("id") % 7 != 1)
                .flatMap(row -> LongStream.range(0, row.getLong("id") % 5)
                        .mapToObj(part -> Item.of(10 * row.getLong("id") + part))
                        .toList());
    }

    /** Those that give each row once, and can be dealt out anew in the middle of an epoch. */
    static Map<String, DataLoader> elastic() {
        Map<String, LoaderBuilder<?>> all = new LinkedHashMap<>();
        int[] lengths = IntStream.range(0, 23).map(id -> Item.of(id).length).toArray();
        all.put("sequential", items().batchSize(2));
        all.put("shuffled", items().shuffle(1).batchSize(2));
        all.put(
                "own sampler within a subset",
                items().sampler(Sampler.shuffled(23, 1))
                        .except(IndexSet.of(3, 4))
                        .batchSize(2));
        all.put("subset", items().except(IndexSet.of(3, 4)).shuffle(1).batchSize(2));
        all.put(
                "own sampler",
                items().sampler(epoch -> LongStream.range(0, 23)
                                .map(row -> (row + epoch) * 5 % 23)
                                .iterator())
                        .batchSize(2));
        all.put("buckets", items().batchSampler(BatchSampler.buckets(Sampler.shuffled(23, 1), lengths, 14)));
        all.put(
                "filtered dataset",
                items().filter(item -> item.id % 4 != 1 && item.id != 6)
                        .shuffle(1)
                        .batchSize(1));
        all.put(
                "mixed datasets",
                DataLoader.from(Dataset.mix(
                                List.of(Dataset.byRow(9, Item::of), Dataset.byRow(30, row -> Item.of(100 + row))),
                                Mixture.of(MixEnd.FIRST_EXHAUSTED, 2, 3)))
                        .shuffle(1)
                        .batchSize(2));
        all.put(
                "loaded file",
                DataLoader.from(Dataset.of(file("csv").load())).shuffle(1).batchSize(2));
        all.put("csv", DataLoader.from(file("csv")).batchSize(2));
        all.put(
                "shuffled csv",
                DataLoader.from(file("csv")).shuffle(1, Window.ofRows(7)).batchSize(2));
        all.put(
                "json lines by bytes",
                DataLoader.from(file("a.jsonl")).shuffle(1, new Window(99, 40)).batchSize(2));
        all.put(
                "parquet",
                DataLoader.from(file("a.parquet")).shuffle(1, Window.ofRows(6)).batchSize(2));
        all.put(
                "filter and flatMap",
                busy(DataLoader.from(file("csv"))).shuffle(1, Window.ofRows(7)).batchSize(2));
        all.put("unshuffled flatMap", busy(DataLoader.from(file("csv"))).batchSize(2));
        all.put(
                "stream buckets",
                busy(DataLoader.from(file("csv"))).shuffle(1, Window.ofRows(11)).buckets("length", 14));
        for (MixEnd end : MixEnd.values()) {
            var mix = StreamSource.mix(List.of(file("csv"), file("a.jsonl")), Mixture.of(end, 1, 2));
            all.put(
                    "mixed files until " + end,
                    busy(DataLoader.from(mix)).shuffle(1, Window.ofRows(7)).batchSize(3));
        }
        return build(all);
    }

    static Map<String, DataLoader> all() {
        Map<String, LoaderBuilder<?>> all = new LinkedHashMap<>();
        all.put(
                "with replacement",
                items().sampler(Sampler.withReplacement(23, 15, 1)).batchSize(2));
        all.put(
                "weighted",
                items().sampler(Sampler.weighted(new double[] {1, 0, 2, 5}, 15, 1))
                        .batchSize(2));
        all.put(
                "class balanced",
                items().sampler(Sampler.classBalanced(
                                LongStream.range(0, 23).map(row -> row / 20).toArray(), 1))
                        .batchSize(4));
        all.put(
                "augmented",
                items().augment(1, (item, random) -> Item.of(100 * item.id + random.nextInt(100)))
                        .shuffle(1)
                        .batchSize(2));
        all.put(
                "own batch sampler within a subset",
                items().batchSampler(new Growing(Sampler.shuffled(23, 1))).only(IndexSet.range(2, 20)));
        all.put("own batch sampler", items().batchSampler(new Growing(Sampler.shuffled(23, 1))));
        all.put("dropping the last", items().shuffle(1).batchSize(4).lastBatch(LastBatch.DROP));
        all.put(
                "stream dropping the last",
                DataLoader.from(file("csv"))
                        .shuffle(1, Window.ofRows(7))
                        .batchSize(4)
                        .lastBatch(LastBatch.DROP));
        all.put(
                "categories",
                items().columnType("colour", ColumnType.category()).shuffle(1).batchSize(2));
        all.put(
                "widening",
                items().map(item -> Map.of("id", item.id, "x", item.id == 5 ? (Object) 2.5 : (Object) 1))
                        .batchSize(2));
        Map<String, DataLoader> loaders = elastic();
        loaders.putAll(build(all));
        return loaders;
    }

    private static Map<String, DataLoader> build(Map<String, LoaderBuilder<?>> builders) {
        Map<String, DataLoader> loaders = new LinkedHashMap<>();
        builders.forEach((name, builder) -> loaders.put(
                name, builder.actorSystem(SYSTEM).parallelism(3).prefetch(4).build()));
        return loaders;
    }
}
