package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.files.FileSource;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.Run;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Padding;
import dev.millrace.rows.Tensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The code of {@code docs/collation.md} and {@code docs/files.md}. */
class DataDocsTest {
    private static Batch first(DataLoader loader) {
        try (Run run = loader.open()) {
            return run.iterator().next();
        }
    }

    @Test
    void collation() {
        record Review(int[] tokens, String shop) {}
        var reviews = Dataset.of(List.of(new Review(new int[] {5}, "north"), new Review(new int[] {6, 7}, "south")));

        var loader = DataLoader.from(reviews)
                .columnType("shop", ColumnType.category())
                .pad("tokens", Padding.with(0).truncateTo(512))
                .build();

        assertThat(first(loader).schema())
                .hasToString("tokens: int32[2], shop: category, tokens_length: int64, tokens_mask: bool[2]");
    }

    @Test
    void files(@TempDir Path folder) throws IOException {
        Files.writeString(folder.resolve("a.csv"), "price,units,note\n2.5,3,NA\n1,4,x\n");

        var sales = FileSource.of(folder).missing("NA").build();

        var streamed = DataLoader.from(sales)
                .stack("features", ElementType.FLOAT32, List.of("price", "units"))
                .shuffle(42)
                .build();
        var inMemory = DataLoader.from(Dataset.of(sales.load())).shuffle(42).build();

        assertThat(first(streamed).column("features").toList())
                .containsExactlyInAnyOrder(Tensor.of(new float[] {2.5f, 3}), Tensor.of(new float[] {1, 4}));
        assertThat(first(inMemory).column("note").toList()).containsExactlyInAnyOrder(null, "x");
    }
}
