package dev.millrace.acceptance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.features.Encoding;
import dev.millrace.features.FeaturePlan;
import dev.millrace.features.Features;
import dev.millrace.files.FileSource;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.loaders.Run;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.streams.BadRecords;
import dev.millrace.streams.Window;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What goes from bytes to tensors in columns is what it would be through objects. */
class WholeColumnsTest {
    /** Of the tensors that version 0.1.0 made of {@link Clicks} with the features that it had fitted. */
    private static final long RELEASED_CHECKSUM = -2594231581165640498L;

    @TempDir
    static Path folder;

    private static Features released;
    private static String topic;

    @BeforeAll
    static void write() throws Exception {
        try (InputStream stored = WholeColumnsTest.class.getResourceAsStream("clicks-features-1.json")) {
            released = Features.fromJson(new String(stored.readAllBytes(), UTF_8));
        }
        Path lines = Files.write(folder.resolve("clicks.jsonl"), Clicks.lines());
        try (var database = DriverManager.getConnection("jdbc:duckdb:");
                var copy = database.createStatement()) {
            for (String version : List.of("V1", "V2")) {
                copy.execute(
                        "COPY (SELECT * REPLACE (\"at\"::TIMESTAMPTZ AS \"at\", shop::BIGINT AS shop) FROM read_json('%s', timestampformat = 'none')) TO '%s' (ROW_GROUP_SIZE 2048, PARQUET_VERSION %s)"
                                .formatted(lines, folder.resolve(version + ".parquet"), version));
            }
        }
        topic = topicOf(Clicks.lines(), 3);
    }

    private static String topicOf(List<String> records, int partitions) {
        String name = Topics.create(partitions, 0);
        Topics.BROKER.produce(
                name, records.stream().map(record -> record.getBytes(UTF_8)).toList());
        return name;
    }

    private static LoaderBuilder<?> from(String name) {
        return (name.contains(".")
                        ? DataLoader.from(FileSource.of(folder.resolve(name)).build())
                        : DataLoader.from(KafkaSource.topic(Topics.BROKER.bootstrap(), name.isEmpty() ? topic : name)
                                .untilEnd()
                                .json()))
                .actorSystem(Pipelines.SYSTEM);
    }

    @ParameterizedTest
    @ValueSource(strings = {"clicks.jsonl", "V1.parquet", "V2.parquet", ""})
    void releasedFeatures_encodeToTheTensorsThatTheyDid(String source) {
        for (LoaderBuilder<?> loader : List.of(
                from(source).batchSize(100),
                from(source).shuffle(1, Window.ofRows(700)).batchSize(64),
                from(source).map(row -> row).shuffle(1),
                from(source)
                        .map(row -> row instanceof Row view ? view.toMap() : row)
                        .batchSize(1),
                from(source).shuffle(1).mapBatches(Rows::columns),
                from(source).cache().shuffle(1))) {
            assertThat(Clicks.checksum(loader.build().encodedBy(released))).isEqualTo(RELEASED_CHECKSUM);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"V1.parquet", "V2.parquet"})
    void parquetReadInManyPlacesAtOnce_hasEachRowOnce(String file) {
        List<String> inOrder = rowsOf(from(file).parallelism(1).build());

        assertThat(rowsOf(from(file).parallelism(4).memory(1 << 22).build()))
                .isEqualTo(inOrder)
                .hasSize(Clicks.ROWS);
        assertThat(rowsOf(from(file)
                                .parallelism(4)
                                .shuffle(1, Window.ofRows(300))
                                .build())
                        .stream()
                        .sorted())
                .isEqualTo(inOrder.stream().sorted().toList());
    }

