package dev.millrace.streams.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.Split;
import dev.millrace.rows.internal.collate.Collator;
import dev.millrace.streams.RowUse;
import dev.millrace.streams.internal.chunks.Parsed;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.statistics.Statistics;
import org.junit.jupiter.api.Test;

/** Jackson is the reference for objects, and the collation of those for columns. */
class JsonDecodingTest {
    private static final RowUse COLLATED = new RowUse(true, null);

    enum Device {
        PHONE,
        TABLET
    }

    record Place(String city, int zone) {}

    record Event(
            long id,
            float score,
            Double price,
            Short small,
            Boolean flag,
            String name,
            Instant at,
            float[] x,
            List<Long> tags,
            Place place,
            Device device) {}

    record Checked(long id) {
        Checked {
            id = Math.abs(id);
        }
    }

    record Doubled(long id) {
        @Override
        public long id() {
            return 2 * id;
        }
    }

    record Outer(List<Checked> inner) {}

    record Renamed(@JsonProperty("b") long a) {}

    @Property(seed = "5", tries = 4000)
    void aMap_isWhatJacksonReads(@ForAll long seed, @ForAll boolean damage) {
        RandomJson json = new RandomJson(new Random(seed));
        String text = json.object(3);
        byte[] bytes = damage ? json.damaged(text) : text.getBytes(UTF_8);

        List<?> own = decode(Map.class, RowUse.WHOLE, List.of(bytes));

        assertThat(own)
                .isEqualTo(byJackson(Map.class, bytes))
                .hasToString(byJackson(Map.class, bytes).toString());
        assertThat(damage || own.size() == 1).isTrue();
    }

    @Property(seed = "5", tries = 4000)
    void aRecord_isWhatJacksonReads(@ForAll long seed, @ForAll boolean damage) {
        RandomJson json = new RandomJson(new Random(seed));
        String text = event(json, 20);
        byte[] bytes = damage ? json.damaged(text) : text.getBytes(UTF_8);

        assertThat(shown(decode(Event.class, RowUse.WHOLE, List.of(bytes))))
                .isEqualTo(shown(byJackson(Event.class, bytes)));
    }

    @Property(seed = "5", tries = 600)
    void columns_areWhatTheObjectsCollateTo(@ForAll long seed, @ForAll boolean typed) {
        RandomJson json = new RandomJson(new Random(seed));
        List<byte[]> records = Stream.generate(() -> event(json, 300))
                .limit(12)
                .map(text -> json.random().nextInt(10) == 0 ? json.damaged(text) : text.getBytes(UTF_8))
                .toList();
        Class<?> type = typed ? Event.class : Map.class;
        List<?> objects = decode(type, RowUse.WHOLE, records);

        Parsed<?> parsed = (Parsed<?>) decode(type, COLLATED, records);

        assertThat(shown(parsed)).isEqualTo(shown(objects));
        Rows columns = parsed.columns(Origins.range(Split.INDEXED, 0, parsed.size()));
        if (columns != null) {
            Rows collated = Collator.standard().toRows(objects);
            Rows conformed = parsed.as(collated.schema(), Schema.empty(), collated.origins());
            Statistics.label("in columns").collect(conformed != null);
            assertThat(conformed == null ? collated : conformed).isEqualTo(collated);
        } else {
            Statistics.label("in columns").collect(false);
        }
        Statistics.label("in columns").coverage(coverage -> coverage.check(true).percentage(share -> share > 40));
    }

    @Test
    void aRecordWithCodeOfItsOwn_isAlwaysMade() {
        List<byte[]> negative = List.of("{\"id\":-2,\"zone\":1,\"inner\":[{\"id\":-2}],\"b\":3}".getBytes(UTF_8));

        assertThat(decode(Place.class, COLLATED, negative)).isInstanceOf(Parsed.class);
        for (Class<?> type : List.of(Checked.class, Doubled.class, Outer.class, Renamed.class)) {
            assertThat(decode(type, COLLATED, negative))
                    .isNotInstanceOf(Parsed.class)
                    .isEqualTo(byJackson(type, negative.get(0)))
                    .hasSize(1);
        }
    }

    record Pay(long id, BigDecimal amount) {}

    @Test
    void aRecordThatFailsInAnyWay_leavesNoRow() {
        var decoder = new JsonFormat<>(Pay.class).newDecoder(2, COLLATED);

        assertThatThrownBy(() -> decoder.add(ByteBuffer.wrap("{\"id\":1,\"amount\":NaN}".getBytes(UTF_8))))
                .hasMessageContaining("amount");
        assertThatCode(() -> decoder.add(ByteBuffer.wrap("{\"id\":2}".getBytes(UTF_8))))
                .doesNotThrowAnyException();

        assertThat(((Parsed<Pay>) decoder.rows()).columns(Origins.range(Split.INDEXED, 0, 1)))
                .map(Row::toString)
                .containsExactly("{id=2, amount=null}");
    }

