package dev.millrace.gpu;

import static java.nio.charset.StandardCharsets.UTF_8;

import ai.djl.Device;
import ai.djl.Model;
import ai.djl.inference.Predictor;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.loss.Loss;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.Tracker;
import ai.djl.translate.TranslateException;
import dev.millrace.features.Features;
import dev.millrace.features.Prediction;
import dev.millrace.gpu.internal.device.CopyPlan;
import dev.millrace.gpu.internal.djl.Readback;
import dev.millrace.gpu.internal.djl.WeightsWriter;
import dev.millrace.gpu.internal.metrics.Task;
import dev.millrace.gpu.internal.models.Blocks;
import dev.millrace.gpu.internal.models.ClassLoss;
import dev.millrace.gpu.internal.models.Export;
import dev.millrace.gpu.internal.models.History;
import dev.millrace.gpu.internal.models.Networks;
import dev.millrace.gpu.internal.models.RowTranslator;
import dev.millrace.gpu.internal.models.Snapshots;
import dev.millrace.gpu.internal.train.Inference;
import dev.millrace.internal.Temporaries;
import dev.millrace.loaders.DataLoader;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import dev.millrace.sampling.Stage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A DJL model together with its {@link Features}, so that it takes raw rows and answers in the label's own terms.
 *
 * <pre>{@code
 * try (TableModel model = TableModel.create(loader.fit(FeaturePlan.predicting("price")))) {
 *     model.trainer().fit(loader, 10);
 *     model.save(Path.of("prices.zip"));
 * }
 * }</pre>
 *
 * <p>Several threads may predict at once, while none trains. To predict during training, use a {@link ServedModel}.
 */
public final class TableModel implements AutoCloseable {

    private static final float LEARNING_RATE = 0.003f;
    /** Far above an ordinary gradient, so that only an outlier is clipped. */
    private static final float GRADIENT_CLIP = 10;

    private static final int ROWS_IN_PASS = 1024;

    private final Features features;
    private final Model model;

    private TableModel(Features features, Model model) {
        this.features = features;
        this.model = model;
    }

    /** Returns an untrained {@link #network} for the features {@linkplain Features#withIds with their ids}. */
    public static TableModel create(Features features) {
        return create(features, EmbeddingOptions.DEFAULT);
    }

    /** Like {@link #create(Features)}. The columns of ids share the options' memory equally, and each gets at least 1 MiB. */
    public static TableModel create(Features features, EmbeddingOptions tables) {
        return of(features, Networks.suiting(features.withIds(), tables));
    }

    /** Loads a module that {@code torch.jit.save} wrote, to be trained. It is a model as {@link #of} takes, and its snapshots need no other file. */
    public static TableModel ofTorchScript(Features features, Path module) {
        TableModel loaded = of(features, Networks.torchScript(module));
        // Before a checkpoint can hold it. The key of a missing id may be no index that the module can take.
        if (features.idColumns().isEmpty()) {
            loaded.tryOut(module);
        }
        return loaded;
    }

    /**
     * Takes over a model that maps {@link Features#inputs()} to a score for each class, to the log odds of the second of two, or to one number.
     * One that has an {@link EmbeddingTable} gets the features {@linkplain Features#withIds with their ids}. One that was trained with other features is refused.
     */
    public static TableModel of(Features features, Model model) {
        Features used = Blocks.hasTables(model.getBlock()) ? features.withIds() : features;
        new History(model).checkTakes(used);
        return new TableModel(used, model);
    }

    /** Reads a snapshot of a {@link #network} or of a TorchScript module. It takes no lock, so it works beside a running trainer. */
    public static TableModel load(Path snapshot) {
        return Snapshots.read(snapshot, null);
    }

    /** Reads a snapshot into the model that {@code architecture} builds. */
    public static TableModel load(Path snapshot, Function<Features, Model> architecture) {
        return Snapshots.read(snapshot, architecture);
    }

    /** Returns the default architecture on the engine's default device: a DeepFM if a column is encoded as ids, and otherwise one hidden layer of 128 units. */
    public static Model network(Features features) {
        return Networks.suiting(features, EmbeddingOptions.DEFAULT);
    }

    public Features features() {
        return features;
    }

    public Model model() {
        return model;
    }

    /** Starts describing a trainer, with Adam and the loss that the label needs. Give it loaders of raw rows. */
    public TrainerBuilder trainer() {
        boolean classifies = features.classCount() > 0;
        DefaultTrainingConfig config = new DefaultTrainingConfig(
                        classifies ? new ClassLoss(features.classCount()) : Loss.l2Loss())
                .optOptimizer(Optimizer.adam()
                        .optLearningRateTracker(Tracker.fixed(LEARNING_RATE))
                        .optClipGrad(GRADIENT_CLIP)
                        .build())
                .optDevices(new Device[] {model.getNDManager().getDevice()});
        return OnlineTrainer.of(model, classifies ? config.addEvaluator(new ClassLoss.Hits()) : config)
                .features(features);
    }

    /** Returns a DJL predictor for records, maps and rows, which the caller closes. One thread may use it at a time. */
    public Predictor<Object, Prediction> newPredictor() {
        requireTrained();
        return model.newPredictor(new RowTranslator(features));
    }

