package dev.millrace.gpu;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.loaders.LoaderStats;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The counters and test-then-train metrics of a model's whole life. */
final class Scores {
    private final int window;
    private final Deque<Sums> recent = new ArrayDeque<>();
    final Map<String, Long> counters = new TreeMap<>();
    private Sums total = Sums.NONE;
    long steps;

    /** Each metric's mean times the rows that it is over. */
    record Sums(long rows, Map<String, Double> metrics) {
        static final Sums NONE = new Sums(0, Map.of());

        Sums plus(Sums other) {
            Map<String, Double> both = new TreeMap<>(metrics);
            other.metrics.forEach((name, sum) -> both.merge(name, sum, Double::sum));
            return new Sums(rows + other.rows, both);
        }

        Map<String, Double> means() {
            Map<String, Double> means = new TreeMap<>(metrics);
            means.replaceAll((name, sum) -> sum / rows);
            return Collections.unmodifiableMap(means);
        }
    }

    /** The stored form. Its names are part of the checkpoint format. */
    record Saved(long steps, Sums total, List<Sums> recent, Map<String, Long> counters) {}

    Scores(int window) {
        this.window = window;
    }

    void add(Sums step, List<Map<String, Long>> counted) {
        steps++;
        total = total.plus(step);
        recent.add(step);
        while (recent.size() > window) {
            recent.remove();
        }
        counted.forEach(counts -> counts.forEach((name, count) -> counters.merge(name, count, Long::sum)));
    }

    TrainingProgress progress(LoaderStats loader, boolean isLast) {
        Map<String, Double> sums = new TreeMap<>();
        long rows = 0;
        for (Sums step : recent) {
            rows += step.rows;
            step.metrics.forEach((name, sum) -> sums.merge(name, sum, Double::sum));
        }
        return new TrainingProgress(
                steps, total.rows, total.means(), new Sums(rows, sums).means(), Map.copyOf(counters), loader, isLast);
    }

    void write(OutputStream out) throws IOException {
        new ObjectMapper().writeValue(out, new Saved(steps, total, List.copyOf(recent), counters));
    }

    Scores read(InputStream in) throws IOException {
        Saved saved = new ObjectMapper().readValue(in, Saved.class);
        steps = saved.steps;
        total = saved.total;
        recent.addAll(saved.recent);
        counters.putAll(saved.counters);
        return this;
    }
}
