package dev.millrace.gpu;

import static dev.millrace.gpu.Line.config;
import static dev.millrace.gpu.Line.points;
import static dev.millrace.gpu.Line.sgd;
import static dev.millrace.gpu.Line.trainer;
import static dev.millrace.gpu.Line.weight;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import ai.djl.Model;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Block;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import ai.djl.nn.norm.BatchNorm;
import ai.djl.training.Trainer;
import ai.djl.training.listener.EarlyStoppingListener;
import ai.djl.training.listener.TrainingListener;
import ai.djl.training.listener.TrainingListenerAdapter;
import ai.djl.training.loss.Loss;
import ai.djl.training.loss.SimpleCompositeLoss;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.Tracker;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import java.lang.reflect.Field;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Whatever a DJL training config can say, the trainer does. */
class DjlSettingsTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({"1000, 1, 1", "-1000, 1, -1", "-1000, 0.5, -1", "-0.25, 1, -0.25"})
    void clipping_boundsGradientsOfEitherSign(float target, float rescale, float expected) {
        try (Model model = Line.withWeight(0)) {
            trainer(model, sgd(1).setRescaleGrad(rescale).optClipGrad(1).build())
                    .fit(points(1, 1, target), 1);

            assertThat(weight(model)).isEqualTo(expected);
        }
    }

    private static Optimizer optimizer(String name) {
        Tracker rate = Tracker.fixed(0.1f);
        return switch (name) {
            case "nag" ->
                Optimizer.nag()
                        .setLearningRateTracker(rate)
                        .setMomentum(0.9f)
                        .optWeightDecays(0.01f)
                        .build();
            case "adagrad" ->
                Optimizer.adagrad()
                        .optLearningRateTracker(rate)
                        .optWeightDecays(0.01f)
                        .build();
            case "adadelta" ->
                Optimizer.adadelta().optEpsilon(1e-3f).optWeightDecays(0.01f).build();
            default ->
                Optimizer.rmsprop()
                        .optLearningRateTracker(rate)
                        .optCentered(name.equals("centered"))
                        .optWeightDecays(0.01f)
                        .build();
        };
    }

    /** The weights are those of PyTorch's optimizers after the same ten steps. */
    @ParameterizedTest
    @CsvSource({
        "nag, 6.3072009",
        "adagrad, 1.4893563",
        "rmsprop, 2.5843008",
        "centered, 6.9361157",
        "adadelta, 1.9787128"
    })
    void eachOptimizer_agreesWithPyTorch_alsoAcrossARestart(String name, float expected) {
        for (int epochs = 1; epochs <= 2; epochs++) {
            try (Model model = Line.withWeight(1);
                    OnlineTrainer trainer = trainer(model, optimizer(name)).open(folder)) {
                trainer.train(points(5, 1, 5), epochs);
                if (epochs == 2) {
                    assertThat(weight(model)).isCloseTo(expected, within(1e-4f));
                }
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"adam", "nag", "adagrad", "centered", "adadelta"})
    void aCheckpoint_holdsNoNameOfDjlsFields(String name) throws Exception {
        Optimizer optimizer = name.equals("adam") ? Optimizer.adam().build() : optimizer(name);
        try (Model model = Line.withWeight(1);
                OnlineTrainer trainer = trainer(model, optimizer).open(folder)) {
            trainer.train(points(5, 1, 5), 1);
        }
        StringBuilder saved = new StringBuilder();
        try (Checkpoints checkpoints = Checkpoints.open(folder)) {
            checkpoints
                    .latest()
                    .orElseThrow()
                    .read("optimizer", in -> saved.append(new String(in.readAllBytes(), StandardCharsets.ISO_8859_1)));
        }

        assertThat(saved)
                .contains(optimizer.getClass().getSimpleName())
                .doesNotContain(Stream.of(optimizer.getClass(), Optimizer.class)
                        .flatMap(type -> Stream.of(type.getDeclaredFields()))
                        .filter(field -> Map.class.isAssignableFrom(field.getType()))
                        .map(Field::getName)
                        .toList());
    }

    @Test
    void aUsersOptimizer_getsEachStepsOwnGradient() {
        Optimizer plain = new Optimizer(Optimizer.sgd()) {
            @Override
            public void update(String id, NDArray weight, NDArray gradient) {
                weight.subi(gradient.mul(0.1f));
            }
        };
        try (Model model = Line.withWeight(0)) {
            trainer(model, plain).fit(points(10, 1, 1), 1);

            assertThat(weight(model)).isCloseTo((float) (1 - Math.pow(0.9, 10)), within(1e-6f));
        }
    }

    @Test
    void aFrozenLayer_ofALoadedModel_staysAsItIs() throws Exception {
        try (Model saved = Line.withWeight(1)) {
            saved.save(folder, "line");
        }
        try (Model model = Line.withWeight(0)) {
            model.load(folder, "line");
            Block first = model.getBlock();
            first.freezeParameters(true);
            assertThatThrownBy(() -> trainer(model, sgd(0.01f).build()).fit(points(1, 1, 5), 1))
                    .hasMessageContaining("Every parameter of the model is frozen");

            model.setBlock(new SequentialBlock()
                    .add(first)
                    .add(Linear.builder().setUnits(1).build()));
            TrainingProgress end =
                    trainer(model, sgd(0.1f).build()).metricWindow(1).fit(points(50, 1, 5), 1);

            assertThat(weight(model)).isEqualTo(1);
            assertThat(end.recent().get("loss")).isLessThan(1e-3);
        }
    }

    @Test
    void aWeightDecayLoss_goesOnAfterARestart() {
        for (int epochs = 1; epochs <= 2; epochs++) {
            try (Model model = Line.withWeight(1)) {
                Loss decaying = new SimpleCompositeLoss()
                        .addLoss(Loss.l2Loss())
                        .addLoss(Loss.l2WeightedDecay("decay", 0.5f, new NDList(Line.array(model))));
                try (OnlineTrainer trainer =
                        trainer(model, config(decaying, sgd(0.1f).build())).open(folder)) {
                    trainer.train(points(10, 0, 0), epochs);
                }

                assertThat(weight(model)).isCloseTo((float) Math.pow(0.9, 10 * epochs), within(1e-6f));
            }
        }
    }

    @Test
    void listeners_hearEachBatchAndEpoch() {
        List<String> heard = new ArrayList<>();
        TrainingListener listener = new TrainingListenerAdapter() {
            @Override
            public void onTrainingBatch(Trainer trainer, BatchData batch) {
                heard.add("%d of %d: %s for %s"
                        .formatted(
                                batch.getBatch().getProgress(),
                                batch.getBatch().getProgressTotal(),
                                batch.getPredictions()
                                        .values()
                                        .iterator()
                                        .next()
                                        .head()
                                        .getFloat(),
                                batch.getLabels()
                                        .values()
                                        .iterator()
                                        .next()
                                        .head()
                                        .getFloat()));
            }

            @Override
            public void onEpoch(Trainer trainer) {
                heard.add("epoch with loss " + trainer.getTrainingResult().getTrainLoss());
            }
        };
        try (Model model = Line.withWeight(0);
                OnlineTrainer trainer = trainer(
                                model,
                                config(Loss.l2Loss(), sgd(0.5f).build())
                                        .addTrainingListeners(TrainingListener.Defaults.basic())
                                        .addTrainingListeners(listener))
                        .open(folder)) {
            trainer.train(points(2, 1, 8), 2);
        }

        assertThat(heard)
                .containsExactly(
                        "0 of 2: 0.0 for 8.0",
                        "1 of 2: 4.0 for 8.0",
                        "epoch with loss 20.0",
                        "0 of 2: 6.0 for 8.0",
                        "1 of 2: 7.0 for 8.0",
                        "epoch with loss 1.25");
    }

    @Test
    void earlyStopping_savesWhatWasLearned() {
        var config = config(Loss.l2Loss(), sgd(0).build())
                .addTrainingListeners(TrainingListener.Defaults.basic())
                .addTrainingListeners(EarlyStoppingListener.builder()
                        .optMonitoredMetric("trainLoss")
                        .optEarlyStopPctImprovement(1)
                        .build());
        try (Model model = Line.withWeight(0);
                OnlineTrainer trainer = trainer(model, config).open(folder)) {
            assertThatThrownBy(() -> trainer.train(points(3, 1, 8), 50))
                    .isInstanceOf(EarlyStoppingListener.EarlyStoppedException.class);

            assertThat(trainer.checkpoint().orElseThrow().step()).isEqualTo(6);
        }
    }

    @Test
    void fitInALoop_takesTheNextEpochEachTime() {
        DataLoader shuffled = DataLoader.from(
                        Dataset.byRow(20, row -> new Line.Point(new float[] {1}, new float[] {row})))
                .shuffle(1)
                .batchSize(1)
                .build();
        List<Long> epochs = new ArrayList<>();
        try (Model looped = Line.withWeight(0);
                Model atOnce = Line.withWeight(0)) {
            for (int call = 0; call < 3; call++) {
                trainer(looped, sgd(0.5f).build())
                        .counters(batch -> Map.of("rows", epochs.add(batch.epoch()) ? 1L : 0L))
                        .fit(shuffled, 1);
            }
            trainer(atOnce, sgd(0.5f).build()).fit(shuffled, 3);

            assertThat(epochs.stream().distinct()).containsExactly(0L, 1L, 2L);
            assertThat(weight(looped)).isEqualTo(weight(atOnce));
        }
    }

    private static final class Delegating extends Optimizer {
        private final Optimizer adam = Optimizer.adam().build();

        Delegating() {
            super(Optimizer.adam());
        }

        @Override
        public void update(String id, NDArray weight, NDArray gradient) {
            adam.update(id, weight, gradient);
        }
    }

    private static final class Momentum extends Optimizer {
        private final Map<String, NDList> velocities = new HashMap<>();

        Momentum() {
            super(Optimizer.adam());
        }

        @Override
        public void update(String id, NDArray weight, NDArray gradient) {
            NDList velocity = velocities.computeIfAbsent(id, unused -> new NDList(weight.zerosLike()));
            velocity.detach();
            weight.subi(velocity.head().muli(0.9f).addi(gradient).mul(0.01f));
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aUsersOptimizer_keepsItsStateAcrossStepsAndARestart(boolean delegates) {
        Supplier<Optimizer> optimizers = delegates ? Delegating::new : Momentum::new;
        try (Model unbroken = Line.withWeight(0);
                Model restarted = Line.withWeight(0)) {
            Line.trainer(unbroken, optimizers.get()).fit(Line.points(3, 1, 5), 2);
            for (int epochs = 1; epochs <= 2; epochs++) {
                try (OnlineTrainer trainer =
                        Line.trainer(restarted, optimizers.get()).open(folder)) {
                    trainer.train(Line.points(3, 1, 5), epochs);
                }
            }

            assertThat(Line.weight(restarted)).isPositive().isEqualTo(Line.weight(unbroken));
        }
    }

    @Test
    void aModelWithBatchNorm_canBeUnfrozen() {
        try (Model model = Model.newInstance("normalised")) {
            model.setBlock(new SequentialBlock().add(BatchNorm.builder().build()));
            model.getBlock().initialize(model.getNDManager(), DataType.FLOAT32, new Shape(2, 1));
            model.getBlock().freezeParameters(false);
            var points = Dataset.byRow(4, row -> new Line.Point(new float[] {row}, new float[] {5 * row}));

            Line.trainer(model, Line.sgd(0.1f).build())
                    .fit(DataLoader.from(points).build(), 1);

            assertThat(Line.weight(model)).isGreaterThan(1);
        }
    }
}
