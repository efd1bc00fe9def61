package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import ai.djl.Device;
import ai.djl.Model;
import ai.djl.ndarray.NDArray;
import ai.djl.nn.Parameter;
import ai.djl.nn.core.Linear;
import ai.djl.training.initializer.Initializer;
import ai.djl.training.loss.Loss;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.Tracker;
import dev.millrace.acceptance.Topics.Event;
import dev.millrace.features.FeaturePlan;
import dev.millrace.features.Features;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.gpu.TableModel;
import dev.millrace.loaders.Checkpoint;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.Journal;
import dev.millrace.loaders.LoaderState;
import dev.millrace.loaders.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.assertj.core.data.Offset;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Checkpoints, snapshots and their folder: large, damaged, copied and mixed up. */
class SavingTest {
    private static final DataLoader IDS = DataLoader.from(Dataset.byRow(40, Event::new))
            .shuffle(1)
            .batchSize(10)
            .build();
    private static final DataLoader ROWS = OutliersTest.turning(0, 320, "");
    private static final Features FEATURES = ROWS.fit(FeaturePlan.predicting("y"));

    @TempDir
    Path folder;

    /** Arguments: large or lock, and the folder. */
    public static void main(String[] args) {
        if (args[0].equals("lock")) {
            System.out.print(
                    catchThrowable(() -> Checkpoints.open(Path.of(args[1])).close()));
            return;
        }
        float[][] ones = new float[1][10_000];
        Arrays.fill(ones[0], 1);
        DataLoader loader =
                DataLoader.from(Dataset.ofColumns(Map.of("x", ones))).build();
        for (int epochs = 1; epochs <= 2; epochs++) {
            var config = Models.config(
                            Loss.l2Loss(),
                            Optimizer.sgd()
                                    .setLearningRateTracker(Tracker.fixed(0.5f))
                                    .optMomentum(0.5f)
                                    .build())
                    .optInitializer(Initializer.ZEROS, Parameter.Type.WEIGHT);
            try (Model model = Models.of(
                            Linear.builder().setUnits(10_000).optBias(false).build());
                    OnlineTrainer trainer = OnlineTrainer.of(model, config)
                            .inputs("x")
                            .labels("x")
                            .retention(new Checkpoints.Retention(2, 1 << 16))
                            .open(Path.of(args[1]))) {
                trainer.train(loader, epochs);
                NDArray weights = model.getBlock().getParameters().valueAt(0).getArray();
                System.out.print(Math.round(weights.min().getFloat() * 1e6) + "-"
                        + Math.round(weights.max().getFloat() * 1e6) + " ");
            }
        }
    }

    @Test
    void oneArrayOf400Megabytes_andItsMomentum_areSavedAndLoadedInASmallHeap() throws Exception {
        Launcher.Result result =
                Launcher.run(Launcher.java("-Xmx256m", getClass().getName(), "large", folder));

        // Half the way to 100 millionths; then a quarter more, and half the first step again.
        assertThat(result.out()).as(result.err()).isEqualTo("50-50 100-100 ");
    }

    @Test
    void anErrorInATimedCheckpoint_endsTrainingWithItsCause() {
        Models.Counter counter = new Models.Counter();
        AtomicInteger saves = new AtomicInteger();
        counter.whileSaving = () -> {
            if (saves.incrementAndGet() == 2) {
                throw new OutOfMemoryError("while saving");
            }
        };
        DataLoader endless = DataLoader.from(Topics.source(Topics.create(1, 10)).json(Event.class))
                .batchSize(10)
                .build();
        try (Model model = Models.of(counter);
                OnlineTrainer trainer = Models.counting(model)
                        .checkpointEvery(Duration.ofMillis(20))
                        .open(folder)) {
            assertThatThrownBy(() -> trainer.train(endless))
                    .isInstanceOf(OutOfMemoryError.class)
                    .hasMessage("while saving");
        }
    }

