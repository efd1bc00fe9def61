package dev.millrace.gpu.internal.metrics;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.types.DataType;
import ai.djl.training.evaluator.AbstractAccuracy;
import ai.djl.training.evaluator.Evaluator;
import ai.djl.training.loss.Loss;
import ai.djl.util.Pair;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.features.Features;
import dev.millrace.gpu.internal.djl.Evaluators;
import dev.millrace.gpu.internal.djl.Readings;
import dev.millrace.loaders.Batch;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.DoubleSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The counters and test-then-train metrics of a model's whole life. */
public final class Scores {
    /** The most that is kept of the last steps' labels and predictions. */
    private static final long RECENT_BYTES = 64L << 20;

    private static final ObjectMapper JSON = new ObjectMapper();

    private final int window;
    private final Loss loss;
    private final @Nullable Features features;
    private final List<Evaluator> means;
    private final List<WholeMetric> wholes;
    private final Deque<Sums> recent = new ArrayDeque<>();
    private final Deque<List<Scored>> recentRows = new ArrayDeque<>();
    private final Map<String, Long> counters = new TreeMap<>();
    private final FirstPass firstPass = new FirstPass();
    private @Nullable Quality quality;
    private long recentBytes;
    private Sums total = Sums.NONE;
    private Sums ofFirstPass = Sums.NONE;
    private long steps;

    /** The stored form. Its names are part of the checkpoint format, whose version 1 has the first four. */
    record Saved(
            long steps,
            Sums total,
            List<Sums> recent,
            Map<String, Long> counters,
            @Nullable Sums ofFirstPass,
            FirstPass.@Nullable Saved firstPass,
            @Nullable Map<String, Map<String, WholeMetric.Saved>> evaluators,
            Quality.@Nullable Saved quality) {}

    private record Mean(String name, DoubleSupplier sum, double weight) {}

    public Scores(Loss loss, List<Evaluator> evaluators, @Nullable Features features, int window) {
        this.loss = loss;
        this.features = features;
        this.window = window;
        means = evaluators.stream().filter(Evaluators::isMean).toList();
        wholes = evaluators.stream()
                .filter(evaluator -> !Evaluators.isMean(evaluator))
                .map(WholeMetric::new)
                .toList();
    }

    /** Scores a batch on the device. The result is there once the readings are. */
    public Supplier<Scored> measure(
            int rows,
            DoubleSupplier meanLoss,
            NDList labels,
            NDList predictions,
            @Nullable NDArray weights,
            Readings readings) {
        List<Mean> measured = new ArrayList<>(List.of(new Mean("loss", () -> meanLoss.getAsDouble() * rows, rows)));
        for (Evaluator evaluator : means) {
            if (evaluator instanceof AbstractAccuracy accuracy) {
                Pair<Long, NDArray> correct = Evaluators.countCorrect(accuracy, labels, predictions);
                NDArray count = sum(correct.getValue().toType(DataType.FLOAT64, false));
                measured.add(new Mean(evaluator.getName(), readings.scalar(count), correct.getKey()));
            } else {
                DoubleSupplier mean = readings.scalar(sum(evaluator.evaluate(labels, predictions)));
                measured.add(new Mean(evaluator.getName(), () -> mean.getAsDouble() * rows, rows));
            }
        }
        Supplier<List<Scored.Values>> hostLabels = onHost(labels, readings);
        Supplier<List<Scored.Values>> hostPredictions = onHost(predictions, readings);
        Supplier<Tally> tally = tally(rows, labels, predictions, weights, readings);
        return () -> new Scored(sums(rows, measured), tally.get(), hostLabels.get(), hostPredictions.get());
    }

    private Supplier<Tally> tally(
            int rows, NDList labels, NDList predictions, @Nullable NDArray weights, Readings readings) {
        Task task = quality != null
                ? quality.task
                : Task.inTraining(features, loss, labels, predictions).orElse(null);
        if (task == null
                || !task.fits(rows, labels.head().size(), predictions.head().size())) {
            return () -> Tally.NONE;
        }
        quality = quality != null ? quality : new Quality(task, window);
        Supplier<double[]> truth = readings.all(labels.head());
        Supplier<double[]> outputs = readings.all(predictions.head());
        Supplier<double[]> weighed = weights == null ? null : readings.all(weights);
        return () -> {
            double[] all = task.empty();
            task.add(truth.get(), outputs.get(), weighed == null ? null : weighed.get(), all);
            Tally tally = Tally.of(all);
            return tally.hasOnlyFinite() ? tally : Tally.NONE;
        };
    }

    /** A value that is not finite would be the mean for ever, so it is left out. */
    private static Sums sums(int rows, List<Mean> measured) {
        Map<String, Double> sums = new TreeMap<>();
        Map<String, Double> weights = new TreeMap<>();
        for (Mean mean : measured) {
            if (Double.isFinite(mean.sum.getAsDouble())) {
                sums.put(mean.name, mean.sum.getAsDouble());
                weights.put(mean.name, mean.weight);
            }
        }
        return new Sums(rows, sums, weights);
    }

    private static NDArray sum(NDArray array) {
        return array.isScalar() ? array : array.sum();
    }

