package dev.millrace.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.sampling.Length;
import dev.millrace.spi.SplitInfo;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class SeekingTest {
    private static final List<String> BREAKS = List.of("\n", "\r\n", "\r");

    @Property(seed = "1", tries = 40)
    void textThatIsOpenedAtASeekPoint_hasTheRowsThatWereThere(
            @ForAll long seed, @ForAll boolean json, @ForAll boolean declared) throws Exception {
        Random random = new Random(seed);
        String space = random.nextBoolean() ? " " : "";
        Charset encoding = random.nextBoolean() ? UTF_8 : StandardCharsets.ISO_8859_1;
        Supplier<String> lineBreak = () -> BREAKS.get(random.nextInt(BREAKS.size()));
        StringBuilder text =
                new StringBuilder(encoding.equals(UTF_8) ? "\uFEFF" : "").append(json ? "" : "id," + space + "note\n");
        for (int id = 0; id < 3000; id++) {
            String note =
                    random.nextInt(4) > 0 || json ? "é" + id : "a" + lineBreak.get() + lineBreak.get() + id + ",\"\"b";
            text.append(
                            json
                                    ? "{\"id\":%d,\"note\":\"%s\"}".formatted(id, note)
                                    : "%d,%s\"%s\"".formatted(id, space, note))
                    .append(lineBreak.get());
            text.append(random.nextInt(5) > 0 ? "" : (json || random.nextBoolean() ? "" : ",") + lineBreak.get());
        }
        Path file = Files.writeString(Files.createTempFile("seeking", json ? ".jsonl" : ".csv"), text, encoding);
        try {
            FileSource.Builder builder = FileSource.of(file).encoding(encoding);
            FileSource source = (declared
                            ? builder.schema(Schema.of("id", ColumnType.INT64).with("note", ColumnType.STRING))
                            : builder)
                    .build();
            Rows all = source.load();
            SplitInfo split =
                    source.splitSource().measure(source.splitSource().splits().get(0));

            assertThat(split.rows()).isEqualTo(Length.of(all.size()));
            assertThat(split.seekPoints()).hasSizeGreaterThan(3);
            for (long point : split.seekPoints()) {
                int to = (int) Math.min(all.size(), point + 1 + random.nextInt(300));
                assertThat(Parts.read(source, point, to)).isEqualTo(all.subList((int) point, to));
            }
        } finally {
            Files.delete(file);
        }
    }
}
