package dev.millrace.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import ai.djl.Model;
import ai.djl.training.evaluator.BinaryAccuracy;
import ai.djl.training.evaluator.IndexEvaluator;
import ai.djl.training.loss.Loss;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MetricsTest {
    private static final Random RANDOM = new Random(1);
    /** So few are positive that most batches have none. */
    private static final List<Auc.Scored> ROWS = Stream.generate(RANDOM::nextFloat)
            .map(score -> new Auc.Scored(score, RANDOM.nextFloat() < score / 4))
            .limit(403)
            .toList();

    private static final DataLoader LOADER = DataLoader.from(Dataset.of(ROWS))
            .map(row -> new Line.Point(new float[] {row.score()}, new float[] {row.positive() ? 1 : 0}))
            .batchSize(4)
            .build();

    @TempDir
    Path folder;

    /** The model learns nothing, so its prediction is the row's score. */
    private TrainingProgress score(boolean wrapped, long stopAt) {
        AtomicReference<OnlineTrainer> running = new AtomicReference<>();
        var config = Line.config(Loss.l2Loss(), Line.sgd(0).build())
                .addEvaluator(wrapped ? new IndexEvaluator(new Auc(), 0) : new Auc())
                .addEvaluator(new BinaryAccuracy(0.9f));
        try (Model model = Line.withWeight(1);
                OnlineTrainer trainer = Line.trainer(model, config)
                        .metricWindow(25)
                        .onStep(progress -> {
                            if (progress.steps() == stopAt) {
                                running.get().stop();
                            }
                        })
                        .open(folder)) {
            running.set(trainer);
            return trainer.train(LOADER);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anEvaluator_givesItsOwnValueOverAllRows_acrossARestart(boolean wrapped) {
        assertThat(score(wrapped, 40).running()).containsEntry("AUC", (double) Auc.of(ROWS.subList(0, 160)));

        TrainingProgress end = score(wrapped, -1);

        assertThat(end.running()).containsEntry("AUC", (double) Auc.of(ROWS)).isEqualTo(end.firstPass());
        assertThat(end.recent()).containsEntry("AUC", (double) Auc.of(ROWS.subList(304, 403)));
        assertThat(end.running().get("BinaryAccuracy"))
                .isCloseTo(
                        ROWS.stream()
                                        .filter(row -> (row.score() >= 0.9f) == row.positive())
                                        .count()
                                / 403.0,
                        within(1e-12));
    }

    @Test
    void theFirstPass_leavesOutRowsThatWereLearnedBefore() {
        for (int epochs = 2; epochs <= 3; epochs++) {
            try (Model model = Line.withWeight(0);
                    OnlineTrainer trainer =
                            Line.trainer(model, Line.sgd(1).build()).open(folder)) {
                TrainingProgress end = trainer.train(Line.points(1, 1, 6), epochs);

                assertThat(end.firstPass()).containsEntry("loss", 18.0);
                assertThat(end.running()).containsEntry("loss", 18.0 / epochs);
            }
        }
    }
}