    /** A GPU's kernel passes the overflow on to the weights at once. */
    @Test
    void anOptimizerThatOverflows_isNotSaved() {
        var config = Models.config(
                Loss.softmaxCrossEntropyLoss(),
                Optimizer.adam().setRescaleGrad(1e30f).build());
        try (Model model = Models.network();
                OnlineTrainer trainer = OnlineTrainer.of(model, config)
                        .inputs("x")
                        .labels("label")
                        .open(folder)) {
            assertThatThrownBy(() -> trainer.train(
                            DataLoader.from(Dataset.byRow(10, Models.Point::of)).build()))
                    .hasMessageContaining(
                            (model.getNDManager().getDevice().isGpu() ? "A weight" : "The optimizer's state")
                                    + " is not finite after step 1");
            assertThat(trainer.checkpoint().orElseThrow().step()).isZero();
        }
    }

    @Test
    void copyingTheFolder_keepsItsLock_andLeavesTheCopyFree() throws Exception {
        Path own = folder.resolve("own");
        Path copy = Files.createDirectory(folder.resolve("copy"));
        try (Checkpoints checkpoints = Checkpoints.open(own);
                Stream<Path> files = Files.list(own)) {
            for (Path file : files.toList()) {
                Files.copy(file, copy.resolve(file.getFileName()));
            }

            assertThat(Launcher.run(Launcher.java(getClass().getName(), "lock", own))
                            .out())
                    .contains("Another trainer is using");
            assertThat(Launcher.run(Launcher.java(getClass().getName(), "lock", copy))
                            .out())
                    .isEqualTo("null");
        }
        assertThat(Launcher.run(Launcher.java(getClass().getName(), "lock", own))
                        .out())
                .isEqualTo("null");
    }

    @Test
    void aTrainerWhoseFolderWasTakenOver_savesNoMore() throws IOException {
        try (Checkpoints checkpoints = Checkpoints.open(folder);
                Run run = checkpoints.resume(IDS)) {
            Files.writeString(folder.resolve("lock"), "a process on another machine");

            assertThatThrownBy(() -> checkpoints.save(Map.of())).hasMessageContaining("has taken over");
        }
    }

    @Test
    void noFlippedBit_givesAnotherState() throws IOException {
        Path file = folder.resolve("state.json");
        LoaderState state;
        try (Run run = IDS.open()) {
            state = run.iterator().next().stateAfter();
        }
        state.save(file);
        byte[] good = Files.readAllBytes(file);

        for (int bit = 0; bit < 8 * good.length; bit++) {
            byte[] bytes = good.clone();
            bytes[bit / 8] ^= (byte) (1 << (bit % 8));
            Files.write(file, bytes);
            Throwable refusal =
                    catchThrowable(() -> assertThat(LoaderState.load(file)).isEqualTo(state));
            assertThat(refusal == null || refusal.getMessage().contains("is damaged"))
                    .as("bit %d: %s", bit, refusal)
                    .isTrue();
        }
        assertThat(LoaderState.fromJson(Launcher.parse(state.toJson()).toPrettyString()))
                .isEqualTo(state);
    }

    @Test
    void everyDamagedByteOfAJournal_isNamed_andNothingIsCut() throws IOException {
        try (Checkpoints checkpoints = Checkpoints.open(folder);
                Run run = checkpoints.resume(IDS)) {
            run.forEach(batch -> checkpoints.step(List.of(batch)));
            checkpoints.save(Map.of());
        }
        Path journal = folder.resolve("journal-000000000001.log");
        byte[] good = Files.readAllBytes(journal);

        for (int at = 0; at < good.length; at++) {
            byte[] bytes = good.clone();
            bytes[at] ^= 4;
            Files.write(journal, bytes);

            assertThat(Logs.during(() -> Checkpoints.open(folder).close()))
                    .contains(journal + " is damaged", "to 4 cannot be replayed");
            assertThat(journal).hasBinaryContent(bytes);
            assertThatThrownBy(() -> Journal.in(folder).batches(IDS, 4)).hasMessageContaining(journal + " is damaged");
        }
    }

    private double trainAndServe(TableModel model, String name, long epochs) {
        try (model;
                OnlineTrainer trainer = model.trainer()
                        .checkpointEvery(10)
                        .snapshotTo(snapshot())
                        .open(folder.resolve(name))) {
            trainer.train(ROWS, epochs);
        }
        return served();
    }