    private static List<String> rowsOf(DataLoader loader) {
        List<String> rows = new ArrayList<>();
        try (Run run = loader.open()) {
            run.forEach(batch -> batch.rows().forEach(row -> rows.add(row.toString())));
        }
        return rows;
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{\"a\":0.5}",
                "{\"a\":1,\"new\":[{\"k\":true}]}",
                "{\"a\":\"text\"}",
                "{\"a\":9007199254740993}",
                "{\"wide\":0.5}",
                "{\"a\":1,\"a\":2}",
                "{\"new\":0.5,\"a\":",
                "{\"list\":[\"x\"]}",
                "{\"name\":\"\\ud83d\"}",
                "{}"
            })
    void aTopicsTypes_widenInTheBatchOfTheRecordThatNeedsIt_whateverWasPolledWithIt(String odd) {
        List<String> records = new ArrayList<>(
                Collections.nCopies(400, "{\"a\":1,\"wide\":9007199254740993,\"list\":[1,2],\"name\":\"n\"}"));
        records.set(300, odd);
        String name = topicOf(records, 1);

        assertThat(batchesOf(from(name)))
                .isEqualTo(batchesOf(from(name).map(row -> new TreeMap<Object, Object>((Map<?, ?>) row))))
                .hasSizeGreaterThan(48);
    }

    private static List<String> batchesOf(LoaderBuilder<?> loader) {
        List<String> batches = new ArrayList<>();
        try (Run run = loader.batchSize(8).badRecords(BadRecords.IGNORE).build().open()) {
            run.forEach(batch -> batches.add(batch.schema() + " " + batch.origins() + List.copyOf(batch.rows())));
        }
        return batches;
    }

    @Test
    void aColumnThatNothingUses_isNotDecoded_unlessBadRecordsAreHandled() throws IOException {
        Files.writeString(folder.resolve("unused.csv"), "x,day,label\n1,2024-03-14,a\n2,03/04/2024,b\n");
        Features features = DataLoader.from(
                        Dataset.of(List.of(Map.of("x", 1, "label", "a"), Map.of("x", 2, "label", "b"))))
                .build()
                .fit(FeaturePlan.predicting("label"));

        assertThat(rowsOf(from("unused.csv").build().encodedBy(features))).hasSize(2);
        assertThat(rowsOf(
                        from("unused.csv").badRecords(BadRecords.IGNORE).build().encodedBy(features)))
                .hasSize(1);
    }

    @Test
    void aRowThatCannotBeEncoded_failsItsOwnBatch_afterTheEarlierOnes() throws IOException {
        Files.writeString(folder.resolve("label.csv"), "x,label\n" + "1,a\n2,b\n".repeat(50) + "3,c\n");
        DataLoader raw = from("label.csv").batchSize(10).build();
        List<Batch> delivered = new ArrayList<>();

        try (Run run =
                raw.encodedBy(raw.fit(FeaturePlan.predicting("label"), 100)).open()) {
            assertThatThrownBy(() -> run.forEach(delivered::add)).hasMessageContainingAll("row 100", "the label c");
        }
        assertThat(delivered).hasSize(10);
    }

    @Test
    void aListOfOneNumber_isNoTimeAndNoLabel() {
        Features features = DataLoader.from(Dataset.of(List.of(
                        Map.of("at", Instant.EPOCH, "y", 0.5), Map.of("at", Instant.ofEpochSecond(9), "y", 1.5))))
                .build()
                .fit(FeaturePlan.predicting("y"));

        assertThatThrownBy(() -> features.encodeRequests(List.of(Map.of("at", List.of(1)))))
                .hasMessageContaining("unit is unknown");
        assertThatThrownBy(
                        () -> features.encode(Rows.of(Map.of("at", List.of(Instant.EPOCH), "y", List.of(List.of(1))))))
                .hasMessageContaining("expected a number");
    }

    @Test
    void aFloat32ThatIsACategory_waitsForItsBatch() {
        List<Rows> chunks = List.of(
                Rows.of(Map.of("c", new double[] {0.5}, "y", new long[] {0})),
                Rows.of(Map.of("c", new float[] {0.1f}, "y", new long[] {1})));
        Features features = DataLoader.from(Dataset.of(Rows.concat(chunks)))
                .build()
                .fit(FeaturePlan.predicting("y").with("c", Encoding.hashedCodes(1000)));

        assertThat(features.encodeAlike(chunks.get(0).schema())).isTrue();
        assertThat(features.encodeAlike(chunks.get(1).schema())).isFalse();
    }
}
