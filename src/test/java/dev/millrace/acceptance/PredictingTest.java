package dev.millrace.acceptance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import ai.djl.Model;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import ai.djl.nn.norm.BatchNorm;
import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.features.Encoding;
import dev.millrace.features.FeaturePlan;
import dev.millrace.features.Features;
import dev.millrace.files.FileSource;
import dev.millrace.gpu.TableModel;
import dev.millrace.loaders.Checkpoint;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.Run;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Predictions on their way out: to files, topics and Python. */
class PredictingTest {
    @TempDir
    Path folder;

    private static List<JsonNode> lines(Path file) throws IOException {
        return Files.readAllLines(file).stream().map(Launcher::parse).toList();
    }

    private Path train(Object source, Object... options) {
        Launcher.call(Stream.concat(
                                Stream.of("train", source, "--checkpoint", folder.resolve("run"), "--json"),
                                Stream.of(options))
                        .toArray())
                .last();
        return folder.resolve("run/model.zip");
    }

    /** With ids or without; two classes, more, and a quantity. */
    @ParameterizedTest
    @CsvSource({"clicked, true", "clicked, false", "device, true", "id, true"})
    void python_reproducesAnExportedNetwork(String label, boolean withIds) throws Exception {
        assumeTrue(
                catchThrowable(() -> assertThat(Launcher.run(new ProcessBuilder("python3", "-c", "import tomllib"))
                                        .exit())
                                .isZero())
                        == null,
                "needs Python 3.11");
        List<String> events = Clicks.lines().stream()
                .filter(line -> !label.equals("device") || !line.contains("\"device\":null"))
                .map(line -> line.replace("\"device\":\"phone\",\"price\":null", "\"device\":\"tv\",\"price\":null"))
                .toList();
        Path file = Files.write(folder.resolve("events.jsonl"), events.subList(0, 1500));
        Path requests = Files.write(folder.resolve("requests.jsonl"), events.subList(1400, 1600));
        Encoding ids = withIds ? Encoding.ids() : Encoding.hashed(16);
        DataLoader rows =
                DataLoader.from(FileSource.of(file).build()).batchSize(100).build();
        Features features = rows.fit(FeaturePlan.predicting(label)
                .with("at", Encoding.time())
                .with("note", Encoding.words(8))
                .with("user", ids)
                .with("item", ids)
                .with("shop", ids)
                .with("tags", ids));

        try (TableModel model = TableModel.create(features)) {
            model.trainer().fit(rows, 2);
            model.export(folder.resolve("model.safetensors"));
            model.predict(
                    DataLoader.from(FileSource.of(requests).build()).build(), folder.resolve("predictions.jsonl"));
        }
        List<JsonNode> python = Launcher.run(new ProcessBuilder(
                                "python3",
                                Launcher.ROOT
                                        .resolve("examples/programs/predict.py")
                                        .toString(),
                                folder.resolve("model.safetensors").toString())
                        .redirectInput(requests.toFile()))
                .json();

        assertThat(lines(folder.resolve("predictions.jsonl"))).hasSize(200).zipSatisfy(python, (java, theirs) -> {
            if (theirs.isNumber()) {
                assertThat(java.get("prediction").asDouble()).isCloseTo(theirs.asDouble(), within(1e-5 * 1500));
            }
            assertThat(theirs).hasSize(features.classCount());
            theirs.forEachEntry((name, probability) -> assertThat(
                            java.get("probabilities").get(name).asDouble())
                    .isCloseTo(probability.asDouble(), within(1e-5)));
        });
    }

    @Test
    void aModule_isTrainedInOneCall_servedAlone_andExportedAsAModule() throws Exception {
        Path module = Files.copy(Path.of(getClass().getResource("module.pt").toURI()), folder.resolve("module.pt"));
        DataLoader training = DataLoader.from(Dataset.byRow(2001, Models.Point::of))
                .batchSize(20)
                .build();
        Features features = training.fit(FeaturePlan.predicting("label"));
        Path snapshot = folder.resolve("model.zip");
        Path trained = folder.resolve("trained.pt");
        try (TableModel model = TableModel.ofTorchScript(features, module)) {
            model.trainer().snapshotTo(snapshot).fit(training, 5);
            model.export(trained);
        }
        Files.delete(module);

        try (TableModel served = TableModel.load(snapshot);
                TableModel exported = TableModel.ofTorchScript(features, trained)) {
            assertThat(served.score(training)).isEqualTo(exported.score(training));
            assertThat(served.score(training).get("accuracy")).isGreaterThan(0.9);
            assertThat(served.trainer().fit(training, 1).rows())
                    .as("with a last batch of one row")
                    .isEqualTo(2001);
        }
        assertThatThrownBy(() -> TableModel.ofTorchScript(
                        Shop.clicks(0, 99)
                                .build()
                                .fit(FeaturePlan.predicting("clicked").drop("user", "itemId")),
                        trained))
                .hasMessageContainingAll("features as float32 [2, 1]", "shapes");
        assertThatThrownBy(() -> TableModel.ofTorchScript(features, snapshot)).hasMessageContaining("torch.jit.script");
    }

