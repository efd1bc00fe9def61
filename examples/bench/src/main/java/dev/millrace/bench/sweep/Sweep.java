package dev.millrace.bench.sweep;

import static java.util.Objects.requireNonNull;

import dev.millrace.cluster.NamedPipeline;
import dev.millrace.cluster.Node;
import dev.millrace.features.FeaturePlan;
import dev.millrace.gpu.TableModel;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.LoaderState;
import dev.millrace.loaders.Run;
import dev.millrace.rows.Row;
import dev.millrace.xgboost.Matrices;
import dev.millrace.xgboost.MatrixColumns;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.kafka.common.utils.Utils;

/** Runs the cases. Every loader goes through {@code DeviceBatches}, and three go through every way, or with {@code full} all that can. */
public final class Sweep {
    static final int SMALL = 1000;
    private static final List<Integer> BATCHES = List.of(4096, 32, 1);
    private static final Set<String> THROUGH_EVERY_WAY = Set.of("shuffled", "map", "parquet");
    private static final Set<String> NOT_TRAINED = Set.of("pack", "windows");
    private static final FeaturePlan PLAN = FeaturePlan.predicting("sold");

    private final Predicate<String> wanted;
    private final Consumer<Timing> results;

    /** Takes the cases in whose "feature/way/rows/batch" the pattern is found. */
    public Sweep(Pattern only, Consumer<Timing> results) {
        wanted = only.asPredicate();
        this.results = results;
    }

    public void run(Path folder, int large, boolean full) {
        try (Ways ways = new Ways()) {
            for (int size : List.of(large, SMALL)) {
                Orders orders = new Orders(folder, size);
                loaders(orders, ways, full);
                remote(orders);
                models(orders);
                resuming(orders);
            }
        }
        Transforms.all().forEach((name, transform) -> {
            if (wanted.test(name + "/one thread/")) {
                results.accept(Transforms.time(name, transform, folder.resolve("photo.jpg")));
            }
        });
        commands(new Orders(folder, SMALL));
    }

    private void time(String feature, String way, int rows, int batch, Supplier<Timing.Pass> prepared) {
        if (wanted.test(feature + "/" + way + "/" + rows + "/" + batch)) {
            results.accept(Timing.best(feature, way, rows, batch, prepared.get()));
        }
    }

    private void loaders(Orders orders, Ways ways, boolean full) {
        orders.loaders()
                .forEach((feature, rows) -> ways.all().forEach((name, way) -> {
                    if (name.equals(Ways.DEVICE)
                            || (full ? !NOT_TRAINED.contains(feature) : THROUGH_EVERY_WAY.contains(feature))) {
                        BATCHES.forEach(batch -> time(
                                feature, name, orders.size, batch, () -> more -> way.drain(rows.apply(batch), more)));
                    }
                }));
    }

    private record Pipeline(String name, String version, DataLoader loader) implements NamedPipeline {}

    /** The worker is in this process, and is reached over the loopback address. */
    private void remote(Orders orders) {
        for (int batch : BATCHES) {
            if (wanted.test("map/remote workers/" + orders.size + "/" + batch)) {
                Pipeline pipeline = new Pipeline(
                        "map",
                        "1",
                        requireNonNull(orders.loaders().get("map")).apply(batch).build());
                try (Node node = Node.first(0).start();
                        Node worker = Node.joining(node.address()).start()) {
                    worker.serve(List.of(pipeline), 2);
                    DataLoader offloaded = node.offload(pipeline);
                    time("map", "remote workers", orders.size, batch, () -> more -> Ways.loop(offloaded, more));
                }
            }
        }
    }

    private void models(Orders orders) {
        DataLoader rows = DataLoader.from(orders.source("orders.parquet"))
                .batchSize(BATCHES.get(0))
                .build();
        time("fitting", "call", orders.size, BATCHES.get(0), () -> more -> rows.fit(PLAN));
        time(
                "XGBoost",
                "call",
                orders.size,
                BATCHES.get(0),
                () -> more -> Matrices.from(
                                rows, MatrixColumns.predicting("sold").features("amount", "count", "score"))
                        .ordinary()
                        .close());
        if (orders.size == SMALL) {
            List<Map<String, Object>> asked = orders.source("orders.parquet").load().stream()
                    .map(Row::toMap)
                    .toList();
            try (TableModel model = TableModel.create(rows.fit(PLAN))) {
                model.trainer().fit(rows, 1);
                for (int batch : BATCHES) {
                    List<Map<String, Object>> request = IntStream.range(0, batch)
                            .mapToObj(row -> asked.get(row % SMALL))
                            .toList();
                    time("serving", "call", batch, batch, () -> more -> model.predict(request));
                }
            }
        }
    }

    /** From the middle of an epoch to the first batch. */
    private void resuming(Orders orders) {
        int batch = orders.size == SMALL ? BATCHES.get(1) : BATCHES.get(0);
        for (String feature : List.of("shuffled", "parquet", "csv")) {
            time("resuming " + feature, "call", orders.size, batch, () -> {
                DataLoader loader = requireNonNull(orders.loaders().get(feature))
                        .apply(batch)
                        .build();
                try (Run half = loader.open()) {
                    Iterator<Batch> loop = half.iterator();
                    IntStream.range(0, orders.size / batch / 2).forEach(step -> loop.next());
                    LoaderState state = half.state();
                    return more -> {
                        try (Run rest = loader.open(state)) {
                            rest.iterator().next();
                        }
                    };
                }
            });
        }
    }

    /** Each in a new JVM. */
    private void commands(Orders orders) {
        for (String format : List.of("parquet", "csv", "jsonl")) {
            time(
                    "peek " + format,
                    "command",
                    SMALL,
                    1,
                    () -> command("peek", orders.file("orders." + format).toString()));
        }
        time("train", "command", SMALL, 1, () -> more -> {
            Path checkpoints = Files.createTempDirectory("millrace-sweep");
            try {
                command(
                                "train",
                                orders.file("orders.csv").toString(),
                                "--label",
                                "sold",
                                "--checkpoint",
                                checkpoints.toString())
                        .run(more);
            } finally {
                Utils.delete(checkpoints.toFile());
            }
        });
    }

    private static Timing.Pass command(String... arguments) {
        List<String> line = new ArrayList<>(List.of("./millrace"));
        line.addAll(List.of(arguments));
        return more -> {
            if (new ProcessBuilder(line)
                            .redirectErrorStream(true)
                            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                            .start()
                            .waitFor()
                    != 0) {
                throw new IOException(line + " failed");
            }
        };
    }
}
