package dev.millrace.acceptance;

import static dev.millrace.acceptance.MockRegistry.framed;
import static dev.millrace.acceptance.Sent.avro;
import static dev.millrace.acceptance.Sent.batches;
import static dev.millrace.acceptance.Sent.holding;
import static dev.millrace.acceptance.Sent.json;
import static dev.millrace.acceptance.Sent.record;
import static dev.millrace.acceptance.Sent.rows;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.kafka.Envelope;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.kafka.RecordColumn;
import dev.millrace.kafka.SchemaRegistry;
import dev.millrace.loaders.DataLoader;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.streams.BadRecords;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Avro, Protobuf and JSON behind a schema registry, and Protobuf without one. */
class RegistryTest {
    private static final String OLD = record(
            "Sale",
            "{'name':'qty','type':'int'},{'name':'opens','type':{'type':'int','logicalType':'time-millis'}},"
                    + "{'name':'kind','type':{'type':'enum','name':'Kind','symbols':['A','GONE']}},{'name':'dropped','type':'string'}");
    private static final String NEW = record(
            "Sale",
            "{'name':'tax','type':'double','default':0.2},{'name':'opens','type':{'type':'long','logicalType':'time-micros'}},"
                    + "{'name':'quantity','aliases':['qty'],'type':['null','double']},{'name':'kind','type':{'type':'enum','name':'Kind','symbols':['OTHER','A'],'default':'OTHER'}},"
                    + "{'name':'tags','type':{'type':'array','items':'string'},'default':['x']}");
    private static final List<String> RESOLVED = List.of(
            "{kind=OTHER, opens=1000000, quantity=3.0, tags=[x], tax=0.2}",
            "{kind=A, opens=1000000, quantity=4.5, tags=[], tax=0.1}");
    private static final List<String> CLICKS = List.of(
            "{at=2024-03-14T10:00:00.005Z, bought=false, counts=[{key=a, value=2}], device=PHONE, id=-7, left_for=null, place={city=, floor=-1}, price=0.0, retries=4294967295, user=Zoë, vector=[0.5, 2.0]}",
            "{at=null, bought=null, counts=[], device=UNKNOWN, id=8, left_for=home, place=null, price=null, retries=null, user=, vector=[]}");

    private final String topic = Topics.create(1, 0);
    private MockRegistry mock;
    private SchemaRegistry registry;

    @BeforeEach
    void start() throws IOException {
        mock = new MockRegistry();
        registry = SchemaRegistry.at(mock.address());
    }

    @AfterEach
    void stop() {
        mock.close();
    }

    private static Path sample(String name) {
        return Launcher.ROOT
                .resolve("src/test/resources/dev/millrace/acceptance/protobuf")
                .resolve(name);
    }

    private static byte[] bytes(String name) throws IOException {
        return Files.readAllBytes(sample(name));
    }

    private KafkaSource.Builder twoVersions() throws IOException {
        return holding(
                topic,
                framed(
                        mock.register(topic + "-value", "AVRO", OLD),
                        avro(OLD, "{'qty':3,'opens':1000,'kind':'GONE','dropped':'x'}")),
                framed(
                        mock.register(topic + "-value", "AVRO", NEW),
                        avro(NEW, "{'tax':0.1,'opens':1000000,'quantity':{'double':4.5},'kind':'A','tags':[]}")));
    }

    @Test
    void avro_isResolvedToTheSubjectsLatest_andEachSchemaIsAskedForOnce() throws IOException {
        assertThat(rows(twoVersions().fromRegistry(registry)))
                .map(Row::toString)
                .isEqualTo(RESOLVED);
        assertThat(mock.requests).doesNotHaveDuplicates();
    }

