package dev.millrace.acceptance;

import static dev.millrace.acceptance.Sent.avro;
import static dev.millrace.acceptance.Sent.batches;
import static dev.millrace.acceptance.Sent.holding;
import static dev.millrace.acceptance.Sent.record;
import static dev.millrace.acceptance.Sent.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.features.Encoding;
import dev.millrace.features.FeaturePlan;
import dev.millrace.features.Features;
import dev.millrace.features.Hashing;
import dev.millrace.files.FileSource;
import dev.millrace.gpu.TableModel;
import dev.millrace.kafka.Envelope;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.DataLoader;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Tensor;
import dev.millrace.streams.BadRecords;
import dev.millrace.streams.StreamSource;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The same data has the same columns from a file, a topic and Java objects, and features take it for what it is. */
class SameTypesTest {
    private static final FeaturePlan PLAN = FeaturePlan.predicting("label");

    @TempDir
    Path folder;

    record Sale(Double price, Instant at) {}

    record Sizes(long bytesSent, Double share) {}

    private static Stream<String> lines(int count, IntFunction<String> fields) {
        return IntStream.range(0, count).mapToObj(i -> "{" + fields.apply(i) + ",'label':" + i % 2 + "}");
    }

    private FileSource.Builder file(Stream<String> lines) throws IOException {
        return FileSource.of(Files.write(
                Files.createTempFile(folder, "rows", ".jsonl"),
                lines.map(Sent::json).toList()));
    }

    private static DataLoader loader(StreamSource<?> source) {
        return DataLoader.from(source).batchSize(64).build();
    }

    @Test
    void timesAndMarkers_areTheSameInAFileAndOnATopic_andRowStepsStillGetText() throws IOException {
        IntFunction<String> fields =
                i -> "'at':'%s','day':'%d Mar 2024','n':%s,'user':{'seen':['2024-03-14']},'word':'NA'"
                        .formatted(
                                i == 5 ? "N/A" : Instant.ofEpochMilli(1710410400000L + 3_601_000L * i + i / 150),
                                1 + i % 28,
                                i % 7 == 6 ? "'NA'" : i);
        FileSource file = file(lines(200, fields)).build();
        KafkaSource<Map<String, Object>> topic = holding(lines(200, fields)).json();

        assertThat(rows(topic).schema())
                .hasToString(
                        "at: timestamp[ms, tz=UTC], day: timestamp[s], label: int64, n: int64, user: struct<seen: list<timestamp[s]>>, word: string");
        assertThat(rows(topic)).isEqualTo(file.load());
        assertThat(batches(DataLoader.from(topic)
                                .map(row -> (String) row.get("at"))
                                .build())
                        .get(0)
                        .get(0))
                .hasToString("{value=2024-03-14T10:00:00Z}");

        Features features = loader(topic).fit(PLAN.drop("user"), 200);
        assertThat(features).isEqualTo(loader(file).fit(PLAN.drop("user"), 200));
        assertThat(features.describe().get("at")).startsWith("time");
        assertThat(Rows.concat(batches(loader(topic).encodedBy(features))))
                .isEqualTo(Rows.concat(batches(loader(file).encodedBy(features))));
    }

    @Test
    void otherText_turnsAColumnOfTimesIntoText_andADeclaredTypeBlamesIt() {
        KafkaSource<?> topic = holding(Stream.of("{'at':'2024-03-14'}", "{'at':'soon'}", "{'at':'2024-03-15'}"))
                .json();

        assertThat(batches(DataLoader.from(topic).batchSize(1).build()))
                .map(batch -> batch.get(0).get("at"))
                .containsExactly(LocalDateTime.parse("2024-03-14T00:00"), "soon", "2024-03-15");
        assertThat(batches(DataLoader.from(topic)
                                .columnType("at", ColumnType.STRING)
                                .batchSize(1)
                                .build())
                        .get(0)
                        .get(0))
                .hasToString("{at=2024-03-14}");
        assertThatThrownBy(() -> batches(DataLoader.from(topic)
                        .columnType("at", new ColumnType.Timestamp(TimeUnit.SECONDS, null))
                        .build()))
                .hasMessageContainingAll("offset 1", "soon");
    }

