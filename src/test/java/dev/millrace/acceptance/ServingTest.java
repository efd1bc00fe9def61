package dev.millrace.acceptance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import ai.djl.Model;
import ai.djl.ndarray.NDManager;
import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.examples.ServeWhileLearning;
import dev.millrace.features.FeaturePlan;
import dev.millrace.features.Features;
import dev.millrace.features.Prediction;
import dev.millrace.files.FileSource;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.gpu.ServedModel;
import dev.millrace.gpu.TableModel;
import dev.millrace.gpu.Validation;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.rows.Rows;
import dev.millrace.sampling.IndexSet;
import dev.millrace.sampling.Splits;
import dev.millrace.streams.BadRecords;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ServingTest {
    @TempDir
    Path folder;

    private Rows houses() throws IOException {
        Random random = new Random(1);
        Stream<String> lines = IntStream.range(0, 600).mapToObj(row -> {
            int area = 40 + random.nextInt(200);
            boolean city = random.nextBoolean();
            return "%d,%s,%s,%d"
                    .formatted(
                            area,
                            city ? "city" : "village",
                            row % 7 == 0 ? "NA" : 1900 + random.nextInt(120),
                            2000 * area + (city ? 150_000 : 0));
        });
        return FileSource.of(Files.write(
                        folder.resolve("houses.csv"),
                        Stream.concat(Stream.of("area,place,built,price"), lines)
                                .toList()))
                .missing("NA")
                .build()
                .load();
    }

    @Test
    void regression_goesFromAFileToAServedSnapshot() throws Exception {
        Rows houses = houses();
        List<IndexSet> parts = Splits.random(houses.size(), 1, 0.8, 0.2);
        var training = DataLoader.from(Dataset.of(houses))
                .only(parts.get(0))
                .shuffle(1)
                .build();
        var validation = DataLoader.from(Dataset.of(houses)).only(parts.get(1)).build();
        Path snapshot = folder.resolve("model.zip");

        Features features = training.fit(FeaturePlan.predicting("price"));
        try (TableModel model = TableModel.create(features)) {
            model.trainer().validate(Validation.on(validation).patience(5)).fit(training, 100);
            assertThat(model.score(validation).get("r2")).isGreaterThan(0.99);
            model.save(snapshot);
        }
        try (TableModel unvalidated = TableModel.create(features)) {
            unvalidated.trainer().fit(training, 20);
            assertThat(unvalidated.score(validation).get("r2")).isGreaterThan(0.99);
        }

        try (TableModel model = TableModel.load(snapshot);
                var predictor = model.newPredictor()) {
            Prediction price = predictor.predict(Map.of("area", 100, "place", "city"));
            assertThat((Double) price.value()).isBetween(330_000.0, 370_000.0);
        }
    }

    @Test
    void snapshotFormat1_opens() throws Exception {
        try (ServedModel model = ServedModel.open(
                Path.of(getClass().getResource("snapshot-1.zip").toURI()))) {
            assertThat((Double) model.predict(Map.of("area", 100, "place", "village"))
                            .value())
                    .isBetween(180_000.0, 220_000.0);
        }
    }

    @Test
    void checkpoints_holdTheFeatures_andRefuseOthers() throws IOException {
        DataLoader houses = DataLoader.from(Dataset.of(houses())).build();
        Features features = houses.fit(FeaturePlan.predicting("place"));
        try (TableModel model = TableModel.create(features);
                OnlineTrainer trainer = model.trainer().open(folder)) {
            trainer.train(houses);
        }

        assertThat(Checkpoints.featuresIn(folder)).contains(features);
        try (TableModel model = TableModel.create(houses.fit(FeaturePlan.predicting("place"), 50));
                Checkpoints checkpoints = Checkpoints.open(folder)) {
            assertThatThrownBy(() -> checkpoints.resume(houses.encodedBy(model.features())))
                    .hasMessageContaining("features was");
        }
    }

    @Test
    void train_takesTextMissingValuesAndNamedClasses() throws IOException {
        houses();
        JsonNode result = Launcher.call(
                        "train",
                        folder.resolve("houses.csv"),
                        "--missing=NA",
                        "--label=place",
                        "--classes=2",
                        "--epochs=10",
                        "--checkpoint",
                        folder.resolve("run"),
                        "--json")
                .last();

        assertThat(result.get("rowsTrained").asLong()).isEqualTo(6000);
        try (TableModel model = TableModel.load(folder.resolve("run/model.zip"))) {
            assertThat(model.predict(houses()))
                    .map(Prediction::value)
                    .isEqualTo(houses().column("place").toList());
        }
    }

    @Test
    void snapshots_areSwappedUnderLoad_withNoFailedRequestAndNoLeak() {
        String topic = Topics.create(2, 0);
        Runnable produce = () -> Topics.BROKER.produce(
                topic,
                IntStream.range(0, 1000)
                        .mapToObj(id -> "{\"user\":\"u%d\",\"clicked\":%b}"
                                .formatted(id % 2, id % 2 == 1)
                                .getBytes(UTF_8))
                        .toList());
        produce.run();
        ExecutorService clients = Executors.newFixedThreadPool(3);
        AtomicBoolean done = new AtomicBoolean();
        try (var service = new ServeWhileLearning(Topics.BROKER.bootstrap(), topic, folder, Duration.ofMillis(20))) {
            List<CompletableFuture<Long>> answered = Stream.generate(() -> CompletableFuture.supplyAsync(
                            () -> Stream.generate(() -> service.predict(Map.of("user", "u1")))
                                    .takeWhile(answer -> !done.get())
                                    .count(),
                            clients))
                    .limit(3)
                    .toList();
            await().atMost(Duration.ofSeconds(60)).until(() -> {
                produce.run();
                return service.swaps() >= 10;
            });
            done.set(true);

            assertThat(answered).map(CompletableFuture::join).allMatch(count -> count > 10);
            assertThat(service.predict(Map.of("user", "u1")).value()).isEqualTo(true);
        } finally {
            clients.shutdownNow();
        }

        List<NDManager> managers = new ArrayList<>();
        try (ServedModel served = ServedModel.open(folder.resolve("model.zip"), features -> {
            Model model = TableModel.network(features);
            managers.add(model.getNDManager());
            return model;
        })) {
            int weights = managers.get(0).getManagedArrays().size();
            served.predict(Map.of("user", "u0"));
            assertThat(managers.get(0).getManagedArrays()).hasSize(weights);
            assertThat(served.refresh()).isFalse();
            assertThat(folder.resolve("model.zip").toFile().setLastModified(0)).isTrue();
            assertThat(served.refresh()).isTrue();
            assertThat(managers).map(NDManager::isOpen).containsExactly(false, true);
        }
        assertThat(managers).noneMatch(NDManager::isOpen);
    }

    @Test
    void scoring_followsTheBadRecordPolicy_andEachRequestsKeysAreChecked() {
        DataLoader loader = DataLoader.from(
                        Dataset.byRow(200, id -> id == 7 ? Map.of("area", id) : Map.of("area", id, "large", id >= 100)))
                .badRecords(BadRecords.skip(1))
                .shuffle(1)
                .build();
        try (TableModel model = TableModel.create(loader.fit(FeaturePlan.predicting("large")))) {
            model.trainer().fit(loader, 10);

            assertThat(model.score(loader).get("accuracy")).isGreaterThan(0.9);
            assertThatThrownBy(() -> model.predict(List.of(Map.of("area", 10), Map.of("aera", 10))))
                    .hasMessageContaining("unknown [aera]");
        }
    }

    @Test
    void aValueInPlaceOfAStruct_isRefusedAtAnyDepth() {
        DataLoader loader = DataLoader.from(Dataset.byRow(
                        40,
                        id -> Map.of(
                                "user",
                                Map.of("age", id, "home", Map.of("floor", id % 3)),
                                "price",
                                id,
                                "price.old",
                                id,
                                "sold",
                                id % 2 == 0)))
                .build();
        Features features = loader.fit(FeaturePlan.predicting("sold"), 30);
        Function<Object, Map<String, Object>> request = user -> {
            Map<String, Object> row = new HashMap<>(Map.of("price", 1));
            row.put("user", user);
            return row;
        };

        for (Object odd : List.of("nobody", 42, new Object(), List.of(1), Map.of("age", 1, "home", "upstairs"))) {
            assertThatThrownBy(() -> features.encodeRequests(List.of(request.apply(odd))))
                    .hasMessageContaining("expected an object with fields");
        }
        assertThat(features.encodeRequests(List.of(request.apply(null)))).containsKey("features");
        assertThatThrownBy(() -> features.encodeRequests(List.of(new byte[3])))
                .hasMessageContaining("KafkaSource's decode");
    }
}
