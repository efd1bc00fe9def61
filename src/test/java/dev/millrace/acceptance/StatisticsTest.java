package dev.millrace.acceptance;

import static dev.millrace.acceptance.Topics.source;
import static dev.millrace.acceptance.Topics.take;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.acceptance.Topics.Event;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.loaders.LoaderMetrics;
import dev.millrace.loaders.LoaderStats;
import dev.millrace.loaders.Run;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class StatisticsTest {
    @Test
    void statistics_countRowsAndLag_andReachMicrometer() {
        String topic = Topics.create(2, 100);
        SimpleMeterRegistry registry = new SimpleMeterRegistry();
        try (Run run = DataLoader.from(source(topic).json(Event.class))
                        .batchSize(10)
                        .build()
                        .open();
                LoaderMetrics metrics = new LoaderMetrics(run, "clicks")) {
            metrics.bindTo(registry);

            take(run.iterator(), 40);

            assertThat(run.stats().batches()).isEqualTo(4);
            assertThat(run.stats().rowsPerSecond()).isPositive();
            assertThat(run.stats().waited())
                    .isPositive()
                    .isLessThanOrEqualTo(run.stats().elapsed());
            assertThat(registry.get("millrace.rows")
                            .tag("loader", "clicks")
                            .functionCounter()
                            .count())
                    .isEqualTo(40);
            assertThat(registry.get("millrace.lag").gauge().value()).isEqualTo(70);
            assertThat(registry.get("millrace.busy.seconds")
                            .tag("stage", "decode")
                            .functionCounter()
                            .count())
                    .isPositive();
        }
        assertThat(registry.getMeters()).isEmpty();
    }

    @Test
    void aStalledLoader_logsWhatItWaitsFor_andNamesItsSlowestStage() {
        CompletableFuture<Event> late = new CompletableFuture<>();
        var stuck = DataLoader.from(Dataset.of(List.of(1))).mapSerially(row -> late.get());
        String quiet = Topics.create(1, 0);

        assertThat(stall(
                                DataLoader.from(source(quiet).json(Event.class)),
                                "waiting for records of topic " + quiet,
                                Run::stopEpoch)
                        .slowestStage())
                .isEqualTo("source");
        assertThat(stall(stuck, "waiting for the stage mapSerially", run -> late.complete(new Event(1)))
                        .slowestStage())
                .isEqualTo("mapSerially");
    }

    private static LoaderStats stall(LoaderBuilder<?> loader, String warning, Consumer<Run> release) {
        try (Run run = loader.warnIfStalledFor(Duration.ofMillis(500)).build().open()) {
            Logs.watching(log -> {
                var training = CompletableFuture.supplyAsync(() -> take(run.iterator(), 1));
                await().until(() -> log.get().contains(warning));
                release.accept(run);
                training.join();
            });
            return run.stats();
        }
    }

    @Test
    void aDatasetThatWaits_isToldToRaiseParallelism() {
        var slow = Dataset.byRow(
                4,
                row -> new CompletableFuture<Long>()
                        .completeOnTimeout(row, 200, TimeUnit.MILLISECONDS)
                        .get());
        try (Run run = DataLoader.from(slow).build().open()) {
            assertThat(run).hasSize(1);
            assertThat(run.stats().advice()).get().asString().contains("load", "raise parallelism");
        }
    }

    @Test
    void fromTheSecondEpochOn_theNextOnesFirstBatchIsLoadedBeforeItIsAskedFor() {
        AtomicInteger loaded = new AtomicInteger();
        var counted = Dataset.byRow(10, row -> {
            loaded.incrementAndGet();
            return new Event(row);
        });
        try (Run run = DataLoader.from(counted)
                        .shuffle(1)
                        .prefetchNextEpoch()
                        .build()
                        .open();
                Run cold = DataLoader.from(Dataset.byRow(10, Event::new))
                        .shuffle(1)
                        .build()
                        .open(2)) {
            take(run.iterator(), 99);
            take(run.iterator(), 99);

            await().until(() -> loaded.get() == 30);
            assertThat(run.state().epoch()).isEqualTo(2);
            assertThat(take(run.iterator(), 10)).isEqualTo(take(cold.iterator(), 10));
            await().until(() -> loaded.get() == 40);
        }
    }

    @Test
    void lag_leavesOutWhatWasTrainedBehindAShuffle() {
        try (Run run = DataLoader.from(
                        Topics.source(Topics.create(2, 1000)).untilEnd().json(Topics.Event.class))
                .shuffle(1)
                .batchSize(100)
                .build()
                .open()) {
            Topics.take(run.iterator(), 700);

            assertThat(run.stats().lag()).hasValue(400);
        }
    }
}