    @Test
    void daysThatWereFittedAsCategories_stayThose() {
        DataLoader topic = loader(
                holding(lines(100, i -> "'day':'2024-03-1" + i % 3 + "'")).json());
        Features features = topic.fit(PLAN.with("day", Encoding.oneHot(7)));

        assertThat(batches(topic.encodedBy(features)).get(0).column("features").toFloatArray())
                .startsWith(0, 0, 1, 0, 0);
    }

    @Test
    void decimalsAndJdbcTimes_areNumbersAndTimes() throws IOException {
        Instant at = Instant.parse("2024-03-14T10:00:00.000001Z");
        Rows objects = Rows.of(Map.of(
                "price",
                List.of(new BigDecimal("19.99")),
                "count",
                List.of(BigDecimal.TEN),
                "third",
                List.of(new BigDecimal("0." + "3".repeat(30))),
                "at",
                List.of(java.sql.Timestamp.from(at)),
                "day",
                List.of(java.sql.Date.valueOf("2024-03-14"))));
        assertThat(objects.schema())
                .hasToString(
                        "at: timestamp[us, tz=UTC], count: int64, day: timestamp[s], price: float64, third: object");
        assertThat(objects.get(0).toString())
                .startsWith(
                        "{at=" + at + ", count=10, day=2024-03-14T00:00, price=19.99, third=0.333333333333333333333");

        String schema = record(
                "Sale", "{'name':'price','type':{'type':'bytes','logicalType':'decimal','precision':9,'scale':2}}");
        KafkaSource<Map<String, Object>> topic =
                holding(new byte[] {4, 7, (byte) 0xCF}).avro(schema);
        assertThat(rows(topic).get(0).get("price")).isEqualTo(19.99);
        assertThat(batches(DataLoader.from(topic)
                                .map(row -> ((BigDecimal) row.get("price")).toPlainString())
                                .build())
                        .get(0)
                        .get(0))
                .hasToString("{value=19.99}");
    }

    @Test
    void envelopes_areUnwrapped_withTheirTimesAndDecimals() throws IOException {
        String fields =
                "[{'field':'price','type':'bytes','name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'2'}},{'field':'at','type':'int64','name':'org.apache.kafka.connect.data.Timestamp'}]";
        String row = "{'price':'B88=','at':1710410400000}";
        String expected = "{at=2024-03-14T10:00:00Z, price=19.99}";
        KafkaSource.Builder connect = holding(Stream.of(
                "{'schema':{'type':'struct','fields':" + fields + "},'payload':" + row + "}",
                "{'schema':null,'payload':null}"));
        String change = "{'schema':{'fields':[{'field':'after','fields':" + fields + "}]},'payload':{'before':" + row
                + ",'after':%s,'op':'u'}}";

        assertThatThrownBy(() -> rows(connect.json(Sale.class))).hasMessageContaining("unwrap(Envelope.CONNECT)");
        assertThat(rows(connect.unwrap(Envelope.CONNECT).json()))
                .map(Row::toString)
                .containsExactly(expected);
        assertThat(rows(connect.json(Sale.class)))
                .map(Row::toString)
                .containsExactly("{price=19.99, at=2024-03-14T10:00:00Z}");
        assertThat(rows(holding(Stream.of(
                                change.formatted("null"), change.formatted(row), "{'after':{'price':2.5},'op':'c'}"))
                        .unwrap(Envelope.DEBEZIUM)
                        .json()))
                .map(Row::toString)
                .containsExactly(expected, "{at=null, price=2.5}");
        assertThatThrownBy(() -> rows(holding(Stream.of("{'op':'c','id':1}"))
                        .unwrap(Envelope.DEBEZIUM)
                        .json()))
                .hasMessageContaining("no Debezium change event");

        String value = record("Value", "{'name':'day','type':{'type':'int','connect.name':'io.debezium.time.Date'}}");
        String event = record(
                "Envelope",
                "{'name':'before','type':['null'," + value
                        + "]},{'name':'after','type':['null','Value']},{'name':'op','type':'string'}");
        KafkaSource.Builder changes = holding(
                avro(event, "{'before':{'Value':{'day':1}},'after':null,'op':'d'}"),
                avro(event, "{'before':{'Value':{'day':1}},'after':{'Value':{'day':19796}},'op':'u'}"));
        assertThat(rows(changes.unwrap(Envelope.DEBEZIUM).avro(event)))
                .map(Row::toString)
                .containsExactly("{day=2024-03-14T00:00}");
    }

