package dev.millrace.loaders;

import static dev.millrace.loaders.Drain.batches;
import static dev.millrace.loaders.Drain.epoch;
import static dev.millrace.loaders.Drain.flat;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Padding;
import dev.millrace.streams.BadRecords;
import dev.millrace.streams.StreamSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** One value of another type never makes bad records of its neighbours. */
class OddValueTest {
    private static final long ID = 1234567890123456789L;

    private final List<Long> bad = new ArrayList<>();

    private static List<Map<String, Object>> rows(Object usual, Object odd, int at) {
        return IntStream.range(0, 40)
                .mapToObj(row -> Map.of("x", row == at ? odd : usual))
                .toList();
    }

    private LoaderBuilder<?> noting(LoaderBuilder<?> builder) {
        return builder.badRecords(
                BadRecords.handle(record -> bad.add(record.origin().offset())));
    }

    static Stream<Arguments> cases() {
        UnaryOperator<LoaderBuilder<?>> pad = loader -> loader.pad("x", Padding.with(0));
        UnaryOperator<LoaderBuilder<?>> stack = loader -> loader.stack("x", ElementType.FLOAT32, List.of("x"));
        UnaryOperator<LoaderBuilder<?>> tensor =
                loader -> loader.mapBatches(rows -> Map.of("x", rows.column("x").toTensor()));
        UnaryOperator<LoaderBuilder<?>> none = loader -> loader;
        return Stream.of(1, 8)
                .flatMap(size -> Stream.of(
                        Arguments.of(List.of(1, 2), List.of("a"), pad, size),
                        Arguments.of(List.of(1, 2), 7, pad, size),
                        Arguments.of(List.of(1, 2), "text", pad, size),
                        Arguments.of(new float[] {1, 2}, Map.of("a", 1), pad, size),
                        Arguments.of(1, "n/a", stack, size),
                        Arguments.of(List.of(1.5, 2.5), "n/a", stack, size),
                        Arguments.of(new float[] {1, 2}, "n/a", tensor, size),
                        Arguments.of(ID, 0.5, none, size),
                        Arguments.of(List.of(ID, 1L), List.of(0.5), none, size)));
    }

    @ParameterizedTest
    @MethodSource("cases")
    void itIsTheOnlyBadRecord(Object usual, Object odd, UnaryOperator<LoaderBuilder<?>> steps, int batchSize) {
        Object clean = flat(batches(steps.apply(DataLoader.from(StreamSource.of(rows(usual, odd, -1))))), "x")
                .get(0);

        List<Batch> batches = batches(noting(steps.apply(
                DataLoader.from(StreamSource.of(rows(usual, odd, 16))).batchSize(batchSize))));

        assertThat(bad).containsExactly(16L);
        assertThat(flat(batches, "x")).isEqualTo(Collections.nCopies(39, clean));
    }

    private static LoaderState stateAfter(int batches, DataLoader loader) {
        try (Run run = loader.open()) {
            return LoaderState.fromJson(epochUpTo(batches, run).stateAfter().toJson());
        }
    }

    private static Batch epochUpTo(int batches, Run run) {
        var loop = run.iterator();
        return Stream.generate(loop::next).skip(batches - 1).findFirst().orElseThrow();
    }

    @Test
    void aStateRemembersThatAColumnHasHeldIds() {
        DataLoader loader = noting(DataLoader.from(Dataset.of(rows(ID, 0.5, 5))).batchSize(1))
                .build();
        LoaderState state = stateAfter(5, loader);
        bad.clear();

        try (Run run = loader.open(state)) {
            assertThat(flat(epoch(run), "x")).isEqualTo(Collections.nCopies(34, ID));
        }
        assertThat(bad).containsExactly(5L);
    }

    @Test
    void aTypeCanBeDeclaredOnResuming_butNotChanged() {
        var rows = DataLoader.from(Dataset.of(rows("a", 1, 2))).batchSize(4);
        LoaderState widened = stateAfter(2, rows.build());
        assertThat(widened.schema().type("x")).isEqualTo(ColumnType.OBJECT);

        try (Run run = rows.columnType("x", ColumnType.category()).build().open(widened)) {
            List<Batch> rest = epoch(run);
            assertThat(rest).hasSize(8).allMatch(batch -> batch.column("x").type() instanceof ColumnType.Category);
            assertThatThrownBy(() ->
                            rows.columnType("x", ColumnType.STRING).build().open(run.state()))
                    .hasMessageContaining("declared types was");
        }
    }
}