    @Test
    void avro_isResolvedToAGivenSchema() throws IOException {
        KafkaSource.Builder source = twoVersions();
        assertThat(rows(source.avroWithRegistry(id -> id == 100 ? OLD : NEW, NEW)))
                .map(Row::toString)
                .isEqualTo(RESOLVED);
        assertThat(rows(source.avro(record("Mine", "{'name':'qty','type':'double'}"), registry)))
                .map(Row::toString)
                .containsExactly("{qty=3.0}", "{qty=4.5}");
        assertThatThrownBy(() -> rows(source.avro(record("Mine", "{'name':'tax','type':'double'}"), registry)))
                .hasMessageContainingAll("offset 0", "without the field \"tax\"");
    }

    @Test
    void schemasThatDisagree_areRefusedIfThereIsNoneToReadThemAs() throws IOException {
        KafkaSource.Builder source = twoVersions();
        assertThatThrownBy(() -> rows(source.avroWithRegistry(id -> id == 100 ? OLD : NEW)))
                .hasMessageContainingAll("\"qty\" is also called \"quantity\"", "fromRegistry");
    }

    @Test
    void avro_mayHaveReferences_andTheNamesAndDefaultsThatRegistriesAccept() throws IOException {
        String place = record("Place", "{'name':'zip-code','type':'int'}");
        String first = record("1st", "{'name':'place','type':'Place'}");
        mock.register("shop/place v1", "AVRO", place);
        int id = mock.register(topic + "-value", "AVRO", first, "shop/place v1");
        mock.register(
                topic + "-value",
                "AVRO",
                record(
                        "1st",
                        "{'name':'place','type':'Place'},{'name':'note','type':'string','default':null},{'name':'n','type':['null','int'],'default':5},{'name':'day','type':{'type':'int','connect.name':'io.debezium.time.Date'},'default':1}"),
                "shop/place v1");

        assertThat(rows(holding(topic, framed(id, avro(place, "{'zip-code':7}")))
                        .fromRegistry(registry)))
                .map(Row::toString)
                .containsExactly("{day=1970-01-02T00:00, n=5, note=null, place={zip-code=7}}");
    }

    @Test
    void protobuf_isReadByADescriptorSetOrARegistrysText() throws IOException {
        mock.register("shop.proto", "PROTOBUF", Files.readString(sample("shop.proto")));
        int id = mock.register(topic + "-value", "PROTOBUF", Files.readString(sample("events.proto")), "shop.proto");
        byte[] second = {2, 2};
        KafkaSource.Builder behindHeaders =
                holding(topic, framed(id, second, bytes("full.bin")), framed(id, second, bytes("sparse.bin")));

        assertThat(rows(behindHeaders.fromRegistry(registry)))
                .map(Row::toString)
                .isEqualTo(CLICKS);
        assertThat(rows(behindHeaders.protobuf(sample("events.desc"), "Click")))
                .map(Row::toString)
                .isEqualTo(CLICKS);
        assertThat(rows(holding(bytes("full.bin"), bytes("sparse.bin"))
                        .protobuf(sample("events.desc"), "shop.events.Click")))
                .map(Row::toString)
                .isEqualTo(CLICKS);
        assertThat(rows(holding(framed(id, new byte[] {4, 0, 0, 10, 1, 'a'})).fromRegistry(registry))
                        .get(0))
                .hasToString("{text=a}");
        assertThat(rows(holding(
                                framed(id, new byte[1], bytes("deletion.bin")),
                                framed(id, new byte[1], bytes("update.bin")))
                        .unwrap(Envelope.DEBEZIUM)
                        .fromRegistry(registry)))
                .map(Row::toString)
                .isEqualTo(CLICKS.subList(0, 1));
    }