    /** Returns a prediction for each record, map or row. */
    public List<Prediction> predict(List<?> rows) {
        Rows table = features.tableOf(rows);
        requireTrained();
        List<Prediction> predictions = new ArrayList<>(table.size());
        try (Predictor<Object, Prediction> predictor = model.newPredictor(new RowTranslator(features))) {

            for (int from = 0; from < table.size(); from += ROWS_IN_PASS) {
                @SuppressWarnings("unchecked") // It is only read, and stays a table with its origins.
                List<Object> part =
                        (List<Object>) (List<?>) table.subList(from, Math.min(table.size(), from + ROWS_IN_PASS));
                predictions.addAll(predictor.batchPredict(part));
            }
        } catch (TranslateException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
        }
        return predictions;
    }

    /**
     * Predicts for one epoch of raw rows, which need no label, and gives each batch's predictions in order. A batch is acknowledged once
     * the sink has returned, so a topic that is read with {@code commitAs} has each row predicted at least once.
     */
    public void predict(DataLoader loader, Consumer<List<Predicted>> sink) {
        RowTranslator translator = new RowTranslator(features);
        run(loader, Stage.PREDICT, features.withoutLabel(), (batch, outputs) -> {
            List<Prediction> predictions = translator.decode(outputs);
            sink.accept(IntStream.range(0, batch.size())
                    .mapToObj(row -> new Predicted(batch.rows().origins().get(row), predictions.get(row)))
                    .toList());
        });
    }

    /** Writes a line of {@linkplain Predicted#toJson JSON} for each row. The file appears once it is whole. */
    public void predict(DataLoader loader, Path file) {
        if (loader.length().isUnbounded()) {
            throw new IllegalArgumentException("A file of predictions needs rows that end; read a topic untilEnd()");
        }
        try {
            Temporaries.replace(
                    file,
                    out -> predict(loader, batch -> {
                        try {
                            for (Predicted row : batch) {
                                out.write((row.toJson() + "\n").getBytes(UTF_8));
                            }
                        } catch (IOException e) {
                            throw new UncheckedIOException(e);
                        }
                    }));
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot write " + file + ": " + e, e);
        }
    }

    /**
     * Scores one epoch of raw rows. A quantity gets {@code mae}, {@code rmse} and {@code r2}. Classes get {@code accuracy}, {@code baselineAccuracy},
     * {@code logLoss}, {@code precision} and {@code recall}, and two classes {@code auc} and {@code calibration} too.
     */
    public Map<String, Double> score(DataLoader loader) {
        Task task = Task.of(features);
        double[] tally = task.empty();
        run(loader, Stage.EVAL, features, (batch, outputs) -> {
            if (!task.fits(batch.size(), batch.size(), outputs.head().size())) {
                throw new IllegalArgumentException("The model must give %d outputs for each row, got the shape %s"
                        .formatted(Math.max(1, task.classes()), outputs.head().getShape()));
            }
            Rows rows = batch.rows();
            task.add(
                    rows.column(Features.LABEL).toDoubleArray(),
                    Readback.doubles(outputs.head()),
                    features.weightColumn().isEmpty()
                            ? null
                            : rows.column(Features.WEIGHT).toDoubleArray(),
                    tally);
        });
        Map<String, Double> metrics = task.metrics(tally);
        if (metrics.isEmpty()) {
            throw new DataException("There are no rows to score");
        }
        return metrics;
    }

    private void run(DataLoader loader, Stage stage, Features encoding, Inference.Use use) {
        requireTrained();
        Inference.over(
                Inference.whole(loader, stage, encoding).open(),
                model,
                features.inputs(),
                CopyPlan.of(DeviceOptions.DEFAULT).needing(features.inputs().stream()),
                use);
    }

    /** Writes a snapshot of the weights, the features and the label's names, atomically. */
    public void save(Path snapshot) {
        requireTrained();
        Snapshots.write(snapshot, features, model, out -> WeightsWriter.write(model.getBlock(), out));
    }

    /** Writes the model for PyTorch: a TorchScript module for {@code torch.jit.load}, and DJL's blocks as safetensors with the features in their metadata. */
    public void export(Path file) {
        requireTrained();
        Export.write(file, model, features);
    }

    /** Like {@link #export(Path)}, for any trained DJL model. */
    public static void export(Model model, Path file) {
        Export.write(file, model, null);
    }

    @Override
    public void close() {
        model.close();
    }

    private void requireTrained() {
        if (!model.getNDManager().isOpen()
                || !model.getBlock().getParameters().values().stream().allMatch(ai.djl.nn.Parameter::isInitialized)) {
            throw new IllegalStateException("This model has no weights: it is closed, or has not been trained");
        }
    }

    private void tryOut(Path module) {
        Map<String, @Nullable Object> blank = new HashMap<>();
        features.columns().forEach(column -> blank.put(column, null));
        try {
            predict(List.of(blank, blank));
        } catch (RuntimeException e) {
            close();
            String inputs = features.encodeRequests(List.of(blank, blank)).entrySet().stream()
                    .map(input -> input.getKey() + " as " + input.getValue().element() + " "
                            + Arrays.toString(input.getValue().shape()))
                    .collect(Collectors.joining(", "));
            throw new IllegalArgumentException(
                    "%s fails on two rows, which are %s: %s"
                            .formatted(
                                    module,
                                    inputs,
                                    String.valueOf(e.getMessage())
                                            .strip()
                                            .lines()
                                            .reduce("", (earlier, last) -> last)),
                    e);
        }
    }
}
