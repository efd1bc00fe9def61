package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.features.Encoding;
import dev.millrace.features.FeaturePlan;
import dev.millrace.features.Features;
import dev.millrace.gpu.Gate;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.gpu.TableModel;
import dev.millrace.gpu.TrainingProgress;
import dev.millrace.loaders.Checkpoint;
import dev.millrace.loaders.Checkpoints;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A model gains a column, a class or a topic, and goes on. */
class ExtendingTest {
    private static final FeaturePlan PLAN = FeaturePlan.predicting("sold");

    @TempDir
    Path folder;

    private static Map<String, Object> early(long number) {
        return Sales.with(number, "user", "u" + number % 50);
    }

    /** Its new columns say all about the label. */
    private static Map<String, Object> late(long number) {
        Map<String, Object> row = early(number);
        boolean sold = row.get("sold").equals("yes");
        row.putAll(Map.of("hint", sold ? 1.5 : -1.5, "basket", "b" + (number % 20 + (sold ? 20 : 0))));
        return row;
    }

    private static List<Double> chances(TableModel model) {
        return model
                .predict(LongStream.range(0, 50).mapToObj(ExtendingTest::late).toList())
                .stream()
                .map(each -> each.probabilities().get("yes"))
                .toList();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void newColumns_changeNoPrediction_andAreThenLearned(boolean withIds) {
        String topic = Sales.topic();
        Sales.send(topic, 0, 8000, ExtendingTest::early);
        FeaturePlan plan = withIds ? PLAN.with("user", Encoding.ids()) : PLAN;
        Features first = Sales.loader(topic).fit(plan);
        List<Double> before;
        try (TableModel model = TableModel.create(first);
                OnlineTrainer trainer = model.trainer()
                        .deltas()
                        .snapshotWithCheckpoints()
                        .gate(Gate.DEFAULT)
                        .open(folder)) {
            trainer.train(Sales.loader(topic));
            before = chances(model);
        }
        Sales.send(topic, 8000, 24_000, ExtendingTest::late);
        Features wider = first.extendedBy(
                Sales.rows(8000, 2000, ExtendingTest::late).fit(withIds ? plan.with("basket", Encoding.ids()) : plan));
        assertThat(wider.columns())
                .startsWith(first.columns().toArray(String[]::new))
                .contains("hint", "basket");

        long changed;
        try (TableModel model = TableModel.create(wider);
                OnlineTrainer trainer = model.trainer()
                        .deltas()
                        .snapshotWithCheckpoints()
                        .gate(Gate.DEFAULT)
                        .open(folder)) {
            List<Double> after = chances(model);
            IntStream.range(0, 50).forEach(i -> assertThat(after.get(i)).isCloseTo(before.get(i), within(1e-6)));
            changed = trainer.checkpoint().orElseThrow().step();
            TrainingProgress end = trainer.train(Sales.loader(topic));
            assertThat(end.rows()).isEqualTo(24_000);
            try (TableModel served = TableModel.load(folder.resolve("model.zip"));
                    TableModel again = TableModel.create(wider)) {
                assertThat(served.score(Sales.rows(1 << 30, 1000, ExtendingTest::late))
                                .get("logLoss"))
                        .isLessThan(0.03);
                Checkpoint from = Checkpoints.list(folder).stream()
                        .map(Checkpoint::open)
                        .filter(each -> each.step() == changed)
                        .findFirst()
                        .orElseThrow();
                again.trainer().replay(Sales.loader(topic), from, end.steps());
                assertThat(chances(again)).isEqualTo(chances(model));
            }
        }
        assertThat(Checkpoints.featuresIn(folder)).contains(wider);
    }

    @Test
    void newClassAndNewTopic_fromTheCommand() {
        String first = Sales.topic();
        String second = Sales.topic();
        String broker = "kafka://" + Topics.BROKER.bootstrap() + "/";
        Sales.send(first, 0, 4000, Sales::row);
        Launcher.call("train", broker + first, "--label", "sold", "--checkpoint", folder, "--until-end", "--json")
                .last();
        Sales.send(
                second,
                4000,
                10_000,
                n -> n % 4 == 0
                        ? new HashMap<>(Map.of("sold", "lent", "price", 1.0, "shop", "s0", "heat", 5.0, "rebate", 0.0))
                        : Sales.row(n));

        JsonNode end = Launcher.call(
                        "train",
                        broker + first + "," + second,
                        "--label",
                        "sold",
                        "--checkpoint",
                        folder,
                        "--until-end",
                        "--extend-from",
                        Sales.timeOf(4000),
                        "--json")
                .last();

        assertThat(end.get("rowsTrained").asLong()).isEqualTo(10_000);
        assertThat(end.get("classCounts").get(2).asLong()).isEqualTo(1500);
        try (TableModel model = TableModel.load(folder.resolve("model.zip"))) {
            assertThat(model.features().classNames()).containsExactly("no", "yes", "lent");
            assertThat(model.predict(List.of(Map.of("price", 1.0, "shop", "s0", "heat", 5.0, "rebate", 0.0)))
                            .get(0)
                            .value())
                    .isEqualTo("lent");
        }
        assertThat(Launcher.call("train", broker + second, "--label", "sold", "--checkpoint", folder, "--until-end")
                        .err())
                .contains("other data or settings");
    }
}
