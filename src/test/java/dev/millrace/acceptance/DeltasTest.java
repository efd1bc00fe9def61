package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.features.Encoding;
import dev.millrace.features.FeaturePlan;
import dev.millrace.features.Features;
import dev.millrace.gpu.EmbeddingOptions;
import dev.millrace.gpu.Gate;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.gpu.ServedModel;
import dev.millrace.gpu.TableModel;
import dev.millrace.loaders.Checkpoint;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.internal.checkpoint.CheckpointFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DeltasTest {
    private static final int USERS = 100_000;
    private static final EmbeddingOptions TABLES = EmbeddingOptions.DEFAULT.admitAfter(1);

    @TempDir
    Path folder;

    record Visit(String user, long clicked) {}

    /** A hundred steps meet every user, and each later one a hundredth of them, and some new ones. */
    private static DataLoader visits(int steps) {
        return DataLoader.from(Dataset.byRow(
                        1000L * steps,
                        row -> new Visit(
                                "u" + (row < USERS || row % 10 == 0 ? row : row * 7919 % USERS), row % 3 == 0 ? 1 : 0)))
                .batchSize(1000)
                .build();
    }

    private final Features ofVisits =
            visits(2).fit(FeaturePlan.predicting("clicked").with("user", Encoding.ids()));
    private static final List<Visit> ASKED =
            IntStream.range(0, 3000).mapToObj(i -> new Visit("u" + i * 37, 0)).toList();

    private OnlineTrainer open(TableModel model, long until, LongConsumer afterStep) {
        AtomicReference<OnlineTrainer> trainer = new AtomicReference<>();
        trainer.set(model.trainer()
                .deltas()
                .snapshotWithCheckpoints()
                .checkpointEvery(until > 100 ? 1 : 1000)
                .onStep(progress -> {
                    afterStep.accept(progress.steps());
                    if (progress.steps() == until && until == 100) {
                        trainer.get().stop();
                    } else if (progress.steps() == until) {
                        throw new CancellationException("as in a crash");
                    }
                })
                .open(folder));
        return trainer.get();
    }

    @Test
    void checkpointsAndRefreshes_moveOnlyWhatChanged_andGiveTheSameModel() throws IOException {
        Path snapshot = folder.resolve("model.zip");
        try (TableModel model = TableModel.create(ofVisits, TABLES);
                OnlineTrainer trainer = open(model, 100, step -> {})) {
            trainer.train(visits(140));
        }
        long whole = Files.size(snapshot);
        try (ServedModel served = ServedModel.open(snapshot);
                TableModel model = TableModel.create(ofVisits, TABLES);
                OnlineTrainer trainer = open(model, 105, step -> {
                    served.refresh();
                    assertThat(served.predictAll(ASKED)).isEqualTo(model.predict(ASKED));
                })) {
            assertThatThrownBy(() -> trainer.train(visits(140))).hasMessage("as in a crash");
        }
        assertThat(Files.size(folder.resolve("checkpoint-000000000104.zip"))).isLessThan(whole / 20);
        assertThat(Files.size(folder.resolve("model.zip.4.delta"))).isLessThan(whole / 20);

        try (TableModel resumed = TableModel.create(ofVisits, TABLES);
                OnlineTrainer trainer = open(resumed, 1000, step -> {});
                TableModel straight = TableModel.create(ofVisits, TABLES)) {
            assertThat(trainer.checkpoint().orElseThrow().withBases())
                    .extracting(Checkpoint::step)
                    .containsExactly(100L, 101L, 102L, 103L, 104L, 105L);
            trainer.train(visits(140));
            straight.trainer().fit(visits(140), 1);
            assertThat(resumed.predict(ASKED)).isEqualTo(straight.predict(ASKED));
            try (TableModel loaded = TableModel.load(snapshot)) {
                assertThat(loaded.predict(ASKED)).isEqualTo(straight.predict(ASKED));
            }
        }
        Checkpoint latest = Checkpoint.open(
                Checkpoints.list(folder).get(Checkpoints.list(folder).size() - 1));
        Checkpoint base = latest.withBases().get(0);
        Files.delete(base.file());
        try (Checkpoints fallen = Checkpoints.open(folder)) {
            assertThat(fallen.latest().orElseThrow().step()).isEqualTo(base.step() - 1);
        }
    }

    @Test
    void tablesThatForgetRows_andSavesInTheBackground_resumeBitForBit() {
        DataLoader clicks = Shop.clicks(0, 30_000).build();
        Features features = clicks.fit(
                FeaturePlan.predicting("clicked").with("user", Encoding.ids()).with("itemId", Encoding.ids()));
        try (TableModel model = TableModel.create(features, Shop.CRAMPED.expireAfter(40));
                OnlineTrainer trainer = Shop.trainer(model)
                        .deltas()
                        .checkpointEvery(Duration.ofMillis(1))
                        .open(folder)) {
            long end = trainer.train(clicks).steps();
            List<Shop.Click> asked =
                    LongStream.range(0, 500).mapToObj(Shop.Click::of).toList();
            List<Path> all = Checkpoints.list(folder);
            for (Path file : all.subList(all.size() - 6, all.size())) {
                try (TableModel again = TableModel.create(features, Shop.CRAMPED.expireAfter(40))) {
                    again.trainer().replay(clicks, Checkpoint.open(file), end);
                    assertThat(again.predict(asked)).isEqualTo(model.predict(asked));
                }
            }
        }
    }

    @Test
    void training_goesOnWhileACheckpointIsWritten_whichHasTheModelOfItsOwnStep() {
        CompletableFuture<Long> wentOn = new CompletableFuture<>();
        AtomicLong blockedAt = new AtomicLong(Long.MAX_VALUE - 9);
        AtomicLong steps = new AtomicLong();
        Gate slow = candidate -> {
            if (blockedAt.compareAndSet(Long.MAX_VALUE - 9, steps.get())) {
                wentOn.join();
            }
            return Optional.empty();
        };
        AtomicReference<OnlineTrainer> own = new AtomicReference<>();
        Features features = Sales.features();
        DataLoader rows = Sales.rows(0, 10_000_000, Sales::row);
        try (TableModel model = TableModel.create(features);
                OnlineTrainer trainer = model.trainer()
                        .snapshotWithCheckpoints()
                        .gate(slow)
                        .checkpointEvery(Duration.ofMillis(20))
                        .retention(new Checkpoints.Retention(1000, 1 << 24))
                        .onStep(progress -> {
                            if (steps.incrementAndGet() > blockedAt.get() + 5 && wentOn.complete(progress.steps())) {
                                own.get().stop();
                            }
                        })
                        .open(folder);
                TableModel again = TableModel.create(features)) {
            own.set(trainer);
            long end = trainer.train(rows).steps();
            List<Path> all = Checkpoints.list(folder);
            again.trainer().replay(rows, Checkpoint.open(all.get(all.size() - 2)), end);
            assertThat(Models.weights(again.model())).isEqualTo(Models.weights(model.model()));
        }
    }

    @Property(tries = 100, seed = "1")
    void retention_keepsTheLatestTheFirstOfEachHourAndEveryBase(@ForAll long seed) {
        Random random = new Random(seed);
        Checkpoints.Retention retention =
                new Checkpoints.Retention(2, 1 << 16).hourly(random.nextInt(5)).daily(random.nextInt(3));
        List<CheckpointFiles.Stamp> all = new ArrayList<>();
        List<CheckpointFiles.Stamp> left = new ArrayList<>();
        Instant time = Instant.parse("2026-01-01T00:00:00Z");
        for (long step = 1; step < 200; step++) {
            time = time.plusSeconds(random.nextInt(2400));
            all.add(new CheckpointFiles.Stamp(step, time, step == 1 || random.nextInt(4) == 0 ? -1 : step - 1));
            left.add(all.get(all.size() - 1));
            Set<Long> kept = CheckpointFiles.kept(left, retention);
            left.removeIf(stamp -> !kept.contains(stamp.step()));
            assertThat(left).hasSizeLessThan(150).allMatch(stamp -> stamp.base() < 0 || kept.contains(stamp.base()));
        }
        TreeMap<Long, CheckpointFiles.Stamp> firsts = new TreeMap<>();
        all.forEach(stamp -> firsts.putIfAbsent(stamp.time().getEpochSecond() / 3600, stamp));
        assertThat(left)
                .containsAll(Stream.concat(
                                all.stream().skip(197),
                                firsts.descendingMap().values().stream().limit(retention.hourly()))
                        .toList());
    }
}
