package dev.millrace.bench.sweep;

import static java.util.Objects.requireNonNull;

import dev.millrace.files.FileSource;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.rows.Padding;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.sampling.IndexSet;
import dev.millrace.sampling.MixEnd;
import dev.millrace.sampling.Mixture;
import dev.millrace.sampling.Sampler;
import dev.millrace.sampling.Splits;
import dev.millrace.streams.ReplayOptions;
import dev.millrace.streams.StreamSource;
import dev.millrace.vision.TarShards;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** The inputs of one size, as {@code make_sweep.py} writes them, and a loader for each feature. Every batch has {@code score} and {@code sold}, unless it is packed. */
final class Orders {
    static final List<String> FORMATS = List.of("parquet", "arrow", "avro", "csv", "jsonl", "json");
    final int size;
    private final Path folder;
    private final Map<String, FileSource> sources = new ConcurrentHashMap<>();
    private final float[] scores;
    private final long[] sold;
    private final Dataset<Row> numbers;

    public record Order(float score, long sold) {}

    Orders(Path folder, int size) {
        this.folder = folder.resolve(Integer.toString(size));
        this.size = size;
        Rows rows = FileSource.of(file("orders.parquet"))
                .columns("score", "sold")
                .build()
                .load();
        scores = rows.column("score").toFloatArray();
        sold = rows.column("sold").toLongArray();
        numbers = Dataset.ofColumns(Map.of("score", scores, "sold", sold));
    }

    Path file(String name) {
        return folder.resolve(name);
    }

    /** Building a source is not timed. */
    FileSource source(String name) {
        return sources.computeIfAbsent(name, unused -> FileSource.of(file(name)).build());
    }

    /** Each takes a batch size. */
    Map<String, IntFunction<LoaderBuilder<?>>> loaders() {
        Map<String, Supplier<LoaderBuilder<?>>> byRows = new LinkedHashMap<>();
        samplers(byRows);
        steps(byRows);
        FORMATS.forEach(format -> byRows.put(
                format, () -> DataLoader.from(source("orders." + format)).shuffle(1)));
        Mixture shares = Mixture.of(MixEnd.FIRST_EXHAUSTED, 3, 1);
        byRows.put(
                "mixed datasets",
                () -> DataLoader.from(Dataset.mix(List.of(numbers, numbers), shares))
                        .shuffle(1));
        byRows.put(
                "mixed files",
                () -> DataLoader.from(
                                StreamSource.mix(List.of(source("orders.parquet"), source("orders.parquet")), shares))
                        .shuffle(1));
        byRows.put(
                "cache file",
                () -> DataLoader.from(objects()).cache(file("cache.bin"), "1").shuffle(1));
        byRows.put(
                "pad",
                () -> DataLoader.from(source("baskets.parquet")).shuffle(1).pad("items", Padding.with(0)));
        byRows.put(
                "pack",
                () -> DataLoader.from(source("baskets.parquet")).shuffle(1).pack("items", 64));
        byRows.put(
                "windows",
                () -> DataLoader.from(source("orders.parquet")).shuffle(1).windows("shop", 4, 1));
        byRows.put(
                "tar shards",
                () -> DataLoader.from(TarShards.of(List.of(file("0.tar"), file("1.tar")), "bin", "cls"))
                        .map(row -> new Order(((byte[]) requireNonNull(row.get("bin")))[0], 0))
                        .shuffle(1));
        Map<String, IntFunction<LoaderBuilder<?>>> all = new LinkedHashMap<>();
        byRows.forEach((name, rows) -> all.put(name, batch -> rows.get().batchSize(batch)));
        all.put(
                "buckets",
                batch -> DataLoader.from(source("baskets.parquet"))
                        .shuffle(1)
                        .buckets("items", 16 * batch)
                        .pad("items", Padding.with(0)));
        return all;
    }

    private void samplers(Map<String, Supplier<LoaderBuilder<?>>> all) {
        double[] weights =
                IntStream.range(0, size).mapToDouble(row -> 1 + 4 * sold[row]).toArray();
        IndexSet half = Splits.random(size, 1, 0.5, 0.5).get(0);
        all.put("in order", () -> DataLoader.from(numbers));
        all.put("shuffled", () -> DataLoader.from(numbers).shuffle(1));
        all.put("subset", () -> DataLoader.from(numbers).sampler(Sampler.subset(half, 1)));
        all.put("with replacement", () -> DataLoader.from(numbers).sampler(Sampler.withReplacement(size, size, 1)));
        all.put("weighted", () -> DataLoader.from(numbers).sampler(Sampler.weighted(weights, size, 1)));
        all.put("class balanced", () -> DataLoader.from(numbers).sampler(Sampler.classBalanced(sold, 1)));
    }

    private void steps(Map<String, Supplier<LoaderBuilder<?>>> all) {
        Supplier<LoaderBuilder<Order>> rows = () -> DataLoader.from(objects()).shuffle(1);
        all.put("by row", rows::get);
        all.put("map", () -> rows.get().map(order -> new Order(2 * order.score, order.sold)));
        all.put(
                "augment",
                () -> rows.get()
                        .augment(1, (order, random) -> new Order(order.score + random.nextFloat(), order.sold)));
        Supplier<LoaderBuilder<Order>> stream = () -> DataLoader.from(StreamSource.<Order>of((Iterable<Order>)
                () -> IntStream.range(0, size).mapToObj(this::order).iterator()));
        all.put("iterable", stream::get);
        all.put("filter", () -> stream.get().filter(order -> order.score > 0));
        all.put("flatMap", () -> stream.get().flatMap(order -> List.of(order, order)));
        all.put("mapBatches", () -> DataLoader.from(numbers).shuffle(1).mapBatches(Rows::columns));
        all.put(
                "replay",
                () -> DataLoader.from(source("orders.parquet")).replay(0.2, ReplayOptions.reservoir(10_000, 1)));
    }

    private Dataset<Order> objects() {
        return Dataset.byRow(size, row -> order(row.intValue()));
    }

    private Order order(int row) {
        return new Order(scores[row], sold[row]);
    }
}
