package dev.millrace.acceptance;

import static dev.millrace.acceptance.Topics.BROKER;
import static dev.millrace.acceptance.Topics.source;
import static dev.millrace.acceptance.Topics.take;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import ai.djl.Model;
import dev.millrace.acceptance.Topics.Event;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.kafka.RecordColumn;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.loaders.Run;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.streams.BadRecords;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KafkaFormatsTest {
    private static final String SCHEMA = """
            {"type": "record", "name": "Sale", "fields": [
              {"name": "id", "type": "long"},
              {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
              {"name": "tags", "type": ["null", {"type": "array", "items": "string"}]}]}""";
    /** The id 7, the time 1 ms, and the tags ["a"]. */
    private static final byte[] SALE = {14, 2, 2, 2, 2, 'a', 0};

    @TempDir
    Path folder;

    private static KafkaSource.Builder holding(byte[]... values) {
        String topic = Topics.create(1, 0);
        BROKER.produce(topic, Arrays.asList(values));
        return source(topic).untilEnd();
    }

    private static Rows rows(KafkaSource<?> source) {
        try (Run run = DataLoader.from(source).build().open()) {
            return run.iterator().next().rows();
        }
    }

    @Test
    void avro_isReadBareOrBehindARegistrysHeader() {
        byte[] framed = ByteBuffer.allocate(5 + SALE.length)
                .put((byte) 0)
                .putInt(42)
                .put(SALE)
                .array();
        String sale = "{at=1970-01-01T00:00:00.001Z, id=7, tags=[a]}";

        assertThat(rows(holding(SALE).avro(SCHEMA)).get(0)).hasToString(sale);
        assertThat(rows(holding(framed).avroWithRegistry(Map.of(42, SCHEMA)::get))
                        .get(0))
                .hasToString(sale);
        assertThatThrownBy(() -> rows(holding(framed).avro(SCHEMA))).hasMessageContaining("registry's header");
        assertThatThrownBy(() -> rows(holding(framed).avroWithRegistry(id -> null)))
                .hasMessageContaining("no schema with id 42");
    }

    @Test
    void untypedJson_bytes_andDeserializers() {
        assertThat(rows(holding("{\"a\":[1,2]}".getBytes(UTF_8), "{\"b\":\"x\"}".getBytes(UTF_8))
                        .json()))
                .map(Row::toString)
                .containsExactly("{a=[1, 2], b=null}", "{a=null, b=x}");
        assertThat(rows(holding(SALE).bytes()).column("value").get(0)).isEqualTo(SALE);
        assertThat(rows(holding("Zoë".getBytes(UTF_8)).deserializer(new StringDeserializer()))
                        .column("value")
                        .toList())
                .containsExactly("Zoë");
    }

    record Visit(String userId, Double timeSpent) {}

    @Test
    void aRecordThatMatchesNoField_isBad_andTheErrorSaysWhy() {
        Function<String, Rows> read = json -> rows(holding("{\"userId\":\"a\"}".getBytes(UTF_8), json.getBytes(UTF_8))
                .json(Visit.class));
        Function<String, String> error = json -> catchThrowable(() -> Topics.drain(
                        DataLoader.from(holding(json.getBytes(UTF_8)).json(Visit.class))))
                .getMessage();

        assertThat(error.apply("{\"user_id\":\"a\",\"time_spent\":2}"))
                .contains("offset 0", "none of the keys [user_id, time_spent] is a field of Visit", "underscores");
        assertThat(error.apply("{\"schema\":{},\"payload\":{\"userId\":\"a\"}}"))
                .contains("Kafka Connect");
        assertThat(error.apply("{\"before\":null,\"after\":{\"userId\":\"a\"},\"op\":\"c\"}"))
                .contains("Debezium");
        for (String allMissing : List.of("{}", "{\"other\":1,\"userId\":null}")) {
            assertThat(read.apply(allMissing).column("userId").toList()).containsExactly("a", null);
        }
    }

    @Test
    void keysHeadersAndTimestamps_areColumns() throws Exception {
        String topic = Topics.create(1, 0);
        Instant time = Instant.ofEpochMilli(System.currentTimeMillis());
        try (var producer = BROKER.producer(Map.of())) {
            var record = new ProducerRecord<>(topic, 0, time.toEpochMilli(), "k".getBytes(UTF_8), Topics.event(1));
            record.headers().add("shop", "north".getBytes(UTF_8));
            producer.send(record).get();
        }
        Topics.append(topic, 2, 3);

        var events = source(topic).untilEnd().json(Event.class);

        var withMore = events.with(
                RecordColumn.key("user").asText(), RecordColumn.header("shop").asText(), RecordColumn.timestamp("at"));

        Rows rows = rows(withMore);
        assertThat(rows.get(0).toMap()).isEqualTo(Map.of("id", 1L, "user", "k", "shop", "north", "at", time));
        assertThat(rows.get(1).toMap())
                .containsEntry("id", 2L)
                .containsEntry("user", null)
                .containsEntry("shop", null);
    }

    @Test
    void tombstones_areSkippedAndCounted() {
        try (Run run = DataLoader.from(
                        holding(Topics.event(0), null, Topics.event(1), null).json(Event.class))
                .build()
                .open()) {
            assertThat(take(run.iterator(), 99)).containsExactly(0L, 1L);
            assertThat(run.stats().tombstones()).isEqualTo(2);
            assertThat(run.stats().lag()).hasValue(0);
        }
    }

    @Test
    void anotherClientsRecords_trainUnderEveryCodec() throws Exception {
        String python = "/usr/bin/python3";
        assumeTrue(
                Files.exists(Path.of(python))
                        && Launcher.run(new ProcessBuilder(python, "-c", "import confluent_kafka"))
                                        .exit()
                                == 0,
                "needs python3-confluent-kafka");
        String topic = Topics.create(2, 0);
        Launcher.Result produced = Launcher.run(new ProcessBuilder(
                python, Path.of(getClass().getResource("produce.py").toURI()).toString(), BROKER.bootstrap(), topic));
        assertThat(produced.exit()).as(produced.err()).isZero();

        try (Model model = Models.of(new Models.Counter());
                OnlineTrainer trainer = Models.counting(model).open(folder)) {
            assertThat(trainer.train(Models.events(BROKER.bootstrap(), topic).build())
                            .rows())
                    .isEqualTo(2_500);
            assertThat(Arrays.copyOf(Models.weights(model), 2_500)).containsOnly(1f);
        }
    }

    @Test
    void avro_refusesBrokenText_andNeverSkipsRecordsForABrokenSchema() {
        String topic = Topics.create(1, 0);
        Topics.BROKER.produce(topic, List.of(new byte[] {0, 0, 0, 0, 1, 2, (byte) 0xE9}));
        Function<String, LoaderBuilder<?>> withSchema =
                schema -> DataLoader.from(Topics.source(topic).untilEnd().avroWithRegistry(id -> schema));

        assertThatThrownBy(() -> Topics.drain(withSchema.apply(
                        "{\"type\":\"record\",\"name\":\"R\",\"fields\":[{\"name\":\"s\",\"type\":\"string\"}]}")))
                .hasMessageContaining("not UTF-8");
        assertThatThrownBy(() ->
                        Topics.drain(withSchema.apply("{\"error_code\":500}").badRecords(BadRecords.skip(9))))
                .hasMessageContaining("not an Avro schema");
    }
}
