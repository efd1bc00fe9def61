package dev.millrace.loaders;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.loaders.internal.plan.Blueprint;
import dev.millrace.loaders.internal.plan.RemoteTasks;
import dev.millrace.loaders.internal.plan.RemoteWorkers;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.WithColumns;
import dev.millrace.streams.BadRecords;
import dev.millrace.streams.StreamSource;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** What crosses to a worker and back, through the worker's own code and with no network. */
class RemoteValuesTest {
    private static DataLoader remote(DataLoader loader) {
        RemoteTasks tasks = new RemoteTasks(Blueprint.planOf(loader));
        return loader.blueprint()
                .changed(plan -> plan.with(new RemoteWorkers() {
                    @Override
                    public int tasksInFlight() {
                        return 2;
                    }

                    @Override
                    public byte[] execute(byte[] task) {
                        return tasks.run(task);
                    }

                    @Override
                    public String waitingFor() {
                        return "nothing";
                    }
                }));
    }

    private static List<String> rows(DataLoader loader) {
        List<String> rows = new ArrayList<>();
        try (Run run = loader.open()) {
            run.forEach(batch -> batch.rows().forEach(row -> rows.add(batch.schema() + " " + row.toMap())));
            rows.add("bad: " + run.stats().badRecords());
        }
        return rows;
    }

    private static void assertSameRemotely(LoaderBuilder<?> loader) {
        assertThat(rows(remote(loader.build()))).hasSizeGreaterThan(1).isEqualTo(rows(loader.build()));
    }

    private static LoaderBuilder<Long> stream() {
        return DataLoader.from(StreamSource.of(Drain.numbers(8)));
    }

    @Test
    void aSourcesValues_arriveAsTheyAre() {
        List<Object> values = List.of(
                0.1f,
                (short) 3,
                BigInteger.TEN.pow(20),
                new BigDecimal("1.50"),
                Instant.ofEpochSecond(1, 1),
                "cut " + (char) 0xD83D,
                "x".repeat(20_000_001),
                new WithColumns<>(Map.of("a", 1), Map.of("key", "k")));

        assertSameRemotely(DataLoader.from(StreamSource.of(values))
                .map(value ->
                        value.getClass().getSimpleName() + value.toString().hashCode()));
    }

    @Test
    void badRows_followThePolicy() {
        Function<Object, LoaderBuilder<?>> withThird =
                third -> stream().map(id -> id == 2 ? third : Map.of("x", List.of(1.5)));

        assertThatThrownBy(() -> rows(remote(withThird.apply(null).build())))
                .hasMessageContaining("row 2: the row is null");
        assertSameRemotely(withThird.apply(null).badRecords(BadRecords.skip(1)));
        assertSameRemotely(
                withThird.apply(Map.of("x", List.of(9007199254740993L, 1.5))).badRecords(BadRecords.skip(1)));
    }

    @Test
    void declaredTypes_apply() {
        assertSameRemotely(
                stream().map(id -> Map.of("x", new BigDecimal("1.5"))).columnType("x", ColumnType.FLOAT64));
        assertSameRemotely(DataLoader.from(Dataset.ofColumns(Map.of("shop", List.of("b", "a", "b"))))
                .columnType("shop", ColumnType.category()));
    }

    @Test
    void anObjectColumn_isRefused_andNotSkippedRowByRow() {
        var loader = DataLoader.from(Dataset.byRow(8, id -> Map.of("own", new Object())))
                .badRecords(BadRecords.skip(99))
                .build();

        assertThatThrownBy(() -> rows(remote(loader))).hasMessageContaining("\"own\" holds Java objects");
    }
}
