package dev.millrace.acceptance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.examples.ContinuedBoosting;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.xgboost.Matrices;
import dev.millrace.xgboost.Matrix;
import dev.millrace.xgboost.MatrixColumns;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import ml.dmlc.xgboost4j.java.Booster;
import ml.dmlc.xgboost4j.java.XGBoost;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BoostingTest {
    private static String clicks(int count) {
        String topic = Topics.create(3, 0);
        Topics.BROKER.produce(
                topic,
                IntStream.range(0, count)
                        .mapToObj(id -> "{\"shop\":\"s%d\",\"hour\":%d,\"clicked\":%b}"
                                .formatted(id % 5, id % 24, id % 5 == 2)
                                .getBytes(UTF_8))
                        .toList());
        return topic;
    }

    @Test
    void aKafkaRange_becomesAMatrixAndIsNotCommitted(@TempDir Path folder) throws Exception {
        String topic = clicks(3000);
        var loader = DataLoader.from(Topics.source(topic).untilEnd().json()).build();
        String file = folder.resolve("model.json").toString();

        try (Matrix training =
                Matrices.from(loader, MatrixColumns.predicting("clicked")).quantile()) {
            Booster model = XGBoost.train(training, Map.of("objective", "binary:logistic"), 20, Map.of(), null, null);
            training.columns().saveIn(model);
            model.saveModel(file);

            assertThat(Arrays.stream(model.predict(training)).filter(row -> row[0] > 0.5))
                    .hasSize(600);
        }
        assertThat(Topics.committed(topic)).isEmpty();
        assertThatThrownBy(Matrices.from(
                        DataLoader.from(Topics.source(topic).json()).build(), MatrixColumns.unlabelled())::ordinary)
                .hasMessageContaining("untilEnd()");
    }

    @Test
    void boosting_goesOnOverTheWindowsOfAnEndlessTopic() throws Exception {
        AtomicInteger windows = new AtomicInteger();
        Booster model = ContinuedBoosting.run(
                DataLoader.from(Topics.source(clicks(900)).json())
                        .batchSize(300)
                        .build(),
                unused -> windows.incrementAndGet() < 3);

        assertThat(model.getNumBoostedRound()).isEqualTo(15);
        var requests = DataLoader.from(
                        Dataset.of(List.of(Map.of("shop", "s2", "hour", 1), Map.of("shop", "s4", "hour", 1))))
                .build();
        try (Matrix matrix = Matrices.from(requests, MatrixColumns.of(model)).ordinary()) {
            assertThat(Arrays.stream(model.predict(matrix)).map(row -> row[0] > 0.5))
                    .containsExactly(true, false);
        }
    }
}