    /** The sample is two linear layers, the first of which has requires_grad off. */
    @Test
    void aLayerThatWasFrozenInPython_staysSo_alsoInASnapshot() throws Exception {
        DataLoader rows = DataLoader.from(Dataset.byRow(100, Models.Point::of)).build();
        Path module = Path.of(getClass().getResource("half-frozen.pt").toURI());
        float[] before;
        try (TableModel model = TableModel.ofTorchScript(rows.fit(FeaturePlan.predicting("label")), module)) {
            before = Models.weights(model.model());
            model.trainer().snapshotTo(folder.resolve("model.zip")).fit(rows, 1);
        }

        try (TableModel loaded = TableModel.load(folder.resolve("model.zip"))) {
            loaded.trainer().fit(rows, 1);

            assertThat(Models.weights(loaded.model()))
                    .startsWith(Arrays.copyOf(before, 6))
                    .isNotEqualTo(before);
        }
    }

    @Test
    void runningStatistics_areExported() throws IOException {
        try (Model model = Models.of(new SequentialBlock()
                .add(Linear.builder().setUnits(2).build())
                .add(BatchNorm.builder().build()))) {
            Models.classifying(model)
                    .fit(DataLoader.from(Dataset.byRow(20, Models.Point::of)).build(), 1);
            TableModel.export(model, folder.resolve("model.safetensors"));

            ByteBuffer file = ByteBuffer.wrap(Files.readAllBytes(folder.resolve("model.safetensors")))
                    .order(ByteOrder.LITTLE_ENDIAN);
            int length = (int) file.getLong();
            float[] values = new float[14];
            file.position(8 + length).asFloatBuffer().get(values);
            assertThat(Launcher.parse(new String(file.array(), 8, length, UTF_8))
                            .fieldNames())
                    .toIterable()
                    .containsExactly("0.weight", "0.bias", "1.gamma", "1.beta", "1.runningMean", "1.runningVar");
            assertThat(values).isEqualTo(Models.weights(model));
        }
    }

    @Test
    void aMisspeltColumnOfIds_isAnError_andNotAnUnknownId() throws IOException {
        DataLoader clicks = Shop.clicks(0, 3000).build();
        Path file = Files.writeString(folder.resolve("new.csv"), "User,itemId,price\nu1,2,0.5\n");
        try (TableModel model = TableModel.create(clicks.fit(FeaturePlan.predicting("clicked")))) {
            model.trainer().fit(clicks, 1);

            assertThatThrownBy(() -> model.predict(
                            DataLoader.from(FileSource.of(file).build()).build(), batch -> {}))
                    .hasMessageContaining("lack the columns [user], and have the unknown [User]");
            assertThatThrownBy(() -> model.export(folder.resolve("model.pt")))
                    .hasMessageContaining("exported as safetensors");
        }
    }