    @Test
    void aFewKeys_areNotWidenedToThousands() {
        Parsed<?> parsed = (Parsed<?>) decode(Map.class, COLLATED, List.of("{\"k0\":1}".getBytes(UTF_8)));
        IntFunction<Schema> keys = count -> Schema.of(
                IntStream.range(0, count).boxed().collect(Collectors.toMap(key -> "k" + key, key -> ColumnType.INT64)));

        assertThat(parsed.as(keys.apply(20), Schema.empty(), Origins.range(Split.INDEXED, 0, 1)))
                .hasSize(1);
        assertThat(parsed.as(keys.apply(2000), Schema.empty(), Origins.range(Split.INDEXED, 0, 1)))
                .isNull();
    }

    @Test
    void aKeyThatNothingUses_isNotDecoded() {
        List<?> rows = decode(
                Map.class,
                new RowUse(true, Set.of("a")),
                List.of("{\"b\":[1e999,{}],\"a\":1}".getBytes(UTF_8), "{\"b\":[,\"a\":1}".getBytes(UTF_8)));

        assertThat(rows).hasToString("[{a=1}]");
    }

    @Test
    void openEndedKeys_giveUpTheColumns_andLoseNoRecord() {
        List<byte[]> records = IntStream.range(0, 4000)
                .mapToObj(row -> IntStream.range(0, 20)
                        .mapToObj(key -> "\"k" + row + "_" + key + "\":1")
                        .collect(Collectors.joining(",", "{", "}"))
                        .getBytes(UTF_8))
                .toList();

        Parsed<?> parsed = (Parsed<?>) decode(Map.class, COLLATED, records);

        assertThat(parsed.columns(Origins.range(Split.INDEXED, 0, 4000))).isNull();
        assertThat(parsed)
                .hasSize(4000)
                .allSatisfy(map -> assertThat((Map<?, ?>) map).hasSize(20));
    }

    @Test
    @SuppressWarnings("unchecked")
    void aMap_canBeChanged_withoutChangingAnother() {
        byte[] record = "{\"b\":1,\"a\":null}".getBytes(UTF_8);
        List<Map<String, Object>> maps =
                (List<Map<String, Object>>) decode(Map.class, RowUse.WHOLE, List.of(record, record, record));

        maps.get(0).put("a", 2);
        maps.get(1).put("c", 3);
        maps.get(1).keySet().remove("b");

        assertThat(Collator.standard().toRows(maps)).hasToString("3 rows of a: int64, b: int64, c: int64");
        assertThat(maps).hasToString("[{b=1, a=2}, {a=null, c=3}, {b=1, a=null}]");
    }

    private static List<String> shown(List<?> objects) {
        return objects.stream()
                .map(object -> object instanceof Event event
                        ? event.toString().replace(String.valueOf((Object) event.x), Arrays.toString(event.x))
                        : object.toString())
                .toList();
    }

    /** One value in so many is of any kind. */
    private static String event(RandomJson json, int oneIn) {
        Random random = json.random();
        Map<String, Supplier<String>> fields = new LinkedHashMap<>();
        fields.put("id", () -> "" + random.nextInt());
        fields.put("score", () -> random.nextBoolean() ? "" + random.nextInt(99) : "" + random.nextGaussian());
        fields.put("price", () -> json.pick(List.of("null", "7", "-0.25", "1e-3")));
        fields.put("small", () -> json.pick(List.of("null", "-7", "300")));
        fields.put("flag", () -> "" + random.nextBoolean());
        fields.put("name", () -> json.pick(List.of("null", "\"\"", "\"Zo\\u00eb\"", "\"台式机\"")));
        fields.put(
                "at",
                () -> '"'
                        + Instant.ofEpochMilli(random.nextInt() * (random.nextBoolean() ? 1000L : 1))
                                .toString()
                        + '"');
        fields.put("x", () -> json.list(() -> "" + random.nextFloat()));
        fields.put("tags", () -> json.list(() -> json.pick(List.of("null", "1", "22"))));
        fields.put("place", () -> json.pick(List.of("null", "{\"zone\":3}", "{\"zone\":4,\"city\":\"Lyon\"}")));
        fields.put("device", () -> '"' + json.pick(List.of(Device.values())).name() + '"');
        return fields.entrySet().stream()
                .filter(field -> field.getKey().matches("id|score") || random.nextInt(8) > 0)
                .map(field -> '"' + field.getKey() + "\":"
                        + (random.nextInt(oneIn) == 0
                                ? json.value(1)
                                : field.getValue().get()))
                .collect(Collectors.joining(",", "{", "}"));
    }

    /** Leaves out the bad records. Each lies between other bytes, as in a fetch. */
    private static List<?> decode(Class<?> type, RowUse use, List<byte[]> records) {
        var decoder = new JsonFormat<>(type).newDecoder(records.size(), use);
        for (byte[] record : records) {
            ByteBuffer fetch = ByteBuffer.allocate(record.length + 4)
                    .put((byte) '"')
                    .put(record)
                    .put("1\"}".getBytes(UTF_8));
            try {
                decoder.add(fetch.slice(1, record.length));
            } catch (Exception e) {
                assertThat(e).isInstanceOf(DataException.class);
            }
        }
        return decoder.rows();
    }

    private static List<?> byJackson(Class<?> type, byte[] record) {
        try {
            return List.of(new ExactJson<>(type).read(record, 0, record.length));
        } catch (DataException e) {
            return List.of();
        }
    }
}
