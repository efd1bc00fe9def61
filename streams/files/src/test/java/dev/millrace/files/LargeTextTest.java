package dev.millrace.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.TextNode;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Row;
import dev.millrace.rows.Schema;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Files of several blocks, whose ends fall anywhere in a row. */
class LargeTextTest {
    private static final List<String> TEXTS =
            List.of("", "é台😀", "a,b", "say \"so\"", "two\r\nlines", "x".repeat(700), " padded ");

    @Property(seed = "4", tries = 12)
    void everyRow_arrivesAsItWasWritten(@ForAll long seed, @ForAll boolean json) throws IOException {
        Random random = new Random(seed);
        String lineBreak = List.of("\n", "\r\n", "\r").get(random.nextInt(3));
        StringBuilder text = new StringBuilder(json ? "" : "id,note,price,time" + lineBreak);
        List<String> expected = new ArrayList<>();
        for (int id = 0; id < 8000; id++) {
            String note = TEXTS.get(random.nextInt(TEXTS.size()));
            Double price = random.nextInt(9) == 0
                    ? null
                    : random.nextBoolean() ? random.nextGaussian() : (Double) (random.nextInt(9999) / -100.0);
            Instant time = Instant.ofEpochMilli(1_700_000_000_000L + random.nextInt());
            expected.add("{id=%d, note=%s, price=%s, time=%s}".formatted(id, note, price, time));
            text.append(
                            json
                                    ? "{\"time\":\"%s\",\"id\":%d,\"note\":%s,\"price\":%s}"
                                            .formatted(time, id, TextNode.valueOf(note), price)
                                    : "%d,\"%s\",%s,%s"
                                            .formatted(
                                                    id, note.replace("\"", "\"\""), Objects.toString(price, ""), time))
                    .append(lineBreak);
        }
        Path file = Files.writeString(Files.createTempFile("large", json ? ".jsonl" : ".csv"), text);
        try {
            assertThat(FileSource.of(file).build().load()).map(Row::toString).isEqualTo(expected);
        } finally {
            Files.delete(file);
        }
    }

    @Test
    void rowsOfBareDelimiters_areCutIntoBlocksToo(@TempDir Path folder) throws Exception {
        FileSource source = FileSource.of(
                        Files.writeString(folder.resolve("a.csv"), "a,b\n1,2\n" + ",\n".repeat(300_000) + "3,4\n"))
                .build();

        try (var reader =
                source.splitSource().open(source.splitSource().splits().get(0), 0, Long.MAX_VALUE)) {
            assertThat(reader.next().count()).isLessThan(5000);
        }
        assertThat(source.load().column("b").toList())
                .hasSize(300_002)
                .startsWith(2L, null)
                .endsWith(null, 4L);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"a.csv|a,b|1,x|2,é", "a.jsonl|{}|{\"b\":\"x\"}|{\"b\":\"é\"}"})
    void aLateByteOfAnotherEncoding_namesTheOption(
            String name, String first, String usual, String last, @TempDir Path folder) throws IOException {
        Path file = Files.writeString(
                folder.resolve(name), first + "\n" + (usual + "\n").repeat(700_000) + last, ISO_8859_1);

        assertThatThrownBy(() -> FileSource.of(file).build()).hasMessageContaining("is not UTF-8 text; set encoding(");
    }

    @ParameterizedTest
    @ValueSource(strings = {"a.csv", "a.csv.gz"})
    void theOrderOfDayAndMonth_isFoundInTheFirstRows_howeverTheyAreStored(String name, @TempDir Path folder)
            throws IOException {
        String note = "台".repeat(100);
        Path file = folder.resolve(name);
        try (OutputStream out =
                name.endsWith("gz") ? new GZIPOutputStream(Files.newOutputStream(file)) : Files.newOutputStream(file)) {
            out.write(("day,note\n" + ("01/03/2024," + note + "\n").repeat(1000) + "13/03/2024,x\n").getBytes(UTF_8));
        }
        Schema declared = Schema.of("day", new ColumnType.Timestamp(TimeUnit.SECONDS, null))
                .with("note", ColumnType.STRING);

        assertThat(FileSource.of(file)
                        .schema(declared)
                        .build()
                        .load()
                        .column("day")
                        .toList())
                .hasSize(1001)
                .startsWith(LocalDateTime.parse("2024-03-01T00:00"));
    }

    @Test
    void aFewThousandKeys_ofWhichEachRowHasOne_areRead(@TempDir Path folder) throws IOException {
        Path file = Files.write(
                folder.resolve("a.jsonl"),
                IntStream.range(0, 4000)
                        .mapToObj(i -> "{\"note\":\"%s\",\"tags\":{\"k%d\":1}}".formatted("x".repeat(55), i % 3000))
                        .toList());

        assertThat(FileSource.of(file)
                        .build()
                        .load()
                        .select(3001)
                        .column("tags")
                        .field("k1")
                        .toList())
                .containsExactly(1L);
    }

    @Test
    void aByteOfAnotherEncoding_isNeverAQuote(@TempDir Path folder) throws IOException {
        Path file = Files.writeString(folder.resolve("a.csv"), "a,b\n" + "1,x\n".repeat(9000) + "2,ÿ", ISO_8859_1);

        assertThatThrownBy(() -> FileSource.of(file).quoted(false).build()).hasMessageContaining("set encoding(");
    }
}
