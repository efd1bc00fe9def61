package dev.millrace.acceptance;

import static dev.millrace.acceptance.Topics.BROKER;
import static dev.millrace.acceptance.Topics.drain;
import static dev.millrace.acceptance.Topics.range;
import static dev.millrace.acceptance.Topics.source;
import static dev.millrace.acceptance.Topics.take;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.acceptance.Topics.Event;
import dev.millrace.features.FeaturePlan;
import dev.millrace.features.Features;
import dev.millrace.files.FileSource;
import dev.millrace.kafka.DeadLetters;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.kafka.RecordColumn;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.loaders.Run;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.streams.BadRecord;
import dev.millrace.streams.BadRecords;
import dev.millrace.streams.RowFunction;
import dev.millrace.streams.StreamSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BadRecordsTest {
    @TempDir
    Path folder;

    /** Each has the ids 0 to 9, of which 3 and 7 are bad. */
    private LoaderBuilder<?> badIn(String place) throws IOException {
        RowFunction<Long, Event> throwing = id -> new Event(id + 0 / (id % 4 - 3));
        LoaderBuilder<Long> ids = DataLoader.from(Dataset.byRow(10, id -> id));
        Function<String, List<String>> lines = format -> range(0, 10).stream()
                .map(id -> format.formatted(id % 4 == 3 ? "x" : id))
                .toList();
        return switch (place) {
            case "dataset" -> DataLoader.from(Dataset.byRow(10, throwing));
            case "map" -> ids.map(throwing);
            case "filter" -> ids.filter(id -> 0 / (id % 4 - 3) == 0).map(Event::new);
            case "flatMap" -> DataLoader.from(StreamSource.of(range(0, 10))).flatMap(id -> List.of(throwing.apply(id)));
            case "collation" ->
                ids.map(id -> Map.of("id", id % 4 == 3 ? "x" : id)).columnType("id", ColumnType.INT64);
            case "vocabulary" ->
                ids.map(id -> Map.of("id", id, "shop", id % 4 == 3 ? 0.5 : "a"))
                        .columnType("shop", ColumnType.category());
            case "csv" ->
                DataLoader.from(FileSource.of(Files.writeString(
                                folder.resolve("a.csv"), "id\n" + String.join("\n", lines.apply("%s"))))
                        .columnType("id", ColumnType.INT64)
                        .build());
            case "jsonl" ->
                DataLoader.from(FileSource.of(Files.write(folder.resolve("a.jsonl"), lines.apply("{\"id\":%s}")))
                        .build());
            default -> {
                String topic = Topics.create(1, 0);
                BROKER.produce(
                        topic,
                        lines.apply("{\"id\":%s}").stream()
                                .map(line -> line.getBytes(UTF_8))
                                .toList());
                yield DataLoader.from(
                        KafkaSource.topic(BROKER.bootstrap(), topic).untilEnd().json(Event.class));
            }
        };
    }

    @ParameterizedTest
    @ValueSource(strings = {"dataset", "map", "filter", "flatMap", "collation", "vocabulary", "csv", "jsonl", "kafka"})
    void everyPolicy_holdsWhereverARecordIsBad(String place) throws IOException {
        LoaderBuilder<?> loader = badIn(place).batchSize(4);
        List<BadRecord> handled = new CopyOnWriteArrayList<>();

        assertThatThrownBy(() -> drain(loader))
                .isInstanceOfSatisfying(
                        DataException.class,
                        e -> assertThat(e.origin().orElseThrow().offset()).isEqualTo(3));
        assertThatThrownBy(() -> drain(loader.badRecords(BadRecords.skip(1)))).hasMessageContaining("budget of 1");
        assertThat(drain(loader.badRecords(BadRecords.skip(2)))).containsExactly(0L, 1L, 2L, 4L, 5L, 6L, 8L, 9L);
        try (Run run =
                loader.badRecords(BadRecords.handle(handled::add)).build().open()) {
            assertThat(take(run.iterator(), 99)).hasSize(8);
            assertThat(run.stats().badRecords()).isEqualTo(2);
        }
        assertThat(handled).map(bad -> bad.origin().offset()).containsExactly(3L, 7L);
    }

    @Test
    void aBadRecord_isCommittedOnlyOnceItsDeadLetterIsStored() {
        String topic = Topics.create(1, 2);
        String dead = Topics.create(1, 0);
        BROKER.produce(topic, List.of("{oops".getBytes(UTF_8), Topics.event(3)));
        var events = source(topic).untilEnd().json(Event.class);
        String broker = BROKER.bootstrap();

        assertThatThrownBy(() -> drain(DataLoader.from(events).batchSize(1).badRecords(BadRecords.handle(bad -> {
                    throw new IOException("down");
                }))))
                .hasMessageContainingAll("offset 2", "down");
        assertThat(Topics.committed(topic).getOrDefault(0, 0L)).isLessThanOrEqualTo(2);

        try (DeadLetters letters = new DeadLetters(broker, dead, Map.of())) {
            var loader = DataLoader.from(events)
                    .badRecords(BadRecords.handle(letters))
                    .build();

            assertThat(drain(loader)).endsWith(3L);
        }
        assertThat(Topics.committed(topic)).isEqualTo(Map.of(0, 4L));
        var letters = source(dead)
                .untilEnd()
                .deserializer(new StringDeserializer())
                .with(
                        RecordColumn.header("millrace.origin").asText(),
                        RecordColumn.header("millrace.cause").asText());
        try (Run run = DataLoader.from(letters).build().open()) {
            assertThat(run.iterator().next().rows())
                    .singleElement()
                    .asString()
                    .contains("value={oops", "topic " + topic + ", partition 0, offset 2", "cannot decode");
        }
    }

    @Test
    void aLetterThatIsTooLargeForItsTopic_isCutAndSaysSo() {
        String topic = Topics.create(1, 1);
        String dead = Topics.create(1, 0, Map.of("max.message.bytes", "100000"));
        Topics.BROKER.produce(topic, List.of("{".repeat(1_048_400).getBytes(UTF_8), Topics.event(1)));
        try (DeadLetters letters = new DeadLetters(Topics.BROKER.bootstrap(), dead, Map.of())) {
            assertThat(Topics.drain(DataLoader.from(source(topic).untilEnd().json(Event.class))
                            .badRecords(BadRecords.handle(letters))))
                    .containsExactly(0L, 1L);
        }

        var letters = source(dead)
                .untilEnd()
                .deserializer(new StringDeserializer())
                .with(RecordColumn.header("millrace.cut").asText());
        try (Run run = DataLoader.from(letters).build().open()) {
            assertThat(run.iterator().next().rows())
                    .singleElement()
                    .satisfies(letter -> assertThat(letter.toMap())
                            .containsEntry("millrace.cut", "to 65525 of 1048400 bytes")
                            .containsEntry("value", "{".repeat(65_525)));
        }
    }

    @Test
    void aRowPastTheLimitsOrTheBudget_orTextInAStack_isOneBadRecord() {
        List<Object> deep = List.of();
        for (int level = 0; level < 40; level++) {
            deep = List.of(deep);
        }
        Function<Map<String, ?>, LoaderBuilder<Map<String, ?>>> around =
                odd -> DataLoader.from(StreamSource.<Map<String, ?>>of(List.of(Map.of("id", 0), odd, Map.of("id", 2))))
                        .badRecords(BadRecords.skip(1));

        assertThat(Topics.drain(around.apply(Map.of("id", 1, "deep", deep)).shuffle(1)))
                .containsOnly(0L, 2L);
        assertThat(Topics.drain(around.apply(Map.of("id", 99)).buckets("id", 64)))
                .containsOnly(0L, 2L);
        assertThat(Topics.drain(around.apply(Map.of("other", 1)).buckets("id", 64)))
                .containsOnly(0L, 2L);
        assertThat(Topics.drain(around.apply(Map.of("id", "n/a")).stack("id", ElementType.INT64, List.of("id"))))
                .containsExactly(0L, 2L);
    }

    @Test
    void aMessage_cutsLongValues_andEscapesControlCharacters() {
        String hostile = "\n\033[2J" + "x".repeat(100_000);
        Features features = DataLoader.from(Dataset.byRow(10, id -> Map.of("x", id, "y", "class " + id % 2)))
                .build()
                .fit(FeaturePlan.predicting("y"));
        DataLoader rows = DataLoader.from(Dataset.of(List.of(Map.of("x", 1, "y", hostile))))
                .build();

        assertThatThrownBy(() -> Topics.drain(rows.encodedBy(features)))
                .hasMessageContaining("the label \\n\\x1b[2J" + "x".repeat(55) + "... is not one of");
        assertThatThrownBy(() -> Topics.drain(
                        DataLoader.from(Dataset.of(List.of(hostile))).map(Long::parseLong)))
                .message()
                .contains("more characters")
                .hasSizeLessThan(1200)
                .doesNotContainPattern("\\p{Cc}");
    }

    @Test
    void aRowThatFailsAfterDecoding_isSentWithItsValues_andNeverToItsOwnTopic() {
        String topic = Topics.create(1, 1);
        String dead = Topics.create(1, 0);
        try (DeadLetters letters = new DeadLetters(BROKER.bootstrap(), dead, Map.of())) {
            Function<String, LoaderBuilder<?>> failing =
                    from -> DataLoader.from(source(from).untilEnd().json())
                            .map(row -> Map.of("x", new float[] {1.5f}, "day", LocalDate.EPOCH))
                            .map(row -> Long.parseLong("no"))
                            .badRecords(BadRecords.handle(letters));
            assertThat(drain(failing.apply(topic))).isEmpty();

            assertThatThrownBy(() -> drain(failing.apply(dead))).hasMessageContaining("reads the dead-letter topic");
        }
        try (Run run = DataLoader.from(source(dead).untilEnd().deserializer(new StringDeserializer()))
                .build()
                .open()) {
            assertThat(run.iterator().next().column("value").get(0))
                    .asString()
                    .contains("\"x\":[1.5]", "\"day\":\"1970-01-01\"");
        }
    }
}
