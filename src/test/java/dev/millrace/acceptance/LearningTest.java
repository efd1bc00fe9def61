package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.AbstractBlock;
import ai.djl.training.ParameterStore;
import ai.djl.util.PairList;
import dev.millrace.features.FeaturePlan;
import dev.millrace.features.Features;
import dev.millrace.gpu.EmbeddingOptions;
import dev.millrace.gpu.EmbeddingTable;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.gpu.ServedModel;
import dev.millrace.gpu.TableModel;
import dev.millrace.gpu.TrainingProgress;
import dev.millrace.gpu.Validation;
import dev.millrace.loaders.Checkpoint;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The default model on events: ids, metrics, weights and validation. */
class LearningTest {
    private final DataLoader training = Shop.clicks(0, 40_000).build();
    private final DataLoader heldOut = Shop.clicks(1_000_000, 8000).build();

    @TempDir
    Path folder;

    @Test
    void ids_areLearnedByDefault_andServedFromTheSnapshot() {
        Path snapshot = folder.resolve("model.zip");
        Features features = training.fit(FeaturePlan.predicting("clicked"));
        try (TableModel model = TableModel.create(features)) {
            TrainingProgress end = model.trainer().fit(training, 1);
            assertThat(end.recent().get("auc")).isGreaterThan(0.75);
            model.save(snapshot);
        }

        try (TableModel model = TableModel.load(snapshot);
                ServedModel served = ServedModel.open(snapshot)) {
            Map<String, Double> scores = model.score(heldOut);
            assertThat(scores.get("auc")).isGreaterThan(0.76);
            assertThat(scores.get("calibration")).isBetween(0.85, 1.15);
            assertThat(scores.get("baselineAccuracy")).isBetween(0.87, 0.92);
            List<Double> chances = served
                    .predictAll(List.of(
                            new Shop.Click("u2", 2, 0.5, 0),
                            new Shop.Click("new", -1, 0.5, 0),
                            new Shop.Click("u1", 3, 0.5, 0)))
                    .stream()
                    .map(prediction -> prediction.probabilities().get("1"))
                    .toList();
            assertThat(chances).isSortedAccordingTo(Comparator.reverseOrder());
        }
    }

    static final class Recommender extends AbstractBlock {
        private final EmbeddingTable users =
                addChildBlock("users", new EmbeddingTable(EmbeddingOptions.DEFAULT.width(16)));
        private final EmbeddingTable items =
                addChildBlock("items", new EmbeddingTable(EmbeddingOptions.DEFAULT.width(16)));

        @Override
        protected void initializeChildBlocks(NDManager manager, DataType type, Shape... inputs) {
            users.initialize(manager, type, inputs[0]);
            items.initialize(manager, type, inputs[1]);
        }

        @Override
        protected NDList forwardInternal(
                ParameterStore store, NDList ids, boolean training, PairList<String, Object> unused) {
            NDArray user =
                    users.forward(store, new NDList(ids.get(0)), training).head();
            NDArray item =
                    items.forward(store, new NDList(ids.get(1)), training).head();
            return new NDList(user.mul(item).sum(new int[] {1}));
        }

        @Override
        public Shape[] getOutputShapes(Shape[] inputs) {
            return new Shape[] {inputs[0]};
        }
    }

    @Test
    void aUsersOwnBlock_hasTables() {
        try (TableModel model = TableModel.of(
                training.fit(FeaturePlan.predicting("clicked").drop("price")), Models.of(new Recommender()))) {
            model.trainer().fit(training, 2);

            assertThat(model.score(heldOut).get("auc")).isGreaterThan(0.7);
        }
    }

    @Test
    void withATenthOfTheNegatives_probabilitiesStayCalibrated_andReplayIsExact() {
        Features features = training.fit(FeaturePlan.predicting("clicked")).keepingNegatives(0.1);
        try (TableModel model = TableModel.create(features);
                TableModel replayed = TableModel.create(features);
                OnlineTrainer trainer = model.trainer()
                        .validate(Validation.on(heldOut).keepingLatest())
                        .open(folder)) {
            TrainingProgress end = trainer.train(training);
            replayed.trainer()
                    .replay(training, Checkpoint.open(Checkpoints.list(folder).get(0)), end.steps());

            assertThat(end.rows()).isBetween(7000L, 8500L);
            assertThat(end.running().get("baselineAccuracy")).isBetween(0.87, 0.92);
            assertThat(model.score(heldOut).get("calibration"))
                    .isBetween(0.8, 1.2)
                    .isCloseTo(end.validation().orElseThrow().metrics().get("calibration"), within(1e-9));
            assertThat(replayed.score(heldOut)).isEqualTo(model.score(heldOut));
        }
    }

    @Test
    void validation_stopsEarly_andEndsWithTheBestWeights() {
        DataLoader few = Shop.clicks(0, 3000).build();
        try (TableModel model = TableModel.create(few.fit(FeaturePlan.predicting("clicked")))) {
            Validation validation = Validation.on(heldOut).patience(3);
            TrainingProgress end = model.trainer().validate(validation).fit(few, 100);
            Validation.Result best = end.best().orElseThrow();

            assertThat(end.steps()).isEqualTo(best.step() + 3 * 12);
            assertThat(end.validation().orElseThrow().metrics().get("logLoss"))
                    .isGreaterThan(best.metrics().get("logLoss"));
            assertThat(model.score(heldOut).get("logLoss"))
                    .isCloseTo(best.metrics().get("logLoss"), within(1e-9));
            assertThatThrownBy(() -> model.trainer()
                            .validate(Validation.on(heldOut).maximizing("f1"))
                            .fit(few, 1))
                    .hasMessageContainingAll("no \"f1\"", "auc");
        }
    }

    /** It is stopped every six steps, and so also at each epoch's last. */
    @ParameterizedTest
    @ValueSource(longs = {0, 5})
    void validation_survivesEveryResume(long everySteps) {
        DataLoader few = Shop.clicks(0, 3000).build();
        Features features = few.fit(FeaturePlan.predicting("clicked"));
        Validation validation = Validation.on(Shop.clicks(1_000_000, 1000).build())
                .everySteps(everySteps)
                .patience(2);
        TrainingProgress whole = train(few, features, validation, "whole", Long.MAX_VALUE);

        TrainingProgress resumed = train(few, features, validation, "resumed", 6);
        for (long start = 0; start <= whole.steps() / 6; start++) {
            resumed = train(few, features, validation, "resumed", 6);
        }

        assertThat(List.of(
                        resumed.steps(), resumed.best(), resumed.validation(), resumed.recent(), resumed.firstPass()))
                .isEqualTo(List.of(whole.steps(), whole.best(), whole.validation(), whole.recent(), whole.firstPass()));
        try (TableModel served = TableModel.load(folder.resolve("resumed.zip"))) {
            assertThat(served.score(validation.rows()).get("logLoss"))
                    .isCloseTo(whole.best().orElseThrow().metrics().get("logLoss"), within(1e-9));
        }
    }

    private TrainingProgress train(
            DataLoader rows, Features features, Validation validation, String name, long stopEvery) {
        AtomicReference<OnlineTrainer> running = new AtomicReference<>();
        try (TableModel model = TableModel.create(features);
                OnlineTrainer trainer = model.trainer()
                        .validate(validation)
                        .snapshotTo(folder.resolve(name + ".zip"))
                        .onStep(progress -> {
                            if (progress.steps() % stopEvery == 0) {
                                running.get().stop();
                            }
                        })
                        .open(folder.resolve(name))) {
            running.set(trainer);
            return trainer.train(rows, 100);
        }
    }
}
