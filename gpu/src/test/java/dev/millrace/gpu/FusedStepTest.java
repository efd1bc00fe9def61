package dev.millrace.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import ai.djl.Model;
import ai.djl.nn.Activation;
import ai.djl.nn.Block;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import ai.djl.training.loss.Loss;
import ai.djl.training.loss.SoftmaxCrossEntropyLoss;
import ai.djl.training.optimizer.Adam;
import ai.djl.training.optimizer.AdamW;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.Tracker;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import java.util.Collections;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The trainer's shortcuts give what DJL's own classes do. A subclass of each takes DJL's way. */
class FusedStepTest {
    private static final DataLoader ROWS = DataLoader.from(Dataset.byRow(
                    200, id -> Map.of("x", new float[] {id % 7, id % 3 - 9}, "y", id % 3, "w", (float) (id % 4))))
            .batchSize(20)
            .build();

    private record Trained(float[] weights, double loss) {}

    private static Trained train(
            Block network, Loss loss, Optimizer optimizer, UnaryOperator<TrainerBuilder> settings, DataLoader rows) {
        try (Model model = Model.newInstance("model")) {
            model.setBlock(network);
            TrainingProgress end = settings.apply(Line.trainer(model, Line.config(loss, optimizer)))
                    .fit(rows, 2);
            return new Trained(Line.array(model).toFloatArray(), end.running().get("loss"));
        }
    }

    private static SequentialBlock layers(SequentialBlock empty, int classes) {
        return empty.add(Linear.builder().setUnits(5).build())
                .add(Activation::tanh)
                .add(Linear.builder().setUnits(classes).build());
    }

    @ParameterizedTest
    @CsvSource({"false, 3", "true, 40"})
    void onePass_fusedLoss_andFusedAdam(boolean decoupled, int classes) {
        var adam = Optimizer.adam()
                .optWeightDecays(0.1f)
                .optClipGrad(0.05f)
                .setRescaleGrad(0.5f)
                .optEpsilon(1e-3f)
                .optLearningRateTracker(Tracker.fixed(0.01f));
        var adamW = Optimizer.adamW().optWeightDecays(0.5f).optLearningRateTracker(Tracker.fixed(0.01f));

        Trained fused = train(
                layers(new SequentialBlock(), classes),
                Loss.softmaxCrossEntropyLoss(),
                decoupled ? adamW.build() : adam.build(),
                same -> same,
                ROWS);
        Trained djls = train(
                layers(new SequentialBlock() {}, classes),
                new SoftmaxCrossEntropyLoss() {},
                decoupled ? new AdamW(adamW) {} : new Adam(adam) {},
                same -> same,
                ROWS);

        assertThat(fused.weights).containsExactly(djls.weights, within(1e-5f));
        assertThat(fused.loss).isCloseTo(djls.loss, within(1e-5));
    }

    @Test
    void aRowsWeight_isAsIfItWereRepeated() {
        DataLoader repeated = DataLoader.from(Dataset.of(LongStream.range(0, 200)
                        .boxed()
                        .flatMap(id ->
                                Collections.nCopies(
                                        (int) (id % 4), Map.of("x", new float[] {id % 7, id % 3 - 9}, "y", id % 3))
                                        .stream())
                        .toList()))
                .batchSize(30)
                .build();

        Trained weighted = train(
                layers(new SequentialBlock(), 3),
                Loss.softmaxCrossEntropyLoss(),
                Line.sgd(0.02f).build(),
                trainer -> trainer.weights("w"),
                ROWS);
        Trained expected = train(
                layers(new SequentialBlock(), 3),
                Loss.softmaxCrossEntropyLoss(),
                Line.sgd(0.03f).build(),
                same -> same,
                repeated);

        assertThat(weighted.weights).containsExactly(expected.weights, within(1e-5f));
    }
}
