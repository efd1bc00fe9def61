package dev.millrace.loaders;

import dev.millrace.loaders.internal.run.OpenRun;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.ToDoubleFunction;

/** Publishes a run's {@link LoaderStats} to Micrometer, which the application has to have. Closing removes the meters. */
public final class LoaderMetrics implements MeterBinder, AutoCloseable {
    private final Run run;
    private final Tags tags;
    private final List<Runnable> removals = new CopyOnWriteArrayList<>();

    /** The meters get the tag {@code loader} with this name. */
    public LoaderMetrics(Run run, String name) {
        this.run = run;
        tags = Tags.of("loader", name);
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        counter(registry, "millrace.batches", tags, LoaderStats::batches);
        counter(registry, "millrace.rows", tags, LoaderStats::rows);
        counter(registry, "millrace.bad.records", tags, LoaderStats::badRecords);
        counter(registry, "millrace.tombstones", tags, LoaderStats::tombstones);
        counter(registry, "millrace.waited.seconds", tags, stats -> seconds(stats.waited()));
        Gauge lag = Gauge.builder(
                        "millrace.lag",
                        run,
                        open -> open.stats().lag().stream()
                                .asDoubleStream()
                                .findFirst()
                                .orElse(Double.NaN))
                .tags(tags)
                .register(registry);
        removals.add(() -> registry.remove(lag));
        OpenRun.of(run).times().onStage(stage -> {
            if (!removals.isEmpty()) {
                counter(
                        registry,
                        "millrace.busy.seconds",
                        tags.and("stage", stage),
                        stats -> seconds(stats.busy().getOrDefault(stage, Duration.ZERO)));
            }
        });
    }

    private void counter(MeterRegistry registry, String name, Tags all, ToDoubleFunction<LoaderStats> value) {
        FunctionCounter counter = FunctionCounter.builder(name, run, open -> value.applyAsDouble(open.stats()))
                .tags(all)
                .register(registry);
        removals.add(() -> registry.remove(counter));
    }

    private static double seconds(Duration duration) {
        return duration.toNanos() / 1e9;
    }

    @Override
    public void close() {
        removals.forEach(Runnable::run);
        removals.clear();
    }
}
