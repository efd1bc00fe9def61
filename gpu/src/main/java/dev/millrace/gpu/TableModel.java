package dev.millrace.gpu;

import ai.djl.Device;
import ai.djl.Model;
import ai.djl.inference.Predictor;
import ai.djl.nn.Activation;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.evaluator.Accuracy;
import ai.djl.training.loss.Loss;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.Tracker;
import ai.djl.translate.TranslateException;
import dev.millrace.features.Features;
import dev.millrace.features.Prediction;
import dev.millrace.gpu.internal.train.History;
import dev.millrace.gpu.internal.train.RowTranslator;
import dev.millrace.gpu.internal.train.Snapshots;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Loaders;
import dev.millrace.loaders.Run;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Tensor;
import dev.millrace.sampling.Stage;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * A DJL model together with the {@link Features} that it was trained on, so that it takes raw rows and answers in the
 * label's own terms. Several threads may predict at once, while none trains.
 */
public final class TableModel implements AutoCloseable {
    private static final int HIDDEN_UNITS = 128;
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

    /** Returns an untrained {@link #network}. */
    public static TableModel create(Features features) {
        return of(features, network(features));
    }

    /** Takes over a model that maps {@link Features#inputs()} to a score for each class, or to one number. One that was trained with other features is refused. */
    public static TableModel of(Features features, Model model) {
        new History(model).checkTakes(features);
        return new TableModel(features, model);
    }

    /** Reads a snapshot of a {@link #network}. It takes no lock, so it works beside a running trainer. */
    public static TableModel load(Path snapshot) {
        return load(snapshot, TableModel::network);
    }

    /** Reads a snapshot into the model that {@code architecture} builds. */
    public static TableModel load(Path snapshot, Function<Features, Model> architecture) {
        return Snapshots.read(snapshot, architecture);
    }

    /** Returns the default architecture, with one hidden layer of 128 units, on the engine's default device. */
    public static Model network(Features features) {
        if (!features.inputs().equals(List.of(Features.FEATURES))) {
            throw new IllegalArgumentException("The default network has no embeddings for " + features.inputs()
                    + "; use TableModel.of with your own");
        }
        Model model = Model.newInstance("table");
        model.setBlock(new SequentialBlock()
                .add(Linear.builder().setUnits(HIDDEN_UNITS).build())
                .add(Activation::relu)
                .add(Linear.builder()
                        .setUnits(Math.max(1, features.classCount()))
                        .build()));
        return model;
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
                        classifies ? Loss.softmaxCrossEntropyLoss() : Loss.l2Loss())
                .optOptimizer(Optimizer.adam()
                        .optLearningRateTracker(Tracker.fixed(LEARNING_RATE))
                        .optClipGrad(GRADIENT_CLIP)
                        .build())
                .optDevices(new Device[] {model.getNDManager().getDevice()});
        return OnlineTrainer.of(model, classifies ? config.addEvaluator(new Accuracy()) : config)
                .features(features);
    }

    /** Returns a DJL predictor for records, maps and rows, which the caller closes. One thread may use it at a time. */
    public Predictor<Object, Prediction> newPredictor() {
        requireTrained();
        return model.newPredictor(new RowTranslator(features, features::encodeRequests));
    }

    /** Returns a prediction for each record, map or row. */
    public List<Prediction> predict(List<?> rows) {
        return predict(features.tableOf(rows), features::encodeRequests);
    }

    private List<Prediction> predict(Rows table, Function<List<?>, Map<String, Tensor>> encode) {
        requireTrained();
        List<Prediction> predictions = new ArrayList<>(table.size());
        try (Predictor<Object, Prediction> predictor = model.newPredictor(new RowTranslator(features, encode))) {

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

    /** Scores one epoch of raw rows: {@code accuracy} for classes, and {@code rmse} and {@code r2} for a quantity. */
    public Map<String, Double> score(DataLoader loader) {
        DoubleSummaryStatistics errors = new DoubleSummaryStatistics();
        DoubleSummaryStatistics labels = new DoubleSummaryStatistics();
        double squares = 0;
        try (Run run = Loaders.forRank(loader, loader.placement().topology(), Stage.EVAL)
                .encodedBy(features)
                .open()) {
            for (Batch batch : run) {
                double[] truth = batch.column(Features.LABEL).toDoubleArray();
                List<Prediction> predictions = predict(batch.rows(), this::encodedInputs);
                for (int row = 0; row < truth.length; row++) {
                    Object value = predictions.get(row).value();
                    if (features.classCount() > 0) {
                        errors.accept(
                                features.classNames().get((int) truth[row]).equals(value.toString()) ? 0 : 1);
                    } else {
                        double label = (Double) features.decode(new float[] {(float) truth[row]})
                                .value();
                        double before = label - labels.getAverage();
                        labels.accept(label);
                        squares += before * (label - labels.getAverage());
                        errors.accept(Math.pow(label - (Double) value, 2));
                    }
                }
            }
        }
        if (errors.getCount() == 0) {
            throw new DataException("There are no rows to score");
        }
        return new TreeMap<>(
                features.classCount() > 0
                        ? Map.of("accuracy", 1 - errors.getAverage())
                        : Map.of("rmse", Math.sqrt(errors.getAverage()), "r2", 1 - errors.getSum() / squares));
    }

    /** Writes a snapshot of the weights, the features and the label's names, atomically. */
    public void save(Path snapshot) {
        requireTrained();
        Snapshots.write(snapshot, features, model);
    }

    @Override
    public void close() {
        model.close();
    }

    private Map<String, Tensor> encodedInputs(List<?> encoded) {
        Map<String, Tensor> inputs = new LinkedHashMap<>();
        features.inputs()
                .forEach(name -> inputs.put(name, ((Rows) encoded).column(name).toTensor()));
        return inputs;
    }

    private void requireTrained() {
        if (!model.getNDManager().isOpen()
                || !model.getBlock().getParameters().values().stream().allMatch(ai.djl.nn.Parameter::isInitialized)) {
            throw new IllegalStateException("This model has no weights: it is closed, or has not been trained");
        }
    }
}
