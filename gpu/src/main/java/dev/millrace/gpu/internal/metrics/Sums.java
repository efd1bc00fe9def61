package dev.millrace.gpu.internal.metrics;

import java.util.Collection;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Metrics that are means, in a form that can be added up. The component names are part of the checkpoint format.
 *
 * @param metrics each one's mean times its weight
 * @param weights what each is a mean over. Format 1 has none, and meant the rows
 */
public record Sums(
        long rows, Map<String, Double> metrics, @Nullable Map<String, Double> weights) {
    static final Sums NONE = new Sums(0, Map.of(), Map.of());

    static Sums of(Collection<Sums> all) {
        long rows = 0;
        Map<String, Double> metrics = new TreeMap<>();
        Map<String, Double> weights = new TreeMap<>();
        for (Sums each : all) {
            rows += each.rows;
            each.metrics.forEach((name, sum) -> {
                metrics.merge(name, sum, Double::sum);
                weights.merge(name, each.weightOf(name), Double::sum);
            });
        }
        return new Sums(rows, metrics, weights);
    }

    Map<String, Double> means() {
        Map<String, Double> means = new TreeMap<>(metrics);
        means.replaceAll((name, sum) -> sum / weightOf(name));
        return means;
    }

    private double weightOf(String name) {
        return weights == null ? rows : weights.getOrDefault(name, 0.0);
    }
}
