package dev.millrace.streams.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NumericRecordsTest {
    record Sample(float[] x, float weight, int shop, long label) {}

    record Renamed(
            @JsonProperty("b") long a, @JsonProperty("a") long b) {}

    private static final NumericRecords<Sample> SHORTCUT = NumericRecords.of(Sample.class);
    private static final ExactJson<Sample> JACKSON = new ExactJson<>(Sample.class);
    private static final String USUAL =
            "{\"label\": -12, \"x\":[0.25,-1.5e-3, 7 ,-0.0,0.10000000149011612],\"shop\":214748364,\"weight\":10.5}\n";

    /** The record lies in the middle of its buffer, between digits, as it may in a fetch. */
    private static Sample shortcut(String json) {
        byte[] bytes = ("11" + json + "11").getBytes(UTF_8);
        return SHORTCUT.read(ByteBuffer.wrap(bytes, 1, bytes.length - 3).slice().position(1));
    }

    private static void assertSameAsJackson(Sample read, String json) {
        assertThat(read)
                .as(json)
                .usingRecursiveComparison()
                .withEqualsForType(Float::equals, Float.class)
                .isEqualTo(JACKSON.read(json));
    }

    @Test
    void aUsualRecord_isRead() {
        Sample read = shortcut(USUAL);

        assertThat(read.x()).containsExactly(0.25f, -0.0015f, 7, -0f, 0.1f);
        assertSameAsJackson(read, USUAL);
    }

    @Property(seed = "7", tries = 3000)
    void floats_areTheNearest(
            @ForAll long digits,
            @ForAll @IntRange(max = 63) int shift,
            @ForAll @IntRange(min = 1, max = 12) int scale) {
        String text = BigDecimal.valueOf(digits >> shift, scale).toString();

        assertThat(shortcut(USUAL.replace("10.5", text)).weight()).isEqualTo(Float.parseFloat(text));
    }

    @Test
    void whateverItAcceptsAfterTypingMistakes_jacksonReadsTheSame() {
        Random random = new Random(1);
        String keys = "0123456789000--++..eE ,,:\"[]{}\t\0xN/é";
        int accepted = 0;
        for (int trial = 0; trial < 30_000; trial++) {
            StringBuilder text = new StringBuilder(USUAL);
            for (int edit = 0; edit <= trial % 3; edit++) {
                int at = random.nextInt(text.length());
                text.replace(
                        at,
                        at + random.nextInt(2),
                        random.nextInt(4) == 0 ? "" : "" + keys.charAt(random.nextInt(keys.length())));
            }
            Sample read = shortcut(text.toString());
            if (read != null) {
                accepted++;
                assertSameAsJackson(read, text.toString());
            }
        }
        assertThat(accepted).isBetween(2000, 10_000);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "{",
                "{}",
                "null",
                "{\"x\":[1],\"x\":[1],\"shop\":1,\"label\":1}",
                "{\"x\":[1e50],\"weight\":1,\"shop\":1,\"label\":1}",
                "{\"x\":[1],\"weight\":1,\"shop\":1,\"label\":9999999999999999999}"
            })
    void aMistake_isDeclined(String json) {
        assertThat(shortcut(json)).isNull();
    }

    @Test
    void annotations_areLeftToJackson() {
        assertThat(new ExactJson<>(Renamed.class).read(ByteBuffer.wrap("{\"a\":1,\"b\":2}".getBytes(UTF_8))))
                .isEqualTo(new Renamed(2, 1));
    }
}
