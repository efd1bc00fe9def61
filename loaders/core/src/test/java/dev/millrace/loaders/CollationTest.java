package dev.millrace.loaders;

import static dev.millrace.loaders.Drain.batches;
import static dev.millrace.loaders.Drain.epoch;
import static dev.millrace.loaders.Drain.flat;
import static dev.millrace.loaders.Drain.numbers;
import static java.util.Arrays.asList;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Padding;
import dev.millrace.rows.Schema;
import dev.millrace.rows.Tensor;
import dev.millrace.streams.StreamSource;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What collation promises across the batches of a run. */
class CollationTest {
    private static LoaderBuilder<Object> rows(Object... values) {
        return DataLoader.from(Dataset.of(asList(values)));
    }

    private static List<String> types(List<Batch> batches, String column) {
        return batches.stream()
                .map(batch -> batch.column(column).type().toString())
                .toList();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4})
    void aLargeWholeNumberBesideAMissingOne_staysExact(int batchSize) {
        List<Long> values = asList(9007199254740995L, null, 7L);
        for (var loader : List.of(DataLoader.from(Dataset.of(values)), DataLoader.from(StreamSource.of(values)))) {
            List<Batch> batches = batches(loader.batchSize(batchSize));
            assertThat(flat(batches, "value")).isEqualTo(values);
            assertThat(types(batches, "value")).containsOnly("int64");
        }
    }

    @Test
    void typesOnlyWiden() {
        assertThat(types(batches(rows(1, 2.5, 3, null).batchSize(1)), "value"))
                .containsExactly("int64", "float64", "float64", "float64");
        Instant second = Instant.ofEpochSecond(2);
        List<Batch> times =
                batches(rows(second, Instant.ofEpochMilli(1500), second).batchSize(1));
        assertThat(types(times, "value"))
                .containsExactly("timestamp[s, tz=UTC]", "timestamp[ms, tz=UTC]", "timestamp[ms, tz=UTC]");
        assertThat(times.get(2).column("value").toLongArray()).containsExactly(2000);
        assertThat(types(batches(rows(new int[3], new int[2], new int[3]).batchSize(1)), "value"))
                .containsExactly("int32[3]", "ragged<int32>", "ragged<int32>");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void aWideningThatWouldLoseAValue_namesTheRow(int batchSize) {
        assertThatThrownBy(() -> batches(rows(2.5, 1, 9007199254740995L).batchSize(batchSize)))
                .hasMessageStartingWith("row 2: column \"value\": 9007199254740995 has no exact float64");
    }

    @Test
    void aColumnThatOnceAppeared_staysAndIsMissing() {
        List<Batch> batches =
                batches(rows(Map.of("a", 1), Map.of("b", "x"), Map.of("a", 2)).batchSize(1));
        assertThat(batches.get(2).schema()).hasToString("a: int64, b: string");
        assertThat(flat(batches, "a")).containsExactly(1L, null, 2L);
    }

    @Test
    void anObjectColumn_keepsTheUsersObjectsInLaterBatches() {
        Integer number = 1000;
        float[] array = {1};
        List<Object> values = flat(batches(rows(new Object(), number, array).batchSize(1)), "value");
        assertThat(values.get(1)).isSameAs(number);
        assertThat(values.get(2)).isSameAs(array);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void withTheFallbackOff_aMixNamesColumnAndClass(int batchSize) {
        assertThatThrownBy(() -> batches(
                        rows(Map.of("a", 1), Map.of("a", "hi")).refuseObjects().batchSize(batchSize)))
                .hasMessageContainingAll("row 1", "column \"a\"", "java.lang.String");
    }

    @Test
    void aDeclaredSchema_pinsTheTypes() {
        Schema schema = Schema.of("x", ColumnType.dense(ElementType.FLOAT32, 2)).with("y", ColumnType.INT32);
        Batch batch = batches(rows(Map.of("x", List.of(1, 0.1))).schema(schema)).get(0);
        assertThat(batch.schema()).isEqualTo(schema);
        assertThat(batch.column("x").toFloatArray()).containsExactly(1f, 0.1f);
        assertThat(batch.column("y").isMissing(0)).isTrue();

        assertThatThrownBy(() -> batches(rows(Map.of("y", 1), Map.of("y", 2.5)).schema(schema)))
                .hasMessageContaining("row 1: column \"y\": 2.5 has no exact int32");
        assertThatThrownBy(() -> batches(rows(Map.of("y", 1), Map.of("z", 1)).schema(schema)))
                .hasMessageContaining("row 1: column \"z\": the declared schema has no such column");
    }

    @Test
    void categoryCodes_followDeliveryAndNeverPrefetch() {
        DataLoader loader = DataLoader.from(Dataset.byRow(400, row -> Map.of("c", "v" + row / 2)))
                .columnType("c", ColumnType.category())
                .shuffle(3)
                .batchSize(4)
                .parallelism(4)
                .build();
        try (Run run = loader.open()) {
            List<Batch> delivered = new ArrayList<>(List.of(run.iterator().next()));
            delivered.addAll(epoch(run));

            Set<Object> seen = new LinkedHashSet<>();
            for (Batch batch : delivered) {
                Column column = batch.column("c");
                seen.addAll(column.toList());
                List<Object> byCode = List.copyOf(seen);
                assertThat(((ColumnType.Category) column.type()).vocabulary().values())
                        .isEqualTo(byCode);
                assertThat(Arrays.stream(column.toLongArray()).mapToObj(code -> byCode.get((int) code)))
                        .containsExactlyElementsOf(column.toList());
            }
            assertThat(seen).hasSize(200);
        }
    }

    @Test
    void categories_growInsideListsToo() {
        List<Batch> batches = batches(rows(List.of("b", "a"), List.of("c", "b"))
                .columnType("value", new ColumnType.ListOf(ColumnType.category()))
                .batchSize(1));
        var type = (ColumnType.ListOf) batches.get(1).column("value").type();
        assertThat(((ColumnType.Category) type.item()).vocabulary().values()).containsExactly("b", "a", "c");
        assertThat(flat(batches, "value")).containsExactly(List.of("b", "a"), List.of("c", "b"));
    }

    @Test
    void aBatchMap_givesARowForEachLeadingElement() {
        Batch batch = batches(rows(7).mapBatches(rows -> Map.of(
                        "tensor", Tensor.of(new float[] {1, 2, 3}),
                        "matrix", new int[][] {{1, 2}, {3, 4}, {5, 6}},
                        "list", List.of("a", "b", "c"))))
                .get(0);

        assertThat(batch.schema()).hasToString("list: string, matrix: int32[2], tensor: float32");
        assertThat(batch.column("tensor").toList()).containsExactly(1f, 2f, 3f);
        assertThatThrownBy(() -> batches(rows(7).mapBatches(rows -> Map.of("a", new int[2], "b", List.of(1)))))
                .hasMessageContaining("\"a\" has 2, \"b\" has 1");
    }

    @Test
    void aUsersCollateFunction_getsTheRowsAndChoosesEachBatchsShape() {
        List<Batch> batches = batches(DataLoader.from(StreamSource.of(numbers(5)))
                .batchSize(3)
                .collate(rows -> Map.of(
                        "x", new long[rows.size()][rows.get(rows.size() - 1).intValue()])));
        assertThat(types(batches, "x")).containsExactly("int64[2]", "int64[4]");
        assertThat(batches.get(1).origins().offsets()).containsExactly(3, 4);
    }

    @Test
    void padding_isPerBatchAndPerColumn() {
        record Pair(int[] source, List<Long> target) {}
        List<Batch> batches = batches(rows(
                        new Pair(new int[] {1}, List.of(5L, 6L, 7L)),
                        new Pair(new int[] {2, 3}, List.of(8L)),
                        new Pair(new int[] {4}, List.of()))
                .pad("source", Padding.with(-1).side(Padding.Side.LEFT))
                .pad("target", Padding.with(0).truncateTo(2))
                .batchSize(2));

        assertThat(batches.get(0).column("source").toLongArray()).containsExactly(-1, 1, 2, 3);
        assertThat(batches.get(0).column("source_mask").toLongArray()).containsExactly(0, 1, 1, 1);
        assertThat(batches.get(0).column("target").toLongArray()).containsExactly(5, 6, 8, 0);
        assertThat(flat(batches, "target_length")).containsExactly(2L, 1L, 0L);
        assertThat(types(batches, "source")).containsExactly("int32[2]", "int32[1]");
    }

    @Test
    void stack_joinsColumnsSideBySide() {
        Batch batch = batches(rows(
                                Map.of("a", 1, "b", new float[] {2, 3}, "y", 9),
                                Map.of("a", 4, "b", new float[] {5, 6}, "y", 8))
                        .stack("x", ElementType.FLOAT32, List.of("b", "a")))
                .get(0);
        assertThat(batch.schema()).hasToString("x: float32[3], y: int64");
        assertThat(batch.column("x").toFloatArray()).containsExactly(2, 3, 1, 5, 6, 4);
    }

    @Test
    void statistics_countPlansOverAllWorkers() {
        DataLoader loader = DataLoader.from(
                        Dataset.byRow(5000, row -> row % 7 == 0 ? Map.of("a", row) : Map.of("a", row, "b", "x")))
                .parallelism(4)
                .build();
        try (Run run = loader.open()) {
            assertThat(epoch(run)).hasSize(157);
            assertThat(run.stats().plans()).isEqualTo(2);
        }
    }
}
