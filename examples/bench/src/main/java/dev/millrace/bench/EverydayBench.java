package dev.millrace.bench;

import ai.djl.Device;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import dev.millrace.features.Encoding;
import dev.millrace.features.FeaturePlan;
import dev.millrace.features.Features;
import dev.millrace.files.FileSource;
import dev.millrace.gpu.DeviceBatch;
import dev.millrace.gpu.DeviceBatches;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.loaders.Run;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Padding;
import dev.millrace.rows.Row;
import dev.millrace.sampling.internal.Seeds;
import dev.millrace.streams.PackOptions;
import dev.millrace.streams.StreamSource;
import dev.millrace.streams.WindowOptions;
import dev.millrace.testkit.LocalBroker;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Ids, text and lists, with no declared types and a shuffle window. Every pass opens and closes its run. */
public final class EverydayBench {
    private static final List<String> IDS = List.of("user", "item", "category", "device");
    private static final List<String> NUMBERS = List.of("price", "dwell", "position");
    private static final int BUCKETS = 1 << 20;
    private static final int FITTED_ROWS = 100_000;

    /** What the events are read into from a topic. */
    public record Event(
            String user,
            String item,
            String category,
            String device,
            Double price,
            Double dwell,
            long position,
            long clicked) {}

    /** A loader's steps after its rows, and the arrays that a trainer would ask for. */
    private record Work(Function<LoaderBuilder<?>, DataLoader> steps, List<String> arrays) {}

    private EverydayBench() {}

    /** Four ids hashed to codes, three numbers standardised, and the label. */
    static Map<String, Race.Rate> events(Path file, Race.Plan plan) {
        FileSource source = FileSource.of(file).build();
        return race("millrace", () -> source, encoding(source), plan);
    }

    static Map<String, Race.Rate> eventsFromKafka(
            Function<LocalBroker, EventTopic> filled, boolean alsoAsRecords, Race.Plan plan) {
        try (LocalBroker broker = LocalBroker.start()) {
            EventTopic topic = filled.apply(broker);
            Supplier<StreamSource<?>> maps = () -> topic.format().apply(topic.source());
            Map<String, Race.Rate> rates = race("millrace", maps, encoding(maps.get()), plan);
            if (alsoAsRecords) {
                Supplier<StreamSource<?>> records = () -> topic.source().json(Event.class);
                rates.putAll(race("millrace-record", records, encoding(records.get()), plan));
            }
            return rates;
        }
    }

    /** Lists of int32, in batches of 32 that are padded to the longest, with a mask. */
    static Map<String, Race.Rate> tokens(Path file, Race.Plan plan) {
        FileSource source = FileSource.of(file).build();
        return race(
                "millrace",
                () -> source,
                new Work(
                        rows -> rows.batchSize(32)
                                .pad("tokens", Padding.with(0))
                                .build(),
                        List.of("tokens", "tokens_mask", "label")),
                plan);
    }

    /** The same lists in rows of 2,048, in batches of 8. The rate counts those rows. */
    static Map<String, Race.Rate> packed(Path file, PackOptions options, Race.Plan plan) {
        FileSource source = FileSource.of(file).build();
        return race(
                "millrace",
                () -> source,
                new Work(
                        rows -> rows.pack("tokens", 2048, options).batchSize(8).build(),
                        List.of("tokens", "tokens_segment", "tokens_position")),
                plan);
    }

    /** Each sensor's windows of 48 readings of three numbers, with the next 12, and none across a gap. */
    static Map<String, Race.Rate> windows(Path file, Race.Plan plan) {
        FileSource source = FileSource.of(file).build();
        WindowOptions options = WindowOptions.DEFAULT.predicting("x", 12).withMaxGap("time", Duration.ofSeconds(10));
        return race(
                "millrace",
                () -> source,
                new Work(
                        rows -> rows.stack("x", ElementType.FLOAT32, List.of("temperature", "pressure", "humidity"))
                                .windows("sensor", 48, 1, options)
                                .build(),
                        List.of("x", "x_label")),
                plan);
    }

    /** Lists of floats, all of one length. */
    static Map<String, Race.Rate> vectors(Path file, Race.Plan plan) {
        FileSource source = FileSource.of(file).build();
        return race("millrace", () -> source, new Work(LoaderBuilder::build, List.of("vector", "label")), plan);
    }

    /** The rows of a matrix. */
    static Map<String, Race.Rate> arrays(Path file, Race.Plan plan) {
        FileSource source = FileSource.of(file).build();
        return race("millrace", () -> source, new Work(LoaderBuilder::build, List.of("value")), plan);
    }

