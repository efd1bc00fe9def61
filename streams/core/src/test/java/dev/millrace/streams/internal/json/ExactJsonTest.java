package dev.millrace.streams.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.rows.DataException;
import dev.millrace.streams.RowUse;
import dev.millrace.streams.SourceException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.Optional;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ExactJsonTest {
    record Event(long id, float[] x, Integer count, Byte small, Double big, Instant at) {}

    private static Event read(String json) {
        return read(Event.class, json);
    }

    private static <T> T read(Class<T> type, String json) {
        var decoder = new JsonFormat<>(type).newDecoder(1, RowUse.WHOLE);
        try {
            decoder.add(ByteBuffer.wrap(json.getBytes(UTF_8)));
        } catch (Exception e) {
            throw (RuntimeException) e;
        }
        return decoder.rows().get(0);
    }

    @Test
    void values_arriveExactly() {
        Event event = read("""
                {"id": 9007199254740995, "x": [0.1, 2, NaN], "count": 3.0, "other": [1],
                 "at": "2021-03-04T06:06:07.000000891+01:00"}""");

        assertThat(event.id()).isEqualTo(9007199254740995L);
        assertThat(event.x()).containsExactly(0.1f, 2f, Float.NaN);
        assertThat(event.count()).isEqualTo(3);
        assertThat(event.big()).isNull();
        assertThat(event.at()).isEqualTo(Instant.parse("2021-03-04T05:06:07.000000891Z"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    {"id": 2.5}                     | "id": 2.5 has no exact int64
                    {"id": 99999999999999999999}    | "id"
                    {"id": "7.5"}                   | "id"
                    {"id": null}                    | "id": the value is null or absent
                    {}                              | "id": the value is null or absent
                    {"id": 1, "id": 2}              | Duplicate field
                    {"id": 1, "x": [1, null]}       | "x[1]"
                    {"id": 1, "x": [1e50]}          | 1e50 has no exact float32
                    {"id": 1, "big": 1e999}         | 1e999 has no exact float64
                    {"id": 1, "count": 1.5}         | 1.5 has no exact int32
                    {"id": 1, "small": 200}         | 200 has no exact int8
                    {"id": 1, "at": 1614834367000}  | ISO 8601
                    {"id": 1} {"id": 2}             | Trailing token
                    null                            | is null
                    """)
    void aValueThatWouldChange_isRefused(String json, String message) {
        assertThatThrownBy(() -> read(json)).isInstanceOf(DataException.class).hasMessageContaining(message);
    }

    @Property(seed = "7", tries = 2000)
    void floats_areTheNearest(
            @ForAll int digits, @ForAll @IntRange(max = 31) int shift, @ForAll @IntRange(max = 9) int scale) {
        String text = BigDecimal.valueOf(digits >> shift, scale).toString();

        assertThat(read(float[].class, "[" + text + ", -0.0, NaN, 1e-2]"))
                .containsExactly(Float.parseFloat(text), -0f, Float.NaN, 0.01f);
    }

    record Rare(BigInteger big, Date date, double[] values, Long boxed, Duration span) {}

    record Unreadable(Optional<Long> maybe) {}

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{\"big\":2.5}",
                "{\"date\":1700000000}",
                "{\"date\":\"2024-02-30\"}",
                "{\"values\":\"\"}",
                "{\"boxed\":\"7 7\"}",
                "{\"span\":5}"
            })
    void rarerTypes_areAsExact(String json) {
        assertThatThrownBy(() -> read(Rare.class, json)).isInstanceOf(DataException.class);
        assertThat(read(Rare.class, "{\"big\":2.0,\"span\":\"PT5S\"}"))
                .extracting(Rare::big, Rare::span)
                .containsExactly(BigInteger.TWO, Duration.ofSeconds(5));
    }

    @Test
    void aTypeThatCannotBeRead_isNoFaultOfTheRecord() {
        assertThatThrownBy(() -> read(Unreadable.class, "{\"maybe\":1}"))
                .isInstanceOf(SourceException.class)
                .hasMessageContainingAll("Optional", "Unreadable");
    }
}
