package dev.millrace.gpu.internal.metrics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.DoubleStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class TaskTest {
    private static Map<String, Double> metrics(Task task, double[] labels, double[] outputs, double[] weights) {
        double[] tally = task.empty();
        task.add(labels, outputs, weights, tally);
        return task.metrics(tally);
    }

    @Property(tries = 40, seed = "18")
    void theAuc_isThatOfComparingEveryPair(@ForAll long seed) {
        Random random = new Random(seed);
        double spread = Math.pow(4, random.nextInt(3) - 0.5);
        double[] scores = random.doubles(600)
                .map(unused -> spread * random.nextGaussian() - 3)
                .toArray();
        double[] labels = Arrays.stream(scores)
                .map(score -> score + 3 * random.nextGaussian() > -2 ? 1 : 0)
                .toArray();
        double[] weights = random.doubles(600, 0, 3).toArray();
        double inOrder = 0;
        double pairs = 0;
        for (int yes = 0; yes < 600; yes++) {
            for (int no = 0; no < 600; no++) {
                double weight = labels[yes] * (1 - labels[no]) * weights[yes] * weights[no];
                pairs += weight;
                inOrder += scores[yes] > scores[no] ? weight : 0;
            }
        }

        assertThat(metrics(new Task(2, 1), labels, scores, weights).get("auc"))
                .isCloseTo(inOrder / pairs, within(1e-3));
    }

    @Test
    void twoClasses_haveTheirTextbookValues_fromOneScoreOrTwo() {
        double[] labels = {1, 1, 0, 0, 0};
        double[] logOdds = DoubleStream.of(0.8, 0.4, 0.6, 0.2, 0.5)
                .map(p -> Math.log(p / (1 - p)))
                .toArray();
        Map<String, Double> expected = Map.of(
                "auc",
                4 / 6.0,
                "accuracy",
                0.6,
                "baselineAccuracy",
                0.6,
                "precision",
                0.5,
                "recall",
                0.5,
                "calibration",
                1.25,
                "logLoss",
                -Math.log(0.8 * 0.4 * 0.4 * 0.8 * 0.5) / 5);

        for (double[] outputs : List.of(
                logOdds,
                Arrays.stream(logOdds)
                        .flatMap(odds -> DoubleStream.of(7, 7 + odds))
                        .toArray())) {
            assertThat(metrics(new Task(2, 1), labels, outputs, null))
                    .containsOnlyKeys(expected.keySet())
                    .allSatisfy(
                            (name, value) -> assertThat(value).as(name).isCloseTo(expected.get(name), within(1e-12)));
        }
        assertThat(metrics(new Task(2, 1), new double[] {0}, new double[] {-900}, null))
                .containsOnlyKeys("logLoss", "accuracy", "baselineAccuracy");
    }

    @Test
    void moreClasses_averagePrecisionAndRecall_andAQuantityIsInItsOwnUnit() {
        assertThat(metrics(
                        new Task(3, 1),
                        new double[] {0, 0, 1, 2},
                        new double[] {9, 0, 0, 0, 9, 0, 0, 9, 0, 0, 9, 0},
                        null))
                .containsEntry("accuracy", 0.5)
                .containsEntry("precision", (1 + 1 / 3.0) / 3)
                .containsEntry("recall", 0.5)
                .doesNotContainKey("auc");
        assertThat(metrics(new Task(0, 10), new double[] {-1, 1}, new double[] {-1, 0}, new double[] {3, 1}))
                .isEqualTo(Map.of("mae", 2.5, "rmse", 5.0, "r2", 2 / 3.0));
    }
}
