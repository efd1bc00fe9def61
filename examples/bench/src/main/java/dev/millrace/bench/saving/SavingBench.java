package dev.millrace.bench.saving;

import ai.djl.Device;
import ai.djl.Model;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.loss.Loss;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.Tracker;
import dev.millrace.features.Encoding;
import dev.millrace.features.FeaturePlan;
import dev.millrace.features.Features;
import dev.millrace.gpu.EmbeddingOptions;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.gpu.ServedModel;
import dev.millrace.gpu.TableModel;
import dev.millrace.loaders.Checkpoint;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.utils.Utils;

/** How long a checkpoint keeps training waiting, and how much of a table it moves. */
public final class SavingBench {
    private static final int UNITS = 8700;
    private static final int STEPS_BETWEEN = 12;
    private static final int IDS = 10_000_000;
    private static final int BATCH = 10_000;

    private SavingBench() {}

    record Point(float[] x, float y) {}

    record Visit(long user, long clicked) {}

    /** The folder is made, and deleted afterwards. */
    public static Map<String, Double> run(Path folder) {
        Map<String, Double> figures = new LinkedHashMap<>();
        try {
            Files.createDirectory(folder);
            try {
                figures.put(
                        "300 MB with SGD, stall in ms",
                        stall(
                                folder.resolve("sgd"),
                                Optimizer.sgd()
                                        .setLearningRateTracker(Tracker.fixed(1e-6f))
                                        .build(),
                                Long.MAX_VALUE));
                figures.put(
                        "300 MB with Adam, stall in ms",
                        stall(folder.resolve("adam"), Optimizer.adam().build(), Long.MAX_VALUE));
                figures.put(
                        "300 MB with Adam and no copy, stall in ms",
                        stall(folder.resolve("waiting"), Optimizer.adam().build(), 0));
                deltas(folder.resolve("ids"), figures);
            } finally {
                Utils.delete(folder.toFile());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return figures;
    }

    /** The median time from the end of a step to its listener, over the steps that save. */
    private static double stall(Path folder, Optimizer optimizer, long memory) {
        long[] stepEnded = new long[1];
        List<Double> stalls = new ArrayList<>();
        DefaultTrainingConfig config = new DefaultTrainingConfig(Loss.l2Loss())
                .optOptimizer(optimizer)
                .optDevices(new Device[] {Device.cpu()});
        try (Model model = Model.newInstance("large", Device.cpu())) {
            model.setBlock(new SequentialBlock()
                    .add(Linear.builder().setUnits(UNITS).build())
                    .add(Linear.builder().setUnits(1).build()));
            try (OnlineTrainer trainer = OnlineTrainer.of(model, config)
                    .inputs("x")
                    .labels("y")
                    .checkpointMemory(memory)
                    .checkpointEvery(STEPS_BETWEEN)
                    .checkpointEvery(Duration.ofDays(1))
                    .counters(batch -> {
                        stepEnded[0] = System.nanoTime();
                        return Map.of();
                    })
                    .onStep(progress -> {
                        if (progress.steps() % STEPS_BETWEEN == 0 && !progress.isLast()) {
                            stalls.add((System.nanoTime() - stepEnded[0]) / 1e6);
                        }
                    })
                    .open(folder)) {
                trainer.train(DataLoader.from(
                                Dataset.byRow(32L * STEPS_BETWEEN * 5, row -> new Point(new float[UNITS], row % 2)))
                        .batchSize(32)
                        .build());
            }
        }
        return stalls.stream().sorted().toList().get(stalls.size() / 2);
    }

    /** Every id comes once, and then a hundredth of them again. */
    private static void deltas(Path folder, Map<String, Double> figures) throws IOException {
        DataLoader visits = DataLoader.from(
                        Dataset.byRow(IDS + IDS / 100, row -> new Visit(row * 7919 % IDS, row % 3 / 2)))
                .batchSize(BATCH)
                .build();
        Features features = visits.fit(FeaturePlan.predicting("clicked").with("user", Encoding.ids()), BATCH);
        Path snapshot = folder.resolve("model.zip");
        List<ServedModel> served = new ArrayList<>();
        try (TableModel model = TableModel.create(
                        features, EmbeddingOptions.DEFAULT.admitAfter(1).memory(2L << 30));
                OnlineTrainer trainer = model.trainer()
                        .deltas()
                        .snapshotWithCheckpoints()
                        .checkpointMemory(0)
                        .checkpointEvery(IDS / BATCH)
                        .checkpointEvery(Duration.ofDays(1))
                        .onStep(progress -> {
                            if (progress.steps() == IDS / BATCH) {
                                served.add(ServedModel.open(snapshot));
                            }
                        })
                        .open(folder)) {
            trainer.train(visits);
            List<Checkpoint> chain = trainer.checkpoint().orElseThrow().withBases();
            double whole = (double) Files.size(chain.get(0).file());
            figures.put("10 million ids, whole checkpoint in MB", whole / 1e6);
            figures.put(
                    "with 1% changed, percent that a checkpoint writes",
                    100.0 * Files.size(chain.get(chain.size() - 1).file()) / whole);
            figures.put("and that a refresh reads", 100.0 * Files.size(folder.resolve("model.zip.1.delta")) / whole);
            long start = System.nanoTime();
            served.get(0).refresh();
            figures.put("that refresh in ms", (System.nanoTime() - start) / 1e6);
        } finally {
            served.forEach(ServedModel::close);
        }
    }
}
