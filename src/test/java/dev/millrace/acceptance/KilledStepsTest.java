package dev.millrace.acceptance;

import static dev.millrace.acceptance.Topics.BROKER;
import static org.assertj.core.api.Assertions.assertThat;

import ai.djl.Model;
import dev.millrace.files.FileSource;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.gpu.TrainerBuilder;
import dev.millrace.gpu.TrainingProgress;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.Checkpoint;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import dev.millrace.streams.PackOptions;
import dev.millrace.streams.StreamSource;
import dev.millrace.streams.Window;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Trainers on packed rows and on windows, killed with SIGKILL. Each id's weight counts how often it was trained. */
class KilledStepsTest {
    private static final int RECORDS = 12_000;
    private static final int KEYS = 30;
    private static final int LENGTH = 5;

    @TempDir
    Path folder;

    /** Record n has up to six tokens, and is a reading with the id n + 1. */
    private static List<String> records(int from, int to, IntPredicate wanted) {
        return IntStream.range(from, to)
                .filter(wanted)
                .mapToObj(n -> "{\"key\":%d,\"id\":%d,\"tokens\":%s}"
                        .formatted(n % KEYS, n + 1, Arrays.toString(Packing.tokensOf(n))))
                .toList();
    }

    private static DataLoader loader(String step, String history, String bootstrap, String topic) {
        var rows = DataLoader.from(StreamSource.concat(
                FileSource.of(history).build(),
                KafkaSource.topic(bootstrap, topic).commitAs(topic).untilEnd().json()));
        PackOptions options = step.equals("whole") ? PackOptions.DEFAULT.keepingDocumentsWhole() : PackOptions.DEFAULT;
        return (step.equals("windows")
                        ? rows.windows("key", LENGTH, 1)
                        : rows.pack("tokens", 8, options).map(row -> Map.of("id", row.getTensor("tokens"))))
                .shuffle(1, Window.ofRows(500))
                .batchSize(step.equals("windows") ? 100 : 40)
                .build();
    }

    private static TrainerBuilder trainer(Model model) {
        return Models.counting(model).checkpointEvery(7).retention(new Checkpoints.Retention(100, 1 << 20));
    }

    /** It takes a step for each byte that it reads, so it cannot finish before it is killed. */
    public static void main(String[] args) {
        TrainerBuilder paced = trainer(Models.of(new Models.Counter())).onStep(progress -> Packing.awaitTurn());
        try (OnlineTrainer trainer = paced.open(Path.of(args[0]))) {
            trainer.train(loader(args[1], args[2], args[3], args[4]));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"cut", "whole", "windows"})
    void killedInTheHistoryAtTheSeamAndInTheTopic_theWeightsAreExact_andSoIsAReplay(String step) throws Exception {
        Path history = folder.resolve("history");
        Resuming.write(history.resolve("0.jsonl"), records(0, 2500, n -> true).stream());
        Resuming.write(history.resolve("1.jsonl"), records(2500, 6000, n -> true).stream());
        String topic = Resuming.topic(IntStream.range(0, 3)
                .mapToObj(partition -> records(6000, RECORDS, n -> n % 3 == partition))
                .toList());
        Path saved = folder.resolve("saved");
        for (int steps : new int[] {30, 30, 25}) {
            Packing.killAfter(steps, KilledStepsTest.class, saved, step, history, BROKER.bootstrap(), topic);
        }
        DataLoader loader = loader(step, history.toString(), BROKER.bootstrap(), topic);
        float[] expected = new float[Models.IDS];
        if (step.equals("windows")) {
            IntStream.range(0, RECORDS - (LENGTH - 1) * KEYS)
                    .forEach(first -> IntStream.range(0, LENGTH).forEach(i -> expected[first + i * KEYS + 1]++));
        } else {
            Packing.allTokens(RECORDS).forEach(token -> expected[token.intValue()]++);
        }

        TrainingProgress end;
        float[] trained;
        try (Model model = Models.of(new Models.Counter());
                OnlineTrainer trainer = trainer(model).open(saved)) {
            assertThat(trainer.checkpoint().orElseThrow().step()).isGreaterThan(65);
            end = trainer.train(loader);
            trained = Models.weights(model);
        }
        assertThat(IntStream.range(1, Models.IDS).filter(id -> trained[id] != expected[id]))
                .isEmpty();
        for (int from : new int[] {0, 8}) {
            try (Model model = Models.of(new Models.Counter())) {
                trainer(model)
                        .replay(loader, Checkpoint.open(Checkpoints.list(saved).get(from)), end.steps());
                assertThat(Arrays.equals(Models.weights(model), trained)).isTrue();
            }
        }
    }
}
