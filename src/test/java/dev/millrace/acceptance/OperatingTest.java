package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.features.FeaturePlan;
import dev.millrace.features.Features;
import dev.millrace.features.Prediction;
import dev.millrace.gpu.Gate;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.gpu.ServedModel;
import dev.millrace.gpu.TableModel;
import dev.millrace.gpu.TensorBoardLog;
import dev.millrace.gpu.TrainerMetrics;
import dev.millrace.loaders.Checkpoint;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import dev.millrace.rows.OffsetRange;
import dev.millrace.spi.ConditionalStore;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Goes through an operator's tasks from end to end, and opens the stored sample of a store. */
class OperatingTest {
    private static final FeaturePlan PLAN = FeaturePlan.predicting("sold");

    @TempDir
    Path folder;

    static void train(ConditionalStore store, DataLoader clicks, FeaturePlan plan) {
        try (Checkpoints checkpoints = Checkpoints.standBy(store)) {
            Features features =
                    checkpoints.latest().flatMap(Checkpoint::features).orElseGet(() -> clicks.fit(plan, 10_000));
            try (TableModel model = TableModel.create(features);
                    OnlineTrainer trainer = model.trainer()
                            .snapshotWithCheckpoints()
                            .gate(Gate.DEFAULT)
                            .open(checkpoints)) {
                trainer.train(clicks);
            }
        }
    }

    @Test
    void trainerWithAStandby() {
        ConditionalStore store = S3Server.over(S3Server.SOUND).checkpoints(S3Server.prefix());
        String topic = Sales.topic();
        Sales.send(topic, 0, 4000, Sales::row);
        train(store, Sales.loader(topic), PLAN);
        try (ServedModel served = ServedModel.open(store)) {
            Prediction early = served.predict(Sales.row(1));
            assertThat(served.refresh()).isFalse();
            Sales.send(topic, 4000, 12_000, Sales::row);
            train(store, Sales.loader(topic), PLAN);
            assertThat(served.refresh()).isTrue();
            assertThat(served.predict(Sales.row(1))).isNotEqualTo(early);
        }
    }

    @Test
    void gateMetricsRollbackAndNewColumns() {
        String topic = Sales.topic();
        Sales.send(topic, 0, 4000, Sales::row);
        SimpleMeterRegistry registry = new SimpleMeterRegistry();
        try (TableModel model = TableModel.create(Sales.features());
                TensorBoardLog events = TensorBoardLog.in(folder.resolve("logs"))) {
            var trainer = model.trainer().snapshotWithCheckpoints().gate(Gate.DEFAULT);
            trainer.onStatus(new TrainerMetrics(registry, "clicks")).onStatus(events);
            try (OnlineTrainer open = trainer.open(folder)) {
                open.train(Sales.loader(topic));
            }
        }
        assertThat(registry.get("millrace.trainer.gate.published")
                        .functionCounter()
                        .count())
                .isOne();

        Instant began = Instant.now();
        long first = Duration.between(Sales.timeOf(0), began).toMillis() / 100 + 1;
        Instant ended = Sales.timeOf(first + 10);
        Sales.send(topic, first, first + 30, Sales::row);
        var clicks = Sales.source(topic);
        try (Checkpoints checkpoints = Checkpoints.open(folder)) {
            checkpoints.rollBackTo(began);
            checkpoints.skip(clicks.rangesBetween(began, ended));
        }
        try (Checkpoints checkpoints = Checkpoints.open(folder)) {
            assertThat(checkpoints.skipped()).hasSize(2).allMatch(range -> range.from() == 2000 && range.to() == 2005);
        }

        FeaturePlan plan = PLAN;
        DataLoader recentRows = Sales.rows(0, 500, number -> Sales.with(number, "age", number % 7 + 0.5));
        Features saved = Checkpoints.featuresIn(folder).orElseThrow();
        Features wider = saved.extendedBy(recentRows.fit(plan));
        assertThat(wider.columns()).endsWith("age");
    }

    /** Each file of a store as it was released: checkpoints and a snapshot with deltas, and skips. */
    @Test
    void storedSample_opensWhole() throws IOException {
        String prefix = S3Server.prefix();
        Path sample = Launcher.ROOT.resolve("src/test/resources/dev/millrace/acceptance/store-1");
        try (Stream<Path> files = Files.walk(sample)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                S3Server.put(prefix, sample.relativize(file).toString(), Files.readAllBytes(file));
            }
        }
        ConditionalStore store = S3Server.over(S3Server.SOUND).checkpoints(prefix);
        try (Checkpoints checkpoints = Checkpoints.standBy(store);
                ServedModel served = ServedModel.open(store)) {
            Checkpoint latest = checkpoints.latest().orElseThrow();
            assertThat(latest.withBases()).extracting(Checkpoint::step).containsExactly(300L, 303L);
            assertThat(checkpoints.skipped()).containsExactly(new OffsetRange("rows", 5, 9));
            try (TableModel model = TableModel.create(latest.features().orElseThrow());
                    OnlineTrainer restored = model.trainer().open(checkpoints)) {
                List<Shop.Click> asked =
                        LongStream.range(0, 100).mapToObj(Shop.Click::of).toList();
                assertThat(served.predictAll(asked)).isEqualTo(model.predict(asked));
                assertThat(restored.status().rows()).isEqualTo(606);
            }
        }
    }
}
