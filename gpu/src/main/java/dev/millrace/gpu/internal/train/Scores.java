package dev.millrace.gpu.internal.train;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.types.DataType;
import ai.djl.training.evaluator.AbstractAccuracy;
import ai.djl.training.evaluator.Evaluator;
import ai.djl.util.Pair;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.gpu.internal.djl.Evaluators;
import dev.millrace.loaders.Batch;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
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
    private final List<Evaluator> means;
    private final List<WholeMetric> wholes;
    private final Deque<Sums> recent = new ArrayDeque<>();
    private final Deque<List<Scored>> recentRows = new ArrayDeque<>();
    private final Map<String, Long> counters = new TreeMap<>();
    private final FirstPass firstPass = new FirstPass();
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
            @Nullable Map<String, Map<String, WholeMetric.Saved>> evaluators) {}

    private record Mean(String name, DoubleSupplier sum, double weight) {}

    public Scores(List<Evaluator> evaluators, int window) {
        this.window = window;
        means = evaluators.stream().filter(Evaluators::isMean).toList();
        wholes = evaluators.stream()
                .filter(evaluator -> !Evaluators.isMean(evaluator))
                .map(WholeMetric::new)
                .toList();
    }

    /** Scores a batch on the device. The result is there once the readings are. */
    public Supplier<Scored> measure(
            int rows, DoubleSupplier loss, NDList labels, NDList predictions, Readings readings) {
        List<Mean> measured = new ArrayList<>(List.of(new Mean("loss", () -> loss.getAsDouble() * rows, rows)));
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
        return () -> new Scored(sums(rows, measured), hostLabels.get(), hostPredictions.get());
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
    public void add(List<Batch> batches, List<Scored> scored, Function<Batch, Map<String, Long>> counted) {
        steps++;
        for (int i = 0; i < batches.size(); i++) {
            Batch batch = batches.get(i);
            Scored score = scored.get(i);
            wholes.forEach(metric -> metric.add(score, WholeMetric.RUNNING));
            if (firstPass.includes(batch.epoch(), batch.origins())) {
                ofFirstPass = Sums.of(List.of(ofFirstPass, score.sums()));
                wholes.forEach(metric -> metric.add(score, WholeMetric.FIRST_PASS));
            }
            counted.apply(batch).forEach((name, count) -> counters.merge(name, count, Long::sum));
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
        return metrics(total, metric -> metric.value(WholeMetric.RUNNING));
    }

    public Map<String, Double> firstPass() {
        return metrics(ofFirstPass, metric -> metric.value(WholeMetric.FIRST_PASS));
    }

    public Map<String, Double> recent() {
        return metrics(
                Sums.of(recent),
                metric -> metric.valueOver(
                        recentRows.stream().flatMap(List::stream).toList()));
    }

    private Map<String, Double> metrics(Sums sums, Function<WholeMetric, Optional<Double>> valueOf) {
        Map<String, Double> metrics = sums.means();
        wholes.forEach(metric -> metrics.compute(
                metric.name(), (name, mean) -> valueOf.apply(metric).orElse(null)));
        return Collections.unmodifiableMap(metrics);
    }

    public void write(OutputStream out) throws IOException {
        Map<String, Map<String, WholeMetric.Saved>> evaluators = new TreeMap<>();
        wholes.forEach(metric -> evaluators.put(metric.name(), metric.save()));
        JSON.writeValue(
                out, new Saved(steps, total, List.copyOf(recent), counters, ofFirstPass, firstPass.save(), evaluators));
    }

    /** {@code epoch} is the checkpoint's. */
    public Scores read(InputStream in, long epoch) throws IOException {
        Saved saved = JSON.readValue(in, Saved.class);
        steps = saved.steps;
        total = saved.total;
        recent.addAll(saved.recent);
        counters.putAll(saved.counters);
        ofFirstPass = Objects.requireNonNullElse(saved.ofFirstPass, epoch == 0 ? total : Sums.NONE);
        firstPass.restore(Objects.requireNonNullElse(saved.firstPass, new FirstPass.Saved(epoch, Map.of(), null)));
        if (total.rows() > 0) {
            wholes.forEach(
                    metric -> metric.restore(saved.evaluators == null ? null : saved.evaluators.get(metric.name())));
        }
        return this;
    }
}
