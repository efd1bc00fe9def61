package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PeekTest {
    @TempDir
    Path folder;

    @Test
    void json_hasOneLineForEachBatch() throws IOException {
        Path file = Files.writeString(folder.resolve("a.jsonl"), """
                {"id":7,"at":"1970-01-01T00:00:01.5","tags":["a"]}
                {"id":null,"at":"1970-01-01T00:00:02","tags":[]}
                {"id":9007199254740995}
                """);
        List<JsonNode> batches =
                Launcher.call("peek", file, "--batch-size", 2, "--json").json();

        assertThat(batches).hasSize(2);
        assertThat(batches.get(0)).isEqualTo(Launcher.parse("""
                        {"size":2,"columns":{"id":{"type":"int64","values":[7,null]},
                        "at":{"type":"timestamp[ms]","values":[1500,2000]},
                        "tags":{"type":"list<string>","values":[["a"],[]]}}}"""));
        assertThat(batches.get(1).at("/columns/id/values/0").asLong()).isEqualTo(9007199254740995L);
    }

    @Test
    void theTable_showsThreeBatchesAndNoControlCharacters() throws IOException {
        Path file = Files.writeString(folder.resolve("a.csv"), "id,name\n1,\u001b[31mred\n,b\n" + "3,c\n".repeat(9));
        String table = Launcher.call("peek", file, "--batch-size", 2).out();

        assertThat(table).contains("Batch 3: 2 rows").doesNotContain("Batch 4").contains("""
                          column  type    shape  missing  first values
                          id      int64   [2]    1        1, -
                          name    string  [2]    0        "\\x1b[31mred", "b"
                        """);
    }

    @Test
    void anError_namesTheOptionThatSettlesIt() throws IOException {
        Path file = Files.writeString(folder.resolve("a.csv"), "day\n03/04/2024\n");
        Launcher.Result result = Launcher.call("peek", file, "--json");

        assertThat(result.exit()).isEqualTo(1);
        assertThat(result.err()).contains("a.csv, line 2", "set --date-order").hasLineCount(1);
        assertThat(Launcher.call("peek", file, "--date-order", "month-first", "--json")
                        .last()
                        .at("/columns/day/values/0")
                        .asLong())
                .isEqualTo(1709510400);
    }

    @Test
    void aFileLargerThanTheHeap_streams() throws Exception {
        Path file = folder.resolve("large.csv");
        try (Writer out = Files.newBufferedWriter(file)) {
            out.write("id,text\n");
            for (int row = 0; row < 150_000; row++) {
                out.write(row + "," + "x".repeat(1000) + "\n");
            }
        }
        ProcessBuilder peek =
                Launcher.command("peek", file, "--columns", "id", "--shuffle", 1, "--batch-size", 50_000, "--json");
        peek.environment().put("JAVA_OPTS", "-Xmx64m");

        assertThat(Launcher.run(peek).json())
                .extracting(batch -> batch.get("size").asInt())
                .containsExactly(50_000, 50_000, 50_000);
    }

    @Test
    void aFolderOfImages_givesImageAndLabel_andAContactSheet(@TempDir Path images) throws IOException {
        BufferedImage red = new BufferedImage(2, 1, BufferedImage.TYPE_INT_RGB);
        red.setRGB(0, 0, 0xFF0000);
        for (String name : List.of("dog", "cat")) {
            ImageIO.write(
                    red,
                    "png",
                    Files.createDirectory(images.resolve(name)).resolve("a.png").toFile());
        }

        JsonNode columns = Launcher.call("peek", images, "--json", "--contact-sheet", images.resolve("sheet.png"))
                .last()
                .get("columns");

        assertThat(columns.get("image").get("values").get(0)).hasToString("[[[255,0,0],[0,0,0]]]");
        assertThat(columns.get("label").get("values")).hasToString("[0,1]");
        assertThat(ImageIO.read(images.resolve("sheet.png").toFile()).getRGB(9, 150))
                .isEqualTo(0xFFFF0000);
    }
}
