package dev.millrace.acceptance;

import static dev.millrace.acceptance.Topics.BROKER;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ai.djl.engine.Engine;
import dev.millrace.cli.Classifier;
import dev.millrace.examples.LearnFromKafka;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ReadmeExampleTest {
    @Test
    void theFirstExample_learnsFromATopic() {
        BROKER.createTopic("clicks", 2);
        BROKER.produce(
                "clicks",
                () -> IntStream.range(0, 256 * 200)
                        .mapToObj(i -> "{\"features\":[%d,%d],\"label\":%d}"
                                .formatted(i % 2, i % 3, i % 2)
                                .getBytes(UTF_8))
                        .iterator());
        Engine.getInstance().setRandomSeed(1);
        List<Float> losses = new ArrayList<>();
        try (Classifier model = new Classifier(2, 2)) {
            assertThatThrownBy(() -> LearnFromKafka.run(BROKER.bootstrap(), model.manager(), (features, labels) -> {
                        losses.add(model.learn(features, labels));
                        if (losses.size() == 190) {
                            throw new CancellationException();
                        }
                    }))
                    .isInstanceOf(CancellationException.class);
        }
        assertThat(losses.get(189)).isLessThan(losses.get(0) / 2);
        assertThat(BROKER.committed("ctr", "clicks")).isNotEmpty();
    }
}