    @Test
    void aFittedColumnThatVanishes_isAnError_andOneThatIsNullOrRareIsNot() {
        IntFunction<String> usual = i -> "'user':{'age':" + i % 50 + "},'x':" + i + (i % 100 == 0 ? ",'rare':1" : "");
        Features features = loader(holding(lines(1000, usual)).json()).fit(PLAN);
        KafkaSource<?> renamed = holding(lines(6000, i -> i < 1000 ? usual.apply(i) : "'user':{'years':7},'x':1"))
                .json();
        KafkaSource<?> nulls = holding(lines(3000, i -> "'user':null,'x':null")).json();

        for (DataLoader loader : List.of(
                loader(renamed),
                DataLoader.from(renamed)
                        .map(row -> row)
                        .badRecords(BadRecords.skip(9999))
                        .build())) {
            assertThatThrownBy(() -> batches(loader.encodedBy(features)))
                    .hasMessageContainingAll("\"user.age\"", "partition 0, offset 1000 on", "lack it");
        }
        assertThat(Rows.concat(batches(loader(nulls).encodedBy(features)))).hasSize(3000);
    }

    @Test
    void nestedFields_areFeaturesAndLabelsByPath() throws IOException {
        DataLoader loader = loader(file(lines(
                        100,
                        i -> i == 0
                                ? "'user':null"
                                : "'user':{'age':" + i % 10 + ",'home':{'city':'c" + i % 2 + "'}},'y':{'won':"
                                        + (i % 2 == 0) + "},'meta':{'a':1}"))
                .build());
        Features features = loader.fit(FeaturePlan.predicting("y.won").drop("meta", "label"));

        assertThat(features.columns()).containsExactly("user.age", "user.home.city");
        float[] served = features.encodeRequests(
                        List.of(Map.of("user", Map.of("age", 1, "home", Map.of("city", "c1")))))
                .get("features")
                .toFloatArray();
        Rows encoded = batches(
                        DataLoader.from(file(lines(2, i -> "'user':{'age':1,'home':{'city':'c1'}},'y':{'won':true}"))
                                        .build())
                                .build()
                                .encodedBy(features))
                .get(0);
        assertThat(encoded.column("features").toFloatArray()).startsWith(served);
        assertThat(served[0]).isLessThan(-1);
        assertThat(encoded.column("label").toLongArray()).containsExactly(1, 1);
        assertThatThrownBy(() -> features.encodeRequests(List.of(Map.of("user", Map.of("agee", 1)))))
                .hasMessageContainingAll("user.age,", "user.agee");
    }

    @Test
    void numbersAsText_areNumbersOrAsk() throws IOException {
        IntFunction<String> fields =
                i -> "'bytesSent':'" + 7919 * i + "','vector':'[" + i + ".5, 1]','order_id':'" + i + "'";
        DataLoader file = loader(file(lines(200, fields)).build());
        assertThatThrownBy(() -> file.fit(PLAN))
                .hasMessageContainingAll("\"bytesSent\" has \"0\"", "Encoding.standardized()")
                .hasMessageNotContaining("order_id");

        Features[] features = new Features[1];
        String log = Logs.during(() -> features[0] = file.fit(PLAN.with("bytesSent", Encoding.standardized())));
        assertThat(batches(file.encodedBy(features[0]))
                        .get(0)
                        .column("features")
                        .toFloatArray())
                .startsWith(new float[] {-1.723f, -1.723f, 0}, within(0.01f));
        assertThat(log).contains("\"order_id\" is left out");

        KafkaSource.Builder topic = holding(lines(200, fields));
        assertThat(Rows.concat(batches(DataLoader.from(topic.json())
                                .columnType("bytesSent", ColumnType.INT64)
                                .batchSize(8)
                                .build()))
                        .get(199)
                        .get("bytesSent"))
                .isEqualTo(7919L * 199);
        assertThat(rows(holding(Stream.of("{'bytesSent':'9007199254740995','share':'NA'}"))
                                .json(Sizes.class))
                        .get(0))
                .hasToString("{bytesSent=9007199254740995, share=null}");
    }