    private Supplier<List<Scored.Values>> onHost(NDList arrays, Readings readings) {
        List<Supplier<Scored.Values>> each = new ArrayList<>();
        for (NDArray array : wholes.isEmpty() ? List.<NDArray>of() : arrays) {
            Supplier<double[]> elements = readings.all(array);
            each.add(() -> new Scored.Values(array.getName(), array.getDataType(), array.getShape(), elements.get()));
        }
        return () -> each.stream().map(Supplier::get).toList();
    }

    /** Counts a step, with the score of each of its batches. */
    public void add(List<Batch> batches, List<Scored> ofEach, Function<Batch, Map<String, Long>> counted) {
        steps++;
        List<Scored> scored = new ArrayList<>(ofEach.size());
        for (int i = 0; i < batches.size(); i++) {
            Batch batch = batches.get(i);
            counted.apply(batch).forEach((name, count) -> counters.merge(name, count, Long::sum));
            Scored score = ofEach.get(i);
            if (score.sums().rows() == 0) {
                continue;
            }
            scored.add(score);
            wholes.forEach(metric -> metric.add(score, WholeMetric.RUNNING));
            if (firstPass.includes(batch.epoch(), batch.origins())) {
                ofFirstPass = Sums.of(List.of(ofFirstPass, score.sums()));
                wholes.forEach(metric -> metric.add(score, WholeMetric.FIRST_PASS));
                if (quality != null) {
                    quality.addNew(score.tally());
                }
            }
        }
        if (quality != null) {
            quality.addStep(scored.stream().map(Scored::tally).toList());
        }
        Sums step = Sums.of(scored.stream().map(Scored::sums).toList());
        total = Sums.of(List.of(total, step));
        recent.add(step);
        while (recent.size() > window) {
            recent.remove();
        }
        if (!wholes.isEmpty()) {
            recentRows.add(scored);
            recentBytes += bytesOf(scored);
            while (recentRows.size() > window || (recentBytes > RECENT_BYTES && recentRows.size() > 1)) {
                recentBytes -= bytesOf(recentRows.remove());
            }
        }
    }

    private static long bytesOf(List<Scored> step) {
        return step.stream().mapToLong(Scored::bytes).sum();
    }

    /** Forgets the metrics that depend on the number of classes. */
    public void restartQuality() {
        quality = null;
    }

    public long steps() {
        return steps;
    }

    public long rows() {
        return total.rows();
    }

    public Map<String, Long> counters() {
        return Map.copyOf(counters);
    }

    public Map<String, Double> running() {
        return metrics(
                total,
                quality == null ? Map.of() : quality.running(),
                ofWholes(metric -> metric.value(WholeMetric.RUNNING)));
    }

    public Map<String, Double> firstPass() {
        return metrics(
                ofFirstPass,
                quality == null ? Map.of() : quality.firstPass(),
                ofWholes(metric -> metric.value(WholeMetric.FIRST_PASS)));
    }

    public Map<String, Double> recent() {
        List<Sums> sums = List.copyOf(recent);
        Supplier<Map<String, Double>> builtIn = quality == null ? Map::of : quality.recent();
        Map<String, Optional<Double>> own = ofWholes(metric ->
                metric.valueOver(recentRows.stream().flatMap(List::stream).toList()));
        return new LazyMetrics(() -> metrics(Sums.of(sums), builtIn.get(), own));
    }

    private Map<String, Optional<Double>> ofWholes(Function<WholeMetric, Optional<Double>> valueOf) {
        Map<String, Optional<Double>> values = new HashMap<>();
        wholes.forEach(metric -> values.put(metric.name(), valueOf.apply(metric)));
        return values;
    }

    /** An evaluator of the user's takes the place of a metric of its name. */
    private static Map<String, Double> metrics(
            Sums sums, Map<String, Double> builtIn, Map<String, Optional<Double>> ofWholes) {
        Map<String, Double> metrics = new TreeMap<>(builtIn);
        metrics.putAll(sums.means());
        ofWholes.forEach((name, value) -> metrics.compute(name, (same, mean) -> value.orElse(null)));
        return Collections.unmodifiableMap(metrics);
    }

    public void write(OutputStream out) throws IOException {
        Map<String, Map<String, WholeMetric.Saved>> evaluators = new TreeMap<>();
        wholes.forEach(metric -> evaluators.put(metric.name(), metric.save()));
        JSON.writeValue(
                out,
                new Saved(
                        steps,
                        total,
                        List.copyOf(recent),
                        counters,
                        ofFirstPass,
                        firstPass.save(),
                        evaluators,
                        quality == null ? null : quality.save()));
    }

    /** {@code epoch} is the checkpoint's. */
    public Scores read(InputStream in, long epoch) throws IOException {
        Saved saved = JSON.readValue(in, Saved.class);
        steps = saved.steps;
        total = saved.total;
        recent.addAll(saved.recent);
        counters.putAll(saved.counters);
        quality = saved.quality == null ? null : new Quality(saved.quality, window);
        ofFirstPass = Objects.requireNonNullElse(saved.ofFirstPass, epoch == 0 ? total : Sums.NONE);
        firstPass.restore(Objects.requireNonNullElse(saved.firstPass, new FirstPass.Saved(epoch, Map.of(), null)));
        if (total.rows() > 0) {
            wholes.forEach(
                    metric -> metric.restore(saved.evaluators == null ? null : saved.evaluators.get(metric.name())));
        }
        return this;
    }
}
