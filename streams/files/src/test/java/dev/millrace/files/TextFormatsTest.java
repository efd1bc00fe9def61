package dev.millrace.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.testkit.SourceContract;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Lines of plain text, JSON arrays, and the types that JSON's text has. */
class TextFormatsTest {
    @TempDir
    Path folder;

    private FileSource.Builder file(String name, String text) throws IOException {
        return FileSource.of(Files.writeString(folder.resolve(name), text));
    }

    @Test
    void everyLine_isARowAsItIsWritten() throws IOException {
        FileSource source =
                file("a.txt", "\uFEFF one, \"two\"\r\n\nNA\rgröße\n").build();
        assertThat(SourceContract.check(source, 0))
                .map(row -> row.get("text"))
                .containsExactly(" one, \"two\"", "", "NA", "größe");
        assertThat(file("empty.txt", "").build().load()).isEmpty();
        assertThat(SourceContract.check(
                        file("n.txt", "1\nx\n3")
                                .columnType("text", ColumnType.INT32)
                                .build(),
                        1))
                .hasToString("[{text=1}, {text=3}]");
    }

    @Property(seed = "4", tries = 30)
    void anArray_hasTheRowsOfItsLines_howeverItIsSpaced(@ForAll long seed) throws IOException {
        Random random = new Random(seed);
        ObjectMapper json = new ObjectMapper();
        List<String> texts = List.of("],[", "\\", "\"}", "{\n", "größe".repeat(40), "");
        List<Map<String, Object>> rows = IntStream.range(0, 1 + random.nextInt(random.nextBoolean() ? 5 : 6000))
                .mapToObj(i -> Map.<String, Object>of(
                        "id", (long) i, "tags", List.of(Map.of("text", texts.get(random.nextInt(texts.size()))))))
                .toList();
        String text =
                (random.nextBoolean() ? json.writer() : json.writerWithDefaultPrettyPrinter()).writeValueAsString(rows);
        Path file = Files.writeString(
                Files.createTempFile("array", ".json"),
                (random.nextBoolean() ? "\uFEFF\n" + text.replace("\n", "\r\n") + "\n" : text));
        try {
            assertThat(FileSource.of(file).build().load()).map(Row::toMap).isEqualTo(rows);
        } finally {
            Files.delete(file);
        }
    }

    @Test
    void anArray_keepsTheContract_andNamesTheLineOfABadRow() throws IOException {
        String rows = IntStream.range(0, 900)
                .mapToObj(i -> i == 700 ? "7" : "{\n\"id\": " + i + "}")
                .collect(Collectors.joining(",\n", "[\n", "\n]"));
        FileSource source = file("a.json", rows).build();

        assertThat(SourceContract.check(source, 1)).hasSize(899);
        assertThatThrownBy(source::load).hasMessageContaining("line 1402: expected one whole JSON object");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
  [{"a":1},{"a":2}      | does not end
  [{"a":1},             | does not end
  [{"a":"1}]            | does not end
  [{"a":1},]            | a comma too many
  [{"a":1}] [{"a":2}]   | text follows the end
  [{"a":1} {"a":2}]     | Trailing token
  []                    | is empty
  """)
    void aMalformedArray_isRefused(String text, String message) {
        assertThatThrownBy(() -> file("a.json", text).build().load()).hasMessageContaining(message);
    }

    @Test
    void markers_areMissingAmongNumbersAndTimes_alsoInABlockOfTheirOwn() throws IOException {
        String markers = "{\"n\":\"NA\",\"at\":\"N/A\",\"word\":\"NA\",\"user\":{\"ok\":\"?\"}}\n".repeat(9000);
        Rows rows = file("a.jsonl", markers + "{\"n\":2,\"at\":\"2024-03-14\",\"word\":\"DE\",\"user\":{\"ok\":true}}")
                .build()
                .load();

        assertThat(rows.schema()).hasToString("at: timestamp[s], n: int64, user: struct<ok: bool>, word: string");
        assertThat(rows.select(0, 8999, 9000))
                .map(Row::toString)
                .containsExactly(
                        "{at=null, n=null, user={ok=null}, word=NA}",
                        "{at=null, n=null, user={ok=null}, word=NA}",
                        "{at=2024-03-14T00:00, n=2, user={ok=true}, word=DE}");
    }

    @Test
    void aDeclaredType_readsTextExactly() throws IOException {
        FileSource source = file(
                        "a.jsonl",
                        "{\"n\":\"9007199254740995\"}\n{\"n\":7}\n{\"n\":\"7.5\"}\n{\"n\":\"1,234\"}\n{\"n\":\"NA\"}")
                .columnType("n", ColumnType.INT64)
                .build();
        assertThat(SourceContract.check(source, 2))
                .map(row -> row.get("n"))
                .containsExactly(9007199254740995L, 7L, null);
        assertThatThrownBy(
                        () -> file("b.jsonl", "{\"at\":\"03/04/2024\"}").build().load())
                .hasMessageContainingAll("line 1", "dateOrder");
    }

    @Test
    void openEndedKeys_areReadAsAMap() throws IOException {
        String lines = IntStream.range(0, 30_000)
                .mapToObj(i -> "{\"id\":1,\"m\":{\"k" + i + "\":1,\"a\":2.5}}")
                .collect(Collectors.joining("\n"));
        assertThatThrownBy(() -> file("a.jsonl", lines).build()).hasMessageContainingAll("as a map", "\"m\"");
        Rows rows = file("a.jsonl", lines)
                .columnType("m", ColumnType.map(ColumnType.FLOAT32))
                .build()
                .load();

        assertThat(rows).hasSize(30_000);
        assertThat(rows.get(29_999)).hasToString("{id=1, m=[{key=k29999, value=1.0}, {key=a, value=2.5}]}");
    }
}