    @Test
    void aMap_isHashedByItsKeys_inTrainingAsInServing() {
        DataLoader topic = DataLoader.from(
                        holding(lines(6000, i -> "'counts':{'a" + i + "':2,'b" + i + "':1,'c" + i + "':1}"))
                                .json())
                .columnType("counts", ColumnType.map(ColumnType.FLOAT32))
                .build();
        Features features = topic.fit(PLAN);
        float[] served = features.encodeRequests(List.of(Map.of("counts", Map.of("a0", 2, "b0", 1, "c0", 1))))
                .get("features")
                .toFloatArray();

        assertThat(served[Hashing.bucket("a0", 256)]).isEqualTo(2);
        assertThat(Rows.concat(batches(topic.encodedBy(features))))
                .hasSize(6000)
                .first()
                .extracting(row -> row.get("features"))
                .isEqualTo(Tensor.of(served));
    }

    @Test
    void rowNumbersInACsvFile_areNoFeature_andDashesCanBeGivenAsAMarker() throws IOException {
        Path file = Files.writeString(
                folder.resolve("a.csv"),
                IntStream.range(0, 100)
                        .mapToObj(i -> i + "," + (i % 2 == 0 ? "--" : "x") + "," + i / 50)
                        .collect(Collectors.joining("\n", ",word,label\n", "")));

        assertThat(loader(FileSource.of(file).build()).fit(PLAN).describe())
                .containsEntry("column0", "left out: it numbers the rows");
        assertThat(Launcher.call("peek", file, "--missing=--", "--batch-size", 2, "--json")
                        .json()
                        .get(0)
                        .at("/columns/word/values"))
                .hasToString("[null,\"x\"]");
    }

    @Test
    void python_encodesNestedFieldsMapsAndListsAsText_asJavaDoes() throws Exception {
        IntFunction<String> fields =
                i -> "'user':{'age':" + i + "},'counts':{'k" + i + "':2,'kind':1},'vector':'[" + i + ".5, 1]'";
        DataLoader rows = loader(file(lines(200, fields))
                .columnType("counts", ColumnType.map(ColumnType.FLOAT32))
                .build());
        Path requests = Files.write(
                folder.resolve("requests.jsonl"),
                lines(1, fields).map(Sent::json).toList());
        Path exported = folder.resolve("model.safetensors");
        try (TableModel model = TableModel.create(rows.fit(PLAN))) {
            model.trainer().fit(rows, 3);
            model.export(exported);
            double java;
            try (var predictor = model.newPredictor()) {
                java = predictor
                        .predict(Map.of(
                                "user", Map.of("age", 0), "counts", Map.of("k0", 2, "kind", 1), "vector", "[0.5, 1]"))
                        .probabilities()
                        .get("1");
            }

            JsonNode python = Launcher.run(new ProcessBuilder(
                                    "python3",
                                    Launcher.ROOT
                                            .resolve("examples/programs/predict.py")
                                            .toString(),
                                    exported.toString())
                            .redirectInput(requests.toFile()))
                    .json()
                    .get(0);
            assertThat(python.get("1").asDouble()).isCloseTo(java, within(1e-5));
        }
    }

    @Test
    void theCommand_predictsForAFileWithNestedFields() throws IOException {
        Path file = Files.write(
                folder.resolve("a.jsonl"),
                lines(200, i -> "'user':{'rich':" + i % 2 + "},'x':" + i % 3)
                        .map(Sent::json)
                        .toList());
        Path flat = Files.writeString(folder.resolve("flat.csv"), "user.rich,x\n0,0\n1,1\n");
        Path snapshot = folder.resolve("run/model.zip");
        Launcher.call("train", file, "--label", "label", "--checkpoint", folder.resolve("run"), "--json")
                .json();

        assertThat(Launcher.call("predict", snapshot, file, "--json").json())
                .hasSize(200)
                .first()
                .satisfies(nested -> assertThat(nested.at("/probabilities/1").asDouble())
                        .isCloseTo(
                                Launcher.call("predict", snapshot, flat, "--json")
                                        .json()
                                        .get(0)
                                        .at("/probabilities/1")
                                        .asDouble(),
                                within(1e-6)));
        assertThatThrownBy(() -> FileSource.of(file).columns("user.poor").build())
                .hasMessageContaining("no column \"user.poor\"");
    }

    @Test
    void aTopicInAnotherFormat_orInAnEnvelope_namesTheSetting() {
        assertThatThrownBy(() -> rows(holding(new byte[] {8, 1}).json())).hasMessageContaining("Avro or Protobuf");
        assertThatThrownBy(
                        () -> loader(holding(Stream.of("{'after':{'label':1}}")).json())
                                .fit(PLAN))
                .hasMessageContaining("set unwrap(...)");
    }
}