    @Test
    void protobuf_isReadAsTheLatestVersionOrAGeneratedClass() {
        int id = mock.register(topic + "-value", "PROTOBUF", "syntax = \"proto3\"; message Sale { int32 qty = 1; }");
        mock.register(
                topic + "-value",
                "PROTOBUF",
                "message Other {} message Sale { optional int64 quantity = 1; optional double tax = 2 [default = 0.2]; }");
        byte[] mixin =
                com.google.protobuf.Mixin.newBuilder().setName("a").build().toByteArray();

        assertThat(rows(holding(topic, framed(id, new byte[] {0, 8, 3})).fromRegistry(registry))
                        .get(0))
                .hasToString("{quantity=3, tax=0.2}");
        assertThat(rows(holding(mixin).protobuf(com.google.protobuf.Mixin.class))
                        .get(0))
                .hasToString("{name=a, root=}");
        assertThatThrownBy(() -> rows(holding(mixin).protobuf(sample("events.desc"), "Click")))
                .hasMessageContaining("none of the value's fields");
        assertThatThrownBy(() -> holding().protobuf(sample("events.desc"), "Clik"))
                .hasMessageContaining("shop.events.Click");
        assertThatThrownBy(() -> holding().protobuf(sample("events.proto"), "Click"))
                .hasMessageContaining("--descriptor_set_out");
    }

    @Test
    void json_isReadBehindAHeader_withARegistryOrWithout() {
        KafkaSource.Builder source = holding(
                topic,
                framed(
                        mock.register(topic + "-value", "JSON", "{}"),
                        json("{'id':7}").getBytes(UTF_8)));
        assertThat(List.of(source.fromRegistry(registry), source.json(), source.json(Topics.Event.class)))
                .allSatisfy(format -> assertThat(rows(format).get(0)).hasToString("{id=7}"));
    }

    @Test
    void anOutage_isWaitedFor_andSkipsNoRecord() throws IOException {
        KafkaSource.Builder source =
                twoVersions().property("default.api.timeout.ms", 1000).property("request.timeout.ms", 1000);
        mock.outages.set(3);
        assertThat(rows(source.fromRegistry(SchemaRegistry.at(mock.address() + "/, " + mock.address()))))
                .hasSize(2);

        mock.outages.set(Integer.MAX_VALUE);
        assertThatThrownBy(() -> batches(DataLoader.from(source.fromRegistry(registry))
                        .badRecords(BadRecords.skip(9))
                        .build()))
                .hasMessageContainingAll(mock.address(), "status 500");
    }

    @Test
    void anUnknownId_isABadRecord_andAWrongAddressIsNot() {
        KafkaSource.Builder source = holding(framed(42, new byte[1]));
        assertThatThrownBy(() -> rows(source.fromRegistry(registry)))
                .isInstanceOf(DataException.class)
                .hasMessageContaining("no schema with id 42");
        assertThat(batches(DataLoader.from(source.fromRegistry(registry))
                        .badRecords(BadRecords.skip(1))
                        .build()))
                .isEmpty();
        assertThatThrownBy(() ->
                        batches(DataLoader.from(source.fromRegistry(SchemaRegistry.at(mock.address() + "/api")))
                                .badRecords(BadRecords.skip(1))
                                .build()))
                .hasMessageContaining("check its address");
    }

    @Test
    void credentials_areSent_andNeverShown(@TempDir Path folder) throws IOException {
        KafkaSource.Builder source = twoVersions();
        mock.authorization = "Bearer t0ken";
        assertThat(rows(source.fromRegistry(registry.bearerToken(() -> "t0ken"))))
                .hasSize(2);
        assertThatThrownBy(() -> rows(
                        source.fromRegistry(SchemaRegistry.at(mock.address().replace("//", "//me:hunter2@")))))
                .hasMessageContaining("refuses the credentials")
                .hasMessageNotContaining("hunter2");

        mock.authorization = "Basic " + Base64.getEncoder().encodeToString("me:a:b".getBytes(UTF_8));
        Path secrets = Files.writeString(folder.resolve("client.properties"), "basic.auth.user.info=me:a:b");
        assertThat(peek(topic, "--registry", mock.address(), "--kafka-properties", secrets)
                        .at("/columns/tax/values"))
                .hasToString("[0.2,0.1]");
    }

