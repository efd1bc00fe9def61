package dev.millrace.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class BytesTest {
    private static final int[] TELLING = {
        0, 'a', 0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC1, 0xC2, 0xDF, 0xE0, 0xED, 0xEF, 0xF0, 0xF4, 0xF5
    };

    @Property(seed = "3", tries = 5000)
    void utf8_isWhatTheJdkDecodes(@ForAll long seed) {
        Random random = new Random(seed);
        byte[] bytes = ("é€😀 plain".substring(random.nextInt(3)) + "é€😀".repeat(random.nextInt(3))).getBytes(UTF_8);
        for (int changes = random.nextInt(3); changes > 0; changes--) {
            bytes[random.nextInt(bytes.length)] = (byte) TELLING[random.nextInt(TELLING.length)];
        }
        int from = random.nextInt(2);
        int to = bytes.length - random.nextInt(3);

        assertThat(Bytes.isUtf8(bytes, from, to))
                .isEqualTo(!UTF_8.newDecoder()
                        .decode(ByteBuffer.wrap(bytes, from, to - from), CharBuffer.allocate(64), true)
                        .isError());
    }

    @Property(seed = "3", tries = 3000)
    void anIsoTime_isWhatJavaReads_orIsDeclined(@ForAll long seed) {
        Random random = new Random(seed);
        OffsetDateTime time = Instant.ofEpochSecond(
                        random.nextInt() * 10L, random.nextInt(1_000_000_000) / (int) Math.pow(10, random.nextInt(10)))
                .atOffset(ZoneOffset.ofTotalSeconds(random.nextBoolean() ? 0 : 900 * (random.nextInt(100) - 50)));
        byte[] text = DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(time).getBytes(UTF_8);
        IsoTime iso = new IsoTime();
        assertThat(iso.read(text, 0, text.length)).isTrue();

        text[random.nextInt(text.length)] = (byte) "0123456789:-+.Z/".charAt(random.nextInt(16));
        if (iso.read(text, 0, text.length) && iso.zoned) {
            assertThat(Instant.ofEpochSecond(iso.seconds, iso.nanos))
                    .isEqualTo(OffsetDateTime.parse(new String(text, UTF_8)).toInstant());
        }
    }
}
