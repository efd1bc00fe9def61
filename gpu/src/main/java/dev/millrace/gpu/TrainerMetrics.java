package dev.millrace.gpu;

import dev.millrace.gpu.internal.metrics.Figure;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;

/**
 * Gives a trainer's status to Micrometer, which the application has to have. Closing removes the meters.
 *
 * <pre>{@code
 * model.trainer().onStatus(new TrainerMetrics(registry, "clicks"))
 * }</pre>
 */
public final class TrainerMetrics implements Consumer<TrainerStatus>, AutoCloseable {
    private final MeterRegistry registry;
    private final Tags tags;
    private final Map<List<Object>, Meter> meters = new HashMap<>();
    private volatile Map<List<Object>, Double> values = Map.of();

    /** The meters get the tag {@code trainer} with this name. */
    public TrainerMetrics(MeterRegistry registry, String name) {
        this.registry = registry;
        tags = Tags.of("trainer", name);
    }

    @Override
    public synchronized void accept(TrainerStatus status) {
        List<Figure> figures = Figure.allOf(status);
        values = figures.stream().collect(Collectors.toMap(Figure::key, Figure::value));
        figures.forEach(figure -> meters.computeIfAbsent(figure.key(), key -> register(figure)));
    }

    private Meter register(Figure figure) {
        String name = "millrace.trainer." + figure.name();
        Tags all = figure.tag().isEmpty() ? tags : tags.and(figure.tag(), figure.of());
        List<Object> key = figure.key();
        ToDoubleFunction<TrainerMetrics> value = self -> self.values.getOrDefault(key, Double.NaN);
        return figure.counts()
                ? FunctionCounter.builder(name, this, value).tags(all).register(registry)
                : Gauge.builder(name, this, value)
                        .tags(all)
                        .strongReference(true)
                        .register(registry);
    }

    @Override
    public synchronized void close() {
        meters.values().forEach(registry::remove);
        meters.clear();
    }
}