    private Path snapshot() {
        return folder.resolve("model.zip");
    }

    private double served() {
        try (TableModel model = TableModel.load(snapshot())) {
            return (Double) model.predict(List.of(Map.of("x", 1))).get(0).value();
        }
    }

    @Test
    void aNewFolder_mayReplaceASnapshotOnlyIfItStartsFromIt() {
        double trained = trainAndServe(TableModel.create(FEATURES), "first", 1);

        assertThatThrownBy(() -> trainAndServe(TableModel.create(FEATURES), "second", 1))
                .hasMessageContaining(snapshot() + " holds another model");
        assertThat(served()).isEqualTo(trained);
        assertThat(trainAndServe(TableModel.load(snapshot()), "second", 1)).isNotEqualTo(trained);
    }

    @Test
    void goingBackToAnOlderCheckpoint_replacesTheSnapshotOnOpening_andRemovesLitter() throws IOException {
        double older = trainAndServe(TableModel.create(FEATURES), "run", 1);
        assertThat(trainAndServe(TableModel.create(FEATURES), "run", 2)).isNotEqualTo(older);
        Files.delete(Checkpoints.list(folder.resolve("run")).get(2));
        List<Path> litter = List.of(
                Files.createFile(folder.resolve(".model.zip." + UUID.randomUUID())),
                Files.createFile(folder.resolve("run/.start.json." + UUID.randomUUID())),
                Files.createFile(folder.resolve("run/checkpoint.tmp")));

        try (TableModel model = TableModel.create(FEATURES);
                OnlineTrainer trainer = model.trainer().snapshotTo(snapshot()).open(folder.resolve("run"))) {
            assertThat(served()).isEqualTo(older);
            assertThat(litter).noneMatch(Files::exists);
        }
    }

    @Test
    void refittedFeaturesOfEqualWidth_areRefusedWithTheOldModel() {
        trainAndServe(TableModel.create(FEATURES), "run", 1);
        Features refitted = OutliersTest.turning(0, 50, "").fit(FeaturePlan.predicting("y"));
        Checkpoint first =
                Checkpoint.open(Checkpoints.list(folder.resolve("run")).get(0));

        assertThat(refitted.width()).isEqualTo(FEATURES.width());
        try (TableModel fresh = TableModel.create(refitted);
                TableModel old = TableModel.load(snapshot())) {
            Stream.<Runnable>of(
                            () -> fresh.trainer().open(folder.resolve("run")),
                            () -> fresh.trainer().replay(ROWS, first, 1),
                            () -> TableModel.of(refitted, old.model()),
                            () -> old.trainer().features(refitted).fit(ROWS, 1))
                    .forEach(use -> assertThatThrownBy(use::run).hasMessageContaining("other features"));
        }
    }

    /** The sample's journal has a row that was rejected from its batch. It was trained on a CPU, and a GPU draws other dropout masks. */
    @Test
    void format2_opensAndReplays() throws Exception {
        Path stored = Path.of(getClass().getResource("checkpoints-2").toURI());
        List<Checkpoint> both =
                Checkpoints.list(stored).stream().map(Checkpoint::open).toList();
        DataLoader loader = DataLoader.from(
                        Dataset.byRow(30, id -> id == 13 ? new Models.Point(new float[2], 7) : Models.Point.of(id)))
                .batchSize(10)
                .build();

        try (Model saved = Models.network();
                Model replayed = Models.network(Device.cpu());
                TableModel served = TableModel.load(Path.of(
                        getClass().getResource("snapshot-features-2.zip").toURI()))) {
            assertThat(Models.classifying(saved).replay(loader, both.get(1), 3).firstPass())
                    .containsKeys("loss", "Accuracy");
            assertThat(Models.classifying(replayed)
                            .replay(loader, both.get(0), 3)
                            .rows())
                    .isEqualTo(29);
            assertThat(Models.weights(replayed)).containsExactly(Models.weights(saved), Offset.offset(1e-3f));
            assertThat(served.features()
                            .encodeRequests(List.of(Map.of("x", 1e6)))
                            .get("features")
                            .toFloatArray())
                    .containsExactly(10);
        }
    }
}
