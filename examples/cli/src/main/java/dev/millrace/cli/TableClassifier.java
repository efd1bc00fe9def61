package dev.millrace.cli;

import dev.millrace.features.Features;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.gpu.TableModel;
import dev.millrace.gpu.TrainingProgress;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.Checkpoint;
import dev.millrace.loaders.DataLoader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Learns one column of a table from the others, online and across restarts. */
final class TableClassifier implements AutoCloseable {
    /** The snapshot's name in the folder. */
    public static final String SNAPSHOT = "model.zip";

    private static final Duration CHECKPOINT_INTERVAL = Duration.ofSeconds(10);

    private final TableModel model;
    private final OnlineTrainer trainer;

    /** Over all runs in the folder. The accuracy covers only rows that had never been learned, and is null if there were none. */
    record Result(
            long rowsTrained,
            List<Long> classCounts,
            @Nullable Double accuracy) {}

    /** Restores the model from the folder, if it has one. */
    TableClassifier(Features features, Path folder, long checkpointEvery, Consumer<TrainingProgress> onStep) {
        model = TableModel.create(features);
        try {
            trainer = model.trainer()
                    .counters(TableClassifier::counts)
                    .checkpointEvery(checkpointEvery)
                    .checkpointEvery(CHECKPOINT_INTERVAL)
                    .snapshotTo(folder.resolve(SNAPSHOT))
                    .onStep(onStep)
                    .open(folder);
        } catch (RuntimeException e) {
            model.close();
            throw e;
        }
    }

    Optional<Long> resumedAt() {
        return trainer.checkpoint().map(Checkpoint::step);
    }

    Result train(DataLoader rows, long epochs) {
        TrainingProgress progress = trainer.train(rows, epochs);
        return new Result(
                progress.rows(),
                IntStream.range(0, model.features().classCount())
                        .mapToObj(label -> progress.counters().getOrDefault("class " + label, 0L))
                        .toList(),
                progress.firstPass().get("Accuracy"));
    }

    /** Makes {@link #train} save and return. */
    void stop() {
        trainer.stop();
    }

    private static Map<String, Long> counts(Batch batch) {
        return Arrays.stream(batch.column(Features.LABEL).toLongArray())
                .boxed()
                .collect(Collectors.groupingBy(label -> "class " + label, Collectors.counting()));
    }

    @Override
    public void close() {
        try (model) {
            trainer.close();
        }
    }
}
