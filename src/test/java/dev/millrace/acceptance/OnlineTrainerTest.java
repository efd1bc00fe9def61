package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import ai.djl.Device;
import ai.djl.Model;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Activation;
import ai.djl.nn.Block;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import ai.djl.nn.norm.BatchNorm;
import ai.djl.training.ParameterStore;
import ai.djl.training.loss.Loss;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.Tracker;
import ai.djl.translate.NoopTranslator;
import dev.millrace.acceptance.Topics.Event;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.gpu.TrainingProgress;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.Checkpoint;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.Journal;
import dev.millrace.loaders.Loaders;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.assertj.core.data.Offset;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OnlineTrainerTest {
    private static final DataLoader POINTS = DataLoader.from(Dataset.byRow(200, Models.Point::of))
            .shuffle(1)
            .batchSize(10)
            .build();
    private static final DataLoader IDS = DataLoader.from(Dataset.byRow(100, Event::new))
            .shuffle(1)
            .batchSize(10)
            .build();

    @TempDir
    Path folder;

    static Model torchScript() {
        Model model = Model.newInstance("module");
        try {
            model.load(
                    Path.of(OnlineTrainerTest.class.getResource("module.pt").toURI()),
                    null,
                    Map.of("trainParam", "true"));
        } catch (Exception e) {
            throw new AssertionError(e);
        }
        return model;
    }

    /** Returns the weights, followed by a prediction, which also depends on a module's buffers. */
    private List<float[]> train(Supplier<Model> models, String name, long stopAt) {
        AtomicReference<OnlineTrainer> running = new AtomicReference<>();
        try (Model model = models.get();
                OnlineTrainer trainer = Models.classifying(model)
                        .onStep(progress -> {
                            if (progress.steps() == stopAt) {
                                running.get().stop();
                            }
                        })
                        .open(folder.resolve(name))) {
            running.set(trainer);
            trainer.train(POINTS, 2);
            return List.of(Models.weights(model), predict(model));
        }
    }

    private static float[] predict(Model model) {
        NDManager manager = model.getNDManager();
        return model.getBlock()
                .forward(new ParameterStore(manager, false), new NDList(manager.ones(new Shape(1, 2))), false)
                .head()
                .toFloatArray();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void stoppedAndResumed_matchesAnUnbrokenRun(boolean module) {
        Supplier<Model> models = module ? OnlineTrainerTest::torchScript : Models::network;
        List<float[]> unbroken = train(models, "unbroken", -1);

        List<float[]> early = train(models, "broken", 7);
        train(models, "broken", 20);
        List<float[]> resumed = train(models, "broken", -1);

        assertThat(resumed).containsExactlyElementsOf(unbroken);
        assertThat(resumed.get(0)).isNotEqualTo(early.get(0));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aPredictorFromBeforeOpening_getsTheRestoredWeights(boolean module) throws Exception {
        Supplier<Model> architecture = module ? OnlineTrainerTest::torchScript : Models::network;
        float[] trained = train(architecture, "trained", -1).get(1);
        try (Model model = architecture.get();
                var predictor = model.newPredictor(new NoopTranslator())) {
            Models.classifying(model).fit(POINTS, 1);
            NDList ones = new NDList(model.getNDManager().ones(new Shape(1, 2)));
            assertThat(predictor.predict(ones).head().toFloatArray()).isNotEqualTo(trained);

            Models.classifying(model).open(folder.resolve("trained")).close();

            assertThat(predictor.predict(ones).head().toFloatArray()).isEqualTo(trained);
        }
    }

    @Test
    void aModule_isScoredInInferenceModeAndTrainedInTrainingMode_alsoAfterARestart() {
        var frozenInEffect =
                Optimizer.sgd().setLearningRateTracker(Tracker.fixed(0)).build();
        List<float[]> predictions = new ArrayList<>();
        for (int epochs = 1; epochs <= 2; epochs++) {
            try (Model model = torchScript();
                    OnlineTrainer trainer = OnlineTrainer.of(
                                    model, Models.config(Loss.softmaxCrossEntropyLoss(), frozenInEffect))
                            .inputs("x")
                            .labels("label")
                            .open(folder)) {
                predictions.add(predict(model));
                trainer.train(
                        DataLoader.from(Dataset.byRow(10, Models.Point::of)).build(), epochs);
                predictions.add(predict(model));
            }
        }

        // With no change of weights, only batch norm's statistics can move a prediction, and only in training mode.
        assertThat(predictions.get(1)).isNotEqualTo(predictions.get(0)).isEqualTo(predictions.get(2));
        assertThat(predictions.get(3)).isNotEqualTo(predictions.get(2));
    }

    @Test
    void accumulatedBatches_countOnlyAfterTheirStep() {
        DataLoader failing = DataLoader.from(Dataset.byRow(100, id -> new Event(id + 0 / (id - 75))))
                .batchSize(10)
                .build();
        try (Model model = Models.of(new Models.Counter());
                OnlineTrainer trainer =
                        Models.counting(model).accumulate(3).checkpointEvery(1).open(folder)) {
            assertThatThrownBy(() -> trainer.train(failing)).hasCauseInstanceOf(ArithmeticException.class);
            assertThat(trainer.checkpoint().orElseThrow().state().steps()).isEqualTo(6);
        }
        try (Model model = Models.of(new Models.Counter());
                OnlineTrainer trainer = Models.counting(model).accumulate(3).open(folder)) {
            assertThat(trainer.train(DataLoader.from(Dataset.byRow(100, Event::new))
                                    .batchSize(10)
                                    .build())
                            .steps())
                    .isEqualTo(4);
            // Each batch's loss is weighted by its share of the step's rows.
            assertThat(Arrays.copyOf(Models.weights(model), 90)).containsOnly(1f / 3);
            assertThat(Arrays.copyOfRange(Models.weights(model), 90, 100)).containsOnly(1f);
        }
    }

    @Test
    void eachBatch_isScoredBeforeItIsLearned() {
        try (Model model = Models.of(new Models.Counter());
                OnlineTrainer trainer = Models.counting(model).metricWindow(10).open(folder)) {
            TrainingProgress end = trainer.train(IDS, 3);

            // A batch's ten weights are 0 in the first epoch, 1 in the second and 2 in the third.
            assertThat(end.running()).containsEntry("loss", -10.0);
            assertThat(end.recent()).containsEntry("loss", -20.0);
        }
    }

    @Test
    void aLossThatIsNotFinite_namesTheStepWhoseRowsTheJournalReturns() {
        DataLoader loader = DataLoader.from(Dataset.byRow(
                        200, id -> id == 83 ? new Models.Point(new float[] {Float.NaN, 0}, 0) : Models.Point.of(id)))
                .batchSize(10)
                .build();
        try (Model model = Models.network();
                OnlineTrainer trainer = Models.classifying(model).open(folder)) {
            assertThatThrownBy(() -> trainer.train(loader)).hasMessageContaining("The loss is NaN at step 9");
        }

        assertThat(Checkpoints.featuresIn(folder)).isEmpty(); // And the journal is left whole.
        List<Batch> culprits = Journal.in(folder).batches(loader, 9);

        assertThat(culprits.get(0).origins().offsets())
                .isEqualTo(LongStream.range(80, 90).toArray());
        assertThat(culprits.get(0).column("x").toFloatArray()[6]).isNaN();
    }

    @Test
    void whatWasLearned_isSavedOnTimeWhileTheTopicIsQuiet() {
        String topic = Topics.create(1, 20);
        var loader = DataLoader.from(Topics.source(topic).json(Event.class))
                .batchSize(10)
                .build();
        try (Model model = Models.of(new Models.Counter());
                OnlineTrainer trainer = Models.counting(model)
                        .checkpointEvery(Duration.ofMillis(50))
                        .open(folder)) {
            var training = CompletableFuture.supplyAsync(() -> trainer.train(loader));
            await().atMost(Duration.ofSeconds(30))
                    .until(() -> Topics.committed(topic).equals(Map.of(0, 20L)));
            trainer.stop();
            assertThat(training.join().rows()).isEqualTo(20);
        }
    }

    @Test
    void severalRanks_areRefusedUnlessIndependent() {
        DataLoader half = Loaders.forRank(IDS, new Topology(0, 2), Stage.TRAIN);
        try (Model model = Models.of(new Models.Counter())) {
            try (OnlineTrainer trainer = Models.counting(model).open(folder)) {
                assertThatThrownBy(() -> trainer.train(half))
                        .hasMessageContainingAll("no gradients", "independentRanks()");
            }
            try (OnlineTrainer trainer =
                    Models.counting(model).independentRanks().open(folder)) {
                assertThat(trainer.train(half).rows()).isEqualTo(50);
            }
        }
    }

    @Test
    void anotherModelsCheckpoint_isRefused() {
        train(Models::network, "run", 3);
        try (Model other = Models.of(new Models.Counter())) {
            assertThatThrownBy(() -> Models.counting(other).open(folder.resolve("run")))
                    .hasMessageContaining("another model");
        }
    }

    private static Model layers(int hidden, Block between) {
        return Models.of(new SequentialBlock()
                .add(Linear.builder().setUnits(hidden).build())
                .add(between)
                .add(Linear.builder().setUnits(2).build()));
    }

    @Test
    void aCheckpointOfOtherLayerSizes_isRefused() {
        train(() -> layers(8, Activation.reluBlock()), "run", 3);

        assertThatThrownBy(() -> train(() -> layers(64, Activation.reluBlock()), "run", -1))
                .hasMessageContainingAll("another model", "(8, 2)", "(64, 2)");
    }

    @Test
    void aRestart_takesAFirstStepWhoseGradientsSumToZero() {
        Supplier<Model> linear = () -> Models.of(Linear.builder().setUnits(2).build());
        for (int step = 1; step <= 12; step++) {
            train(linear, "broken", step);
        }

        assertThat(train(linear, "broken", -1)).containsExactlyElementsOf(train(linear, "unbroken", -1));
    }

    @Test
    void aGradientThatIsNotFinite_stopsBeforeItReachesTheWeights() {
        DataLoader loader = DataLoader.from(Dataset.byRow(
                        200,
                        id -> id == 83
                                ? new Models.Point(new float[] {Float.POSITIVE_INFINITY, 0}, 0)
                                : Models.Point.of(id)))
                .batchSize(10)
                .build();
        try (Model model = layers(8, Activation.tanhBlock());
                OnlineTrainer trainer =
                        Models.classifying(model).checkpointEvery(1).open(folder)) {
            assertThatThrownBy(() -> trainer.train(loader))
                    .hasMessageContaining("A gradient or running statistic is not finite at step 9");
            assertThat(trainer.checkpoint().orElseThrow().step()).isEqualTo(8);
            assertThat(Models.weights(model)).doesNotContain(Float.NaN);
        }
    }

    @Test
    void anOutlierThatRuinsBatchNorm_isNotSaved() {
        DataLoader loader = DataLoader.from(Dataset.byRow(
                        200, id -> id == 83 ? new Models.Point(new float[] {-1e25f, 0}, 0) : Models.Point.of(id)))
                .batchSize(10)
                .build();
        try (Model model = layers(4, BatchNorm.builder().build());
                OnlineTrainer trainer = Models.classifying(model).open(folder)) {
            // A GPU's kernel overflows sooner, so there the loss shows it.
            assertThatThrownBy(() -> trainer.train(loader))
                    .hasMessageFindingMatch(
                            model.getNDManager().getDevice().isGpu()
                                    ? "(not finite|NaN) at step 9"
                                    : "not finite at step 9");
            assertThat(trainer.checkpoint().orElseThrow().step()).isZero();
        }
    }

    @Test
    void batchNormBehindAModule_namesTheSettingForBatchesOfOneRow() {
        try (Model model = torchScript()) {
            model.setBlock(new SequentialBlock()
                    .add(model.getBlock())
                    .add(BatchNorm.builder().build()));
            DataLoader eleven = DataLoader.from(Dataset.byRow(11, Models.Point::of))
                    .batchSize(10)
                    .build();

            assertThatThrownBy(() -> Models.classifying(model).fit(eleven, 1)).hasMessageContaining("lastBatch(DROP)");
        }
    }

    @Test
    void aModulesHeadOfAnotherSize_isRefused() {
        IntFunction<Model> withHead = units -> {
            Model model = torchScript();
            model.setBlock(new SequentialBlock()
                    .add(model.getBlock())
                    .add(Linear.builder().setUnits(units).build()));
            return model;
        };
        train(() -> withHead.apply(2), "run", 3);

        assertThatThrownBy(() -> train(() -> withHead.apply(5), "run", -1)).hasMessageContaining("another model");
    }

    @Test
    void weightsThatOverflow_areNotSaved() {
        var config = Models.config(
                Loss.softmaxCrossEntropyLoss(),
                Optimizer.sgd()
                        .setLearningRateTracker(Tracker.fixed(Float.MAX_VALUE))
                        .optWeightDecays(1e6f)
                        .build());
        try (Model model = Models.network();
                OnlineTrainer trainer = OnlineTrainer.of(model, config)
                        .inputs("x")
                        .labels("label")
                        .checkpointEvery(1)
                        .open(folder)) {
            assertThatThrownBy(() -> trainer.train(POINTS)).hasMessageContaining("A weight is not finite after step 1");
            assertThat(trainer.checkpoint().orElseThrow().step()).isZero();
        }
    }

    @Test
    void batchNorm_learnsFromABatchOfOneRow() {
        List<float[]> weights = new ArrayList<>();
        try (Model model = layers(4, BatchNorm.builder().build())) {
            Models.classifying(model)
                    .onStep(progress -> weights.add(Models.weights(model)))
                    .fit(
                            DataLoader.from(Dataset.byRow(11, Models.Point::of))
                                    .batchSize(10)
                                    .build(),
                            1);
        }

        assertThat(Arrays.copyOf(weights.get(1), 8))
                .as("the first layer")
                .isNotEqualTo(Arrays.copyOf(weights.get(0), 8));
        assertThat(weights.get(1)).doesNotContain(Float.NaN);
    }

    @Test
    void twoTrainersInOneProcess_learnWhatEachWouldAlone() {
        var other = CompletableFuture.supplyAsync(() -> train(Models::network, "other", -1));
        List<float[]> beside = train(Models::network, "beside", -1);

        assertThat(other.join())
                .containsExactlyElementsOf(beside)
                .containsExactlyElementsOf(train(Models::network, "alone", -1));
    }

    @Test
    void afterSeveralEpochsOverATopic_whatItGainsIsStillTrained() {
        String topic = Topics.create(1, 20);
        DataLoader backlog = Models.events(Topics.BROKER.bootstrap(), topic).build();
        try (Model model = Models.of(new Models.Counter());
                OnlineTrainer trainer = Models.counting(model).open(folder)) {
            trainer.train(backlog, 3);
        }
        Topics.append(topic, 20, 30);

        try (Model model = Models.of(new Models.Counter());
                OnlineTrainer trainer = Models.counting(model).open(folder)) {
            // New rows weigh 0 when they are scored, and those of the later epochs do not.
            assertThat(trainer.train(backlog).firstPass().get("loss").doubleValue())
                    .isCloseTo(0, within(0.0));
            assertThat(Arrays.copyOf(Models.weights(model), 20)).containsOnly(3f);
            assertThat(Arrays.copyOfRange(Models.weights(model), 20, 30)).containsOnly(1f);
        }
    }

    @Test
    void recordsDroppedAfterTheLastStep_areSavedAndCommittedToo() {
        String topic = Topics.create(1, 20);
        var loader = DataLoader.from(Topics.source(topic).json(Event.class))
                .filter(event -> event.id() < 20)
                .batchSize(10)
                .build();
        try (Model model = Models.of(new Models.Counter());
                OnlineTrainer trainer = Models.counting(model)
                        .checkpointEvery(Duration.ofMillis(50))
                        .open(folder)) {
            var training = CompletableFuture.supplyAsync(() -> trainer.train(loader));
            await().atMost(Duration.ofSeconds(30))
                    .until(() -> Topics.committed(topic).equals(Map.of(0, 20L)));
            Topics.append(topic, 20, 50);
            await().atMost(Duration.ofSeconds(30))
                    .until(() -> Topics.committed(topic).equals(Map.of(0, 50L)));
            trainer.stop();
            assertThat(training.join().rows()).isEqualTo(20);
        }
    }

    @Test
    void theManualsExample_trains() {
        try (Model model = Models.network()) {
            var config = Models.config(
                    Loss.softmaxCrossEntropyLoss(), Optimizer.adam().build());
            var loader = POINTS;

            try (var trainer =
                    OnlineTrainer.of(model, config).inputs("x").labels("label").open(folder)) {
                trainer.train(loader);
            }

            assertThat(Checkpoints.list(folder))
                    .map(file -> Checkpoint.open(file).step())
                    .containsExactly(0L, 20L);
        }
    }

    @Test
    void format1_opensAndReplays() throws Exception {
        Path stored = Path.of(getClass().getResource("checkpoints-1").toURI());

        try (Model saved = Models.network();
                Model replayed = Models.network(Device.cpu())) {
            List<Checkpoint> both =
                    Checkpoints.list(stored).stream().map(Checkpoint::open).toList();
            assertThat(Models.classifying(saved).replay(POINTS, both.get(1), 3).rows())
                    .isEqualTo(30);
            assertThat(Models.classifying(replayed)
                            .replay(POINTS, both.get(0), 3)
                            .rows())
                    .isEqualTo(30);
            // Not bit for bit, since the sample may be from another kind of CPU. A GPU would draw other dropout masks.
            assertThat(Models.weights(replayed)).containsExactly(Models.weights(saved), Offset.offset(1e-3f));
        }
    }
}