    @Test
    void theCommands_holdOut_regress_andReadAFileWithTheFittedTypes() throws IOException {
        List<String> codes = List.of("1.50", "1.5", "A");
        Path file = Files.write(
                folder.resolve("train.csv"),
                Stream.concat(
                                Stream.of("code,w,y"),
                                IntStream.range(0, 600)
                                        .mapToObj(id -> codes.get(id % 3) + "," + (1 + id % 2) + "," + 10.5 * (id % 3)))
                        .toList());
        Object[] train = {
            "train", file, "--label=y", "--weight=w", "--hold-out=0.2", "--epochs=8", "--checkpoint=" + folder, "--json"
        };
        JsonNode result = Launcher.call(train).last();
        Path snapshot = folder.resolve("model.zip");
        Path unlabelled = Files.writeString(folder.resolve("new.csv"), "code\n1.5\n1.50\n");

        assertThat(result.get("heldOut").get("r2").asDouble()).isGreaterThan(0.99);
        assertThat(result.get("rowsTrained").asLong()).isBetween(8 * 450L, 8 * 510L);
        assertThat(Launcher.call("predict", snapshot, unlabelled, "--json").json())
                .map(row -> Math.round(row.get("prediction").asDouble() / 10.5))
                .containsExactly(1L, 0L);
        assertThat(Launcher.call(
                                "predict",
                                snapshot,
                                Files.writeString(folder.resolve("other.csv"), "Code\nA\n"),
                                "--header=true")
                        .err())
                .contains("no column", "code");
        assertThat(Launcher.call(
                                "predict",
                                snapshot,
                                Files.writeString(folder.resolve("unused.csv"), "y,code\n1,A\n2,A\n?,A\n"),
                                "--json")
                        .json())
                .hasSize(3);
        try (TableModel model = TableModel.load(snapshot)) {
            assertThatThrownBy(() -> model.predict(
                            DataLoader.from(FileSource.of(unlabelled).build()).build(), folder.resolve("out.jsonl")))
                    .hasMessageContaining("was fitted as text");
            assertThat(folder.resolve("out.jsonl")).doesNotExist();
        }
    }

    @Test
    void fromATopicToATopic_eachRowIsPredictedOnce_withItsOrigin() {
        String topic = Topics.create(2, 0);
        String results = Topics.create(1, 0);
        Topics.BROKER.produce(
                topic, Clicks.lines().stream().map(line -> line.getBytes(UTF_8)).toList());
        String broker = "kafka://" + Topics.BROKER.bootstrap() + "/";
        Path snapshot =
                train(broker + topic, "--label=clicked", "--encode=item=ids", "--keep-negatives=0.5", "--until-end");

        for (int run = 0; run < 2; run++) {
            Launcher.call(
                            "predict",
                            snapshot,
                            broker + topic,
                            "--until-end",
                            "--commit-as=" + topic,
                            "--output=" + broker + results)
                    .json();
        }

        List<Object> origins = new ArrayList<>();
        try (Run run = DataLoader.from(Topics.source(results).untilEnd().json())
                .build()
                .open()) {
            run.forEach(batch -> origins.addAll(batch.column("origin").toList()));
        }
        assertThat(origins).hasSize(Clicks.ROWS).doesNotHaveDuplicates();
        assertThat(Launcher.call("predict", snapshot, broker + topic, "--output=" + broker + topic)
                        .err())
                .contains("another topic");
    }

    @Test
    void theBatchSize_followsATopicsLength() {
        String topic = Topics.create(2, 0);
        Topics.BROKER.produce(
                topic,
                LongStream.range(0, 64_000)
                        .mapToObj(id -> "{\"user_id\":%d,\"y\":%d}"
                                .formatted(id % 999, id % 2)
                                .getBytes(UTF_8))
                        .toList());

        train("kafka://" + Topics.BROKER.bootstrap() + "/" + topic, "--label=y", "--until-end");

        assertThat(Checkpoints.list(folder.resolve("run")))
                .last()
                .extracting(file -> Checkpoint.open(file).step())
                .isEqualTo(64_000L / 128);
    }

    @Test
    void aShortTopic_getsSmallBatches_andWhatItGainsAfterAnEarlyStopIsTrained() {
        String topic = Topics.create(2, 0);
        LongFunction<List<byte[]>> clicks = from -> LongStream.range(from, from + 1500)
                .mapToObj(Shop.Click::of)
                .map(click -> "{\"user\":\"%s\",\"y\":%d}"
                        .formatted(click.user(), click.clicked())
                        .getBytes(UTF_8))
                .toList();
        Object[] train = {
            "train",
            "kafka://" + Topics.BROKER.bootstrap() + "/" + topic,
            "--label=y",
            "--until-end",
            "--hold-out=0.2",
            "--patience=1",
            "--checkpoint=" + folder,
            "--json"
        };
        Topics.BROKER.produce(topic, clicks.apply(0));
        JsonNode first = Launcher.call(train).last();

        assertThat(first.get("bestStep").asLong()).isGreaterThan(30);
        assertThat(Launcher.call(train).last().get("rowsTrained")).isEqualTo(first.get("rowsTrained"));
        Topics.BROKER.produce(topic, clicks.apply(1500));
        JsonNode grown = Launcher.call(train).last();
        assertThat(grown.get("rowsTrained").asLong())
                .isGreaterThan(first.get("rowsTrained").asLong() + 1100);
        assertThat(grown.get("bestStep").asLong())
                .isGreaterThan(first.get("rowsTrained").asLong() / 32);
    }
}
