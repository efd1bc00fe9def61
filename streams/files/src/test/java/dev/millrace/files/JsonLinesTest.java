package dev.millrace.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.files.internal.text.TextInput;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Rows;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JsonLinesTest {
    @TempDir
    Path folder;

    private FileSource.Builder json(String text) throws IOException {
        return FileSource.of(Files.writeString(folder.resolve("data.jsonl"), text));
    }

    @Test
    void values_followTheRulesOfCollation() throws IOException {
        Rows rows = json("""
                        \uFEFF{"id": 9007199254740995, "tags": [1], "user": {"born": "1970-01-02"}, "code": "007"}\r

                        {"tags": [2, 3, 4], "id": null, "at": "2021-03-04T05:06:07.000000891Z", "code": "null"}
                        {"id": 7, "tags": [], "user": {"name": "Zo\\u00eb"}}""").build().load();

        assertThat(rows.schema())
                .hasToString(
                        "at: timestamp[ns, tz=UTC], code: string, id: int64, tags: list<int64>, user: struct<born: timestamp[s], name: string>");
        assertThat(rows.column("id").toList()).containsExactly(9007199254740995L, null, 7L);
        assertThat(rows.select(1).column("at").toLongArray()).containsExactly(1614834367000000891L);
        assertThat(rows.column("tags").toList()).hasToString("[[1], [2, 3, 4], []]");
        assertThat(rows.column("code").toList()).containsExactly("007", "null", null);
        assertThat(rows.column("user").field("name").toList()).containsExactly(null, null, "Zoë");
    }

    @Test
    void aLateDecimalOrKey_isInTheSchemaFromTheStart() throws IOException {
        FileSource source =
                json("{\"a\":1}\n".repeat(60_000) + "{\"a\":2.5,\"b\":true}").build();

        assertThat(source.schema().orElseThrow()).hasToString("a: float64, b: bool");
        assertThat(source.load().column("a").toList()).hasSize(60_001).endsWith(2.5);
    }

    @Test
    void selectionTypesAndMarkers_apply() throws IOException {
        Rows rows = json("{\"x\":[1,0.1],\"y\":\"NA\",\"z\":0}\n{\"x\":[2,3],\"y\":4}")
                .columns("y", "x")
                .columnType("x", ColumnType.dense(ElementType.FLOAT32, 2))
                .missingIn("y", "NA")
                .build()
                .load();

        assertThat(rows.schema()).hasToString("y: int64, x: float32[2]");
        assertThat(rows.column("x").toFloatArray()).containsExactly(1, 0.1f, 2, 3);
        assertThat(rows.column("y").toList()).containsExactly(null, 4L);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    {"a":1}~~{"a":                     | line 3:
                    {"a":1}~{"a":1,"a":2}              | line 2: Duplicate field
                    {"a":1}{"a":2}                     | line 1: Trailing token
                    [1,2]                              | line 1: expected one whole JSON object
                    {"a":2.5}~{"a":9007199254740995}   | line 2: column "a": 9007199254740995 has no exact float64
                    {"a":1e999}                        | line 1:
                    """)
    void aMalformedRow_namesFileAndLine(String lines, String message) {
        assertThatThrownBy(() -> json(lines.replace('~', '\n')).build().load())
                .hasMessageStartingWith(folder.resolve("data.jsonl") + ", " + message);
    }

    @Test
    void nestingAndLength_areLimited() {
        assertThatThrownBy(() -> json("{\"a\":" + "[".repeat(100_000) + "]".repeat(100_000) + "}")
                        .build())
                .hasMessageContainingAll("line 1", "nesting depth", "32");
        assertThatThrownBy(() -> json("{}\n{\"a\":\"" + "x".repeat(TextInput.MAX_ROW + 50_000) + "\"}")
                        .build())
                .hasMessageContaining("line 2: the row is longer");
    }

    @Test
    void openEndedKeys_areRefusedBeforeTheyFillTheHeap(@TempDir Path data) throws IOException {
        Path file = Files.write(
                data.resolve("keys.jsonl"),
                IntStream.range(0, 30_000)
                        .mapToObj(i -> "{\"id\":1,\"m\":{\"k" + i + "\":1}}")
                        .toList());
        assertThatThrownBy(() -> FileSource.of(file).build()).hasMessageContainingAll("different keys", "columns(...)");
        assertThat(FileSource.of(file).columns("id").build().load()).hasSize(30_000);
    }
}
