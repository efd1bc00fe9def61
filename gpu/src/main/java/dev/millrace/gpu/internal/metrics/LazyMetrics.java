package dev.millrace.gpu.internal.metrics;

import java.util.AbstractMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Metrics that are worked out when they are first read. A listener hears of every step, and mostly looks at few. */
final class LazyMetrics extends AbstractMap<String, Double> {
    private @Nullable Supplier<Map<String, Double>> source;
    private Map<String, Double> metrics = Map.of();

    LazyMetrics(Supplier<Map<String, Double>> source) {
        this.source = source;
    }

    @Override
    public synchronized Set<Entry<String, Double>> entrySet() {
        if (source != null) {
            metrics = source.get();
            source = null;
        }
        return metrics.entrySet();
    }
}
