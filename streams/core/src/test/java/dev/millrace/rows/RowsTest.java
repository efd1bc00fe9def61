package dev.millrace.rows;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.rows.internal.codec.PackedRows;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RowsTest {
    private static Rows table(int first, int size) {
        float[][] x = new float[size][];
        Arrays.setAll(x, row -> new float[] {first + row, -1f - first - row});
        return Rows.of(Map.of("x", x, "y", LongStream.range(first, first + size).toArray()))
                .withOrigins(Origins.range(Split.INDEXED, first, size));
    }

    @Property(seed = "4", tries = 50)
    void aSelectionOverChunks_writesExactlyItsRows(@ForAll long seed, @ForAll @IntRange(min = 1, max = 700) int size) {
        int[] picks = new Random(seed).ints(size, 0, 30).toArray();
        Rows rows = Rows.concat(List.of(table(0, 10), table(5, 15).subList(5, 15), table(20, 10)))
                .select(picks);
        ByteBuffer buffer = ByteBuffer.allocateDirect(3 + 16 * size)
                .order(ByteOrder.LITTLE_ENDIAN)
                .position(3);
        rows.column("x").writeTo(buffer);
        rows.column("y").writeTo(buffer);

        assertThat(buffer.hasRemaining()).isFalse();
        for (int row = 0; row < size; row++) {
            assertThat(buffer.getFloat(3 + 8 * row + 4)).isEqualTo(-1f - picks[row]);
            assertThat(buffer.getLong(3 + 8 * size + 8 * row)).isEqualTo(picks[row]);
            assertThat(rows.origins().offset(row)).isEqualTo(picks[row]);
        }
        assertThat(rows.compact()).isEqualTo(rows);
    }

    @ParameterizedTest
    @EnumSource(ElementType.class)
    void everyElementType_survivesPackingAndSelection(ElementType type) {
        Tensor values = Tensor.of(new int[][] {{1, 0}, {0, 0}, {1, 1}}).as(type);
        ByteBuffer bytes = ByteBuffer.allocate(6 * type.bytes()).order(ByteOrder.LITTLE_ENDIAN);
        values.writeTo(bytes);
        List<ByteBuffer> packed = IntStream.range(0, 3)
                .mapToObj(row -> bytes.slice(row * 2 * type.bytes(), 2 * type.bytes()))
                .toList();

        Schema layout = Schema.of("a", ColumnType.dense(type)).with("b", ColumnType.dense(type, 1));
        Rows rows = new PackedRows(layout).unpack(packed).select(2, 1, 0);
        assertThat(rows.column("a").toLongArray()).containsExactly(1, 0, 1);
        assertThat(rows.column("b").toLongArray()).containsExactly(1, 0, 0);
    }

    @Test
    void aMissingValue_isNeverWrittenAsZero() {
        Column column =
                Rows.of(Map.of("y", Arrays.asList(1, null, 3))).select(2, 1).column("y");

        assertThat(column.toList()).containsExactly(3L, null);
        assertThatThrownBy(() -> column.writeTo(ByteBuffer.allocate(16)))
                .hasMessageStartingWith("row 1: column \"y\": the value is missing");
    }

    @Test
    void mistakes_areExplained() {
        assertThatThrownBy(() -> table(0, 2).column("z")).hasMessageContaining("the columns are x, y");
        assertThatThrownBy(() -> table(0, 2).column("x").writeTo(ByteBuffer.allocate(15)))
                .hasMessageContaining("needs 16 bytes");
        assertThatThrownBy(() -> Tensor.of(new float[5], 2, 3)).hasMessageContaining("needs 6 elements, got 5");
    }
}