    /** Lists of strings, as a tokenizer takes them. */
    static Map<String, Race.Rate> lines(Path file, Race.Plan plan) {
        DataLoader loader = DataLoader.from(FileSource.of(file).build())
                .batchSize(Passes.BATCH_SIZE)
                .shuffle(0)
                .build();
        LongSupplier pass = () -> {
            long rows = 0;
            try (Run run = loader.open()) {
                for (Batch batch : run) {
                    rows += batch.column("text").toList().size();
                }
            }
            return rows;
        };
        try (Stream<String> lines = Files.lines(file)) {
            return new Race(lines.count(), plan).enter("millrace", pass).run();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Every column but the label, stacked. */
    static Map<String, Race.Rate> wide(Path file, Race.Plan plan) {
        FileSource source = FileSource.of(file).build();
        List<String> columns = source.schema().orElseThrow().names().stream()
                .filter(name -> !name.equals("label"))
                .toList();
        return race(
                "millrace",
                () -> source,
                new Work(rows -> rows.stack("x", ElementType.FLOAT32, columns).build(), List.of("x", "label")),
                plan);
    }

    private static Work encoding(StreamSource<?> source) {
        DataLoader raw = DataLoader.from(source).batchSize(1024).build();
        FeaturePlan plan = FeaturePlan.predicting("clicked");
        try (Run run = raw.open()) {
            for (String name : run.browse().next().schema().names()) {
                if (!NUMBERS.contains(name) && !name.equals("clicked")) {
                    plan = plan.with(name, IDS.contains(name) ? Encoding.hashedCodes(BUCKETS) : Encoding.dropped());
                }
            }
        }
        Features features = raw.fit(plan, FITTED_ROWS);
        return new Work(
                rows -> rows.build().encodedBy(features),
                Stream.concat(features.inputs().stream(), Stream.of(Features.LABEL))
                        .toList());
    }

    private static Map<String, Race.Rate> race(
            String name, Supplier<StreamSource<?>> source, Work work, Race.Plan plan) {
        Supplier<LoaderBuilder<?>> rows = () -> DataLoader.from(source.get()).batchSize(Passes.BATCH_SIZE);
        Supplier<DataLoader> direct = () -> work.steps.apply(rows.get().shuffle(0));
        Supplier<DataLoader> mapped =
                () -> work.steps.apply(rows.get().map(row -> row).shuffle(0));
        try (NDManager manager = NDManager.newBaseManager(Device.cpu())) {
            Sum timed = sum(direct.get(), manager, work.arrays);
            Map<String, Race.Rate> rates = new Race(timed.rows, plan)
                    .enter(name, () -> touchEach(direct.get(), manager, work.arrays))
                    .run();
            if (plan.mapped()) {
                rates.putAll(new Race(timed.rows, plan)
                        .enter(name + "-mapped", () -> touchEach(mapped.get(), manager, work.arrays))
                        .run());
            }
            // In order and through a row step, which shares none of the shortcuts.
            DataLoader plain = work.steps.apply(rows.get().map(row -> row instanceof Row view ? view.toMap() : row));
            if (!timed.equals(sum(plain, manager, work.arrays))) {
                throw new IllegalStateException("The batches do not hold the rows that went in");
            }
            return rates;
        }
    }

    private static long touchEach(DataLoader loader, NDManager manager, List<String> arrays) {
        long rows = 0;
        try (DeviceBatches batches = DeviceBatches.open(loader, manager)) {
            for (DeviceBatch batch : batches) {
                NDList all = batch.get(arrays);
                rows += Passes.touch(all.get(0), all.get(all.size() - 1));
            }
        }
        return rows;
    }

    private record Sum(long rows, long checksum) {}

    /** The checksum ignores the order of rows, their padding with zeros, and nothing else. */
    private static Sum sum(DataLoader loader, NDManager manager, List<String> arrays) {
        long rows = 0;
        long checksum = 0;
        try (DeviceBatches batches = DeviceBatches.open(loader, manager)) {
            for (DeviceBatch batch : batches) {
                long[] hashes = new long[batch.size()];
                for (int array = 0; array < arrays.size(); array++) {
                    double[] values = batch.get(arrays.get(array))
                            .toType(DataType.FLOAT64, false)
                            .toDoubleArray();
                    int width = values.length / hashes.length;
                    for (int i = 0; i < values.length; i++) {
                        hashes[i / width] += values[i] == 0
                                ? 0
                                : Seeds.mix(Seeds.mix(array, i % width), Double.doubleToLongBits(values[i]));
                    }
                }
                rows += hashes.length;
                checksum +=
                        Arrays.stream(hashes).map(hash -> Seeds.mix(0, hash)).sum();
            }
        }
        return new Sum(rows, checksum);
    }
}
