package dev.millrace.acceptance;

import static dev.millrace.acceptance.Topics.BROKER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.examples.Forecaster;
import dev.millrace.examples.LanguageModel;
import dev.millrace.gpu.TrainingProgress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SequenceExamplesTest {
    private static final int SENSORS = 6;

    @TempDir
    Path folder;

    @Test
    void theLanguageModel_learnsWhichByteFollows() {
        Path web = Resuming.write(
                folder.resolve("web.txt"), IntStream.range(0, 3000).mapToObj(i -> "abcdefgh".repeat(1 + i % 9)));
        Path books = Resuming.write(
                folder.resolve("books.txt"), IntStream.range(0, 50).mapToObj(i -> "STUVWXYZ".repeat(1 + i % 9)));

        TrainingProgress end = LanguageModel.train(web, books, folder.resolve("saved"), 1000);

        // 3,000 lines of 40 bytes on average from the web, and 2,200 of 38.4 from the books.
        assertThat(end.rows()).isBetween(1595L, 1650L);
        assertThat(end.recent().get("loss")).isLessThan(0.1);
    }

    private static List<String> readings(int fromMinute, int toMinute, IntPredicate sensors) {
        return IntStream.range(fromMinute * SENSORS, toMinute * SENSORS)
                .filter(n -> sensors.test(n % SENSORS))
                .mapToObj(n -> "{\"sensor\":\"s%d\",\"time\":\"%s\",\"temperature\":%s}"
                        .formatted(
                                n % SENSORS,
                                Instant.ofEpochSecond(n / SENSORS * 60L),
                                Math.sin(0.3 * Math.floorDiv(n, SENSORS) + n % SENSORS)))
                .toList();
    }

    private static List<List<String>> partitions(int fromMinute, int toMinute) {
        return List.of(
                readings(fromMinute, toMinute, sensor -> sensor < 2),
                readings(fromMinute, toMinute, sensor -> sensor >= 2));
    }

    /** Each reading after a sensor's first 27 completes a window. */
    private TrainingProgress forecastUntil(int minute, String topic) {
        AtomicReference<Forecaster> running = new AtomicReference<>();
        try (var forecaster = new Forecaster(
                folder.resolve("history.jsonl"), BROKER.bootstrap(), topic, folder.resolve("saved"), progress -> {
                    if (progress.rows() >= (minute - 27L) * SENSORS) {
                        running.get().stop();
                    }
                })) {
            running.set(forecaster);
            return forecaster.learn();
        }
    }

    @Test
    void theForecaster_goesFromItsHistoryToALiveTopic_andRestartsWithoutTheFile() throws IOException {
        Path history = Resuming.write(folder.resolve("history.jsonl"), readings(0, 4000, sensor -> true).stream());
        String topic = Resuming.topic(partitions(4000, 7000));

        assertThat(forecastUntil(7000, topic).rows()).isEqualTo((7000 - 27) * SENSORS);
        Files.delete(history);
        Resuming.append(topic, partitions(7000, 7100));
        TrainingProgress end = forecastUntil(7100, topic);

        assertThat(end.rows()).isEqualTo((7100 - 27) * SENSORS);
        assertThat(end.recent().get("loss")).isLessThan(0.05);
    }
}
