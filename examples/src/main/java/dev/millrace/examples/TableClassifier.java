package dev.millrace.examples;

import ai.djl.Model;
import ai.djl.training.evaluator.Accuracy;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.gpu.TrainingProgress;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.Checkpoint;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Learns one column of a table from its other, numeric columns, online and across restarts. */
public final class TableClassifier implements AutoCloseable {
    private static final Duration CHECKPOINT_INTERVAL = Duration.ofSeconds(10);

    private final Task task;
    private final Model model;
    private final OnlineTrainer trainer;
    private final Consumer<List<String>> onFeatures;
    private @Nullable List<String> features;

    /** The label's values are from 0 to {@code classes - 1}. */
    public record Task(String label, int classes, Set<String> dropped) {
        List<String> featuresOf(Schema schema) {
            return schema.names().stream()
                    .filter(name -> !name.equals(label) && !dropped.contains(name))
                    .toList();
        }
    }

    /** Over all runs in the folder. Each row was scored before it was learned. */
    public record Result(long rowsTrained, List<Long> classCounts, double accuracy) {}

    private TableClassifier(Task task, Model model, OnlineTrainer trainer, Consumer<List<String>> onFeatures) {
        this.task = task;
        this.model = model;
        this.trainer = trainer;
        this.onFeatures = onFeatures;
    }

    /** Restores the model from the folder, if it has one. */
    public static TableClassifier open(
            Task task,
            Path folder,
            long checkpointEvery,
            Consumer<List<String>> onFeatures,
            Consumer<TrainingProgress> onStep) {
        Model model = Classifier.newModel(task.classes);
        try {
            OnlineTrainer trainer = OnlineTrainer.of(
                            model, Classifier.config(model).addEvaluator(new Accuracy()))
                    .inputs("features")
                    .labels("label")
                    .counters(batch -> counts(task, batch))
                    .checkpointEvery(checkpointEvery)
                    .checkpointEvery(CHECKPOINT_INTERVAL)
                    .onStep(onStep)
                    .open(folder);
            return new TableClassifier(task, model, trainer, onFeatures);
        } catch (RuntimeException e) {
            model.close();
            throw e;
        }
    }

    public Optional<Long> resumedAt() {
        return trainer.checkpoint().map(Checkpoint::step);
    }

    public Result train(LoaderBuilder<?> rows, long epochs) {
        Set<String> tasks = trainer.counters().keySet().stream()
                .filter(name -> name.startsWith("task "))
                .collect(Collectors.toSet());
        if (!tasks.isEmpty() && !tasks.contains(describe(task))) {
            throw new IllegalArgumentException(
                    "The checkpoints are for the " + tasks.iterator().next() + ", and this is the " + describe(task));
        }
        trainer.checkpoint()
                .map(saved -> saved.state().schema())
                .filter(schema -> schema.size() > 0)
                .ifPresent(this::features);
        TrainingProgress progress =
                trainer.train(rows.mapBatches(this::toTensors).build(), epochs);
        return new Result(
                progress.rows(),
                IntStream.range(0, task.classes)
                        .mapToObj(label -> progress.counters().getOrDefault("class " + label, 0L))
                        .toList(),
                progress.running().getOrDefault("Accuracy", 0.0));
    }

    /** Makes {@link #train} save and return. */
    public void stop() {
        trainer.stop();
    }

    private Map<String, Object> toTensors(Rows rows) {
        List<String> names = features(rows.schema());
        Column labels = rows.column(task.label).as(ColumnType.INT64);
        long[] values = labels.toLongArray();
        for (int row = 0; row < values.length; row++) {
            if (values[row] < 0 || values[row] >= task.classes) {
                throw new DataException(
                        rows.origins().get(row),
                        "the label " + values[row] + " is not from 0 to " + (task.classes - 1),
                        null);
            }
        }
        return Map.of(
                "features", rows.stack(names.get(0), ElementType.FLOAT32, names).column(names.get(0)), "label", labels);
    }

    /** The first schema decides. A key that turns up in later records would change the model's width. */
    private synchronized List<String> features(Schema schema) {
        if (features == null) {
            for (String name :
                    Stream.concat(Stream.of(task.label), task.dropped.stream()).toList()) {
                if (!schema.has(name)) {
                    throw new DataException("There is no column \"" + name + "\"; the columns are "
                            + String.join(", ", schema.names()));
                }
            }
            List<String> names = task.featuresOf(schema);
            for (String name : names) {
                if (ColumnType.contains(
                        schema.type(name),
                        type -> !(type instanceof ColumnType.Dense || type instanceof ColumnType.ListOf))) {
                    throw new DataException("The column \"" + name + "\" holds " + schema.type(name)
                            + ", not numbers; leave it out with --drop");
                }
            }
            if (names.isEmpty()) {
                throw new DataException("There is no column left to learn from");
            }
            features = names;
            onFeatures.accept(names);
        }
        if (!features.equals(task.featuresOf(schema))) {
            throw new DataException(
                    "The model takes " + features + ", and the rows now have " + task.featuresOf(schema));
        }
        return features;
    }

    private static Map<String, Long> counts(Task task, Batch batch) {
        Map<String, Long> counts = new HashMap<>(Map.of(describe(task), 1L));
        Arrays.stream(batch.column("label").toLongArray())
                .forEach(label -> counts.merge("class " + label, 1L, Long::sum));
        return counts;
    }

    private static String describe(Task task) {
        return "task of telling " + task.classes + " classes of \"" + task.label + "\" without "
                + new TreeSet<>(task.dropped);
    }

    @Override
    public void close() {
        try (model) {
            trainer.close();
        }
    }
}