    @Test
    void theManualsExample_reads() throws IOException {
        twoVersions();
        String address = mock.address();
        String broker = Topics.BROKER.bootstrap();
        mock.authorization = "Basic a2V5OnNlY3JldA==";

        var registry = SchemaRegistry.at(address).basicAuth("key", "secret");
        var sales = KafkaSource.topic(broker, topic).untilEnd().fromRegistry(registry);

        assertThat(rows(sales)).map(Row::toString).isEqualTo(RESOLVED);
    }

    @Test
    void theCommand_readsEachFormat(@TempDir Path folder) throws IOException {
        holding(topic, bytes("update.bin"), bytes("update.bin"));
        assertThat(peek(
                                topic,
                                "--protobuf",
                                "Change",
                                "--descriptor-set",
                                sample("events.desc"),
                                "--unwrap",
                                "debezium")
                        .at("/columns/id/values"))
                .hasToString("[-7,-7]");

        String bare = Topics.create(1, 0);
        holding(bare, new byte[] {2}, new byte[] {4});
        assertThat(peek(
                                bare,
                                "--avro",
                                Files.writeString(folder.resolve("a.avsc"), record("A", "{'name':'n','type':'int'}")))
                        .at("/columns/n/values"))
                .hasToString("[1,2]");
    }

    private static JsonNode peek(String topic, Object... options) {
        return Launcher.call(Stream.concat(
                                Stream.of(
                                        "peek",
                                        "kafka://" + Topics.BROKER.bootstrap() + "/" + topic,
                                        "--batch-size",
                                        2,
                                        "--batches",
                                        1,
                                        "--json"),
                                Stream.of(options))
                        .toArray())
                .json()
                .get(0);
    }

    @Test
    void aFieldThatALaterVersionLacks_isNotHiddenByItsDefault() throws IOException {
        String priced = record("Sale", "{'name':'price','type':'int','default':0}");
        String renamed = record("Sale", "{'name':'cost','type':'int','default':0}");
        KafkaSource<?> source = holding(topic, framed(mock.register(topic + "-value", "AVRO", priced), new byte[] {2}))
                .fromRegistry(registry);
        assertThat(rows(source)).hasSize(1);

        holding(topic, framed(mock.register(topic + "-value", "AVRO", renamed), new byte[] {4}));
        assertThat(Rows.concat(batches(DataLoader.from(source).build())))
                .map(Row::toString)
                .containsExactly("{price=1, cost=null}", "{price=null, cost=2}");
    }

    @Test
    void anotherKindOfRecord_isNeverReadAsTheWantedOne() {
        String click = record("Click", "{'name':'page','type':'string','default':'home'}");
        int id = mock.register(
                topic + "-value", "AVRO", "[" + click + "," + record("Refund", "{'name':'cents','type':'int'}") + "]");

        assertThatThrownBy(() -> rows(holding(framed(id, new byte[] {2, 2})).avro(click, registry)))
                .hasMessageContaining("written as Refund");
        assertThatThrownBy(() ->
                        rows(holding(framed(id, new byte[] {0, 8, 1})).protobuf(sample("events.desc"), "Click")))
                .hasMessageContaining("header names shop.events.Change");
    }

    @Test
    void oneValue_isDecodedAsTheTopicsAre() throws IOException {
        var source = holding(topic, bytes("full.bin")).protobuf(sample("events.desc"), "Click");
        Rows asked = Rows.of(Map.of("row", List.of(source.decode(bytes("full.bin")))));

        assertThat(asked.column("row").get(0)).hasToString(rows(source).get(0).toString());
        assertThatThrownBy(() -> source.decode(new byte[] {-1})).isInstanceOf(DataException.class);
        assertThatThrownBy(() -> source.with(RecordColumn.key("key")).decode(bytes("full.bin")))
                .hasMessageContaining("no key");
    }
}
