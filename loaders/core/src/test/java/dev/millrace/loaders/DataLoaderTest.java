package dev.millrace.loaders;

import static dev.millrace.loaders.Drain.batches;
import static dev.millrace.loaders.Drain.epoch;
import static dev.millrace.loaders.Drain.flat;
import static dev.millrace.loaders.Drain.numbers;
import static dev.millrace.loaders.Drain.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import akka.stream.javadsl.Source;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import dev.millrace.sampling.LastBatch;
import dev.millrace.sampling.Sampler;
import dev.millrace.streams.RowFunction;
import dev.millrace.streams.StreamSource;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class DataLoaderTest {
    private static List<Supplier<LoaderBuilder<?>>> inputsOf23Rows() {
        return List.of(
                () -> DataLoader.from(Dataset.ofColumns(
                        Map.of("value", LongStream.range(0, 23).toArray()))),
                () -> DataLoader.from(Dataset.of(numbers(23))),
                () -> DataLoader.from(Dataset.byRow(23, index -> index)),
                () -> DataLoader.from(Dataset.inBulk(23, indices -> Rows.of(Map.of("value", indices)))),
                () -> DataLoader.from(StreamSource.of(numbers(23))),
                () -> DataLoader.from(StreamSource.of(Source.from(numbers(23)))));
    }

    @ParameterizedTest
    @MethodSource("inputsOf23Rows")
    void batches_dependOnNeitherPrefetchNorParallelism(Supplier<LoaderBuilder<?>> input) {
        List<List<Object>> expected = values(batches(input.get().shuffle(9).batchSize(5)), "value");
        assertThat(expected).extracting(List::size).containsExactly(5, 5, 5, 5, 3);
        assertThat(expected.stream().flatMap(List::stream).toList())
                .containsExactlyInAnyOrderElementsOf(numbers(23))
                .isNotEqualTo(numbers(23));

        for (int parallelism : new int[] {1, 4}) {
            for (int prefetch : new int[] {1, 2, 3, 100}) {
                var builder = input.get()
                        .shuffle(9)
                        .batchSize(5)
                        .parallelism(parallelism)
                        .prefetch(prefetch);
                assertThat(values(batches(builder), "value")).isEqualTo(expected);
            }
        }
    }

    @ParameterizedTest
    @MethodSource("inputsOf23Rows")
    void aSecondLoop_isTheNextEpoch(Supplier<LoaderBuilder<?>> input) {
        DataLoader loader = input.get().shuffle(9).batchSize(5).build();
        try (Run run = loader.open();
                Run later = loader.open(1)) {
            List<Object> first = flat(epoch(run), "value");
            List<Batch> second = epoch(run);

            assertThat(flat(second, "value"))
                    .isNotEqualTo(first)
                    .containsExactlyInAnyOrderElementsOf(first)
                    .isEqualTo(flat(epoch(later), "value"));
            assertThat(second).extracting(Batch::epoch).containsOnly(1L);
        }
    }

    @ParameterizedTest
    @MethodSource("inputsOf23Rows")
    void theLastBatch_canBeDropped(Supplier<LoaderBuilder<?>> input) {
        assertThat(flat(batches(input.get().batchSize(5).lastBatch(LastBatch.DROP)), "value"))
                .isEqualTo(numbers(20));
    }

    @Test
    void aFilter_shrinksADatasetsBatchesAndNotAStreams() {
        Predicate<Long> kept = row -> row < 2 || row > 8;
        assertThat(batches(DataLoader.from(Dataset.of(numbers(12))).filter(kept).batchSize(4)))
                .extracting(Batch::size)
                .containsExactly(2, 3);
        assertThat(batches(DataLoader.from(StreamSource.of(numbers(12)))
                        .filter(kept)
                        .batchSize(4)))
                .extracting(Batch::size)
                .containsExactly(4, 1);
    }

    @Test
    void steps_runInOrderAndKeepOrigins() {
        AtomicLong seen = new AtomicLong();
        List<Batch> batches = batches(DataLoader.from(StreamSource.of(numbers(500)))
                .flatMap(row -> List.of(row, -row))
                .filter(row -> row > 0)
                .mapSerially(row -> Map.of("row", row, "seen", seen.incrementAndGet()))
                .mapBatches(rows -> Map.of("a", rows.column("row"), "b", rows.column("seen")))
                .parallelism(4)
                .batchSize(7));

        assertThat(flat(batches, "a")).isEqualTo(numbers(500).subList(1, 500)).isEqualTo(flat(batches, "b"));
        assertThat(batches.get(1).origins().offsets()).containsExactly(8, 9, 10, 11, 12, 13, 14);
    }

    @Test
    void anException_reachesTheLoopAfterTheBatchesBeforeIt() {
        IOException cause = new IOException("disk");
        RowFunction<Long, Long> failing = row -> {
            if (row == 6) {
                throw cause;
            }
            return row;
        };
        for (var builder : List.of(
                DataLoader.from(Dataset.byRow(10, failing)),
                DataLoader.from(Dataset.of(numbers(10))).map(failing),
                DataLoader.from(StreamSource.of(numbers(10))).map(failing))) {
            try (Run run = builder.batchSize(3).build().open()) {
                List<Batch> delivered = new ArrayList<>();
                assertThatThrownBy(() -> run.forEach(delivered::add))
                        .hasCause(cause)
                        .hasMessageContaining("row 6")
                        .isInstanceOfSatisfying(
                                DataException.class,
                                e -> assertThat(e.origin().orElseThrow().offset())
                                        .isEqualTo(6));
                assertThat(flat(delivered, "value")).isEqualTo(numbers(6));
            }
        }
    }

    @Test
    void anErrorInAUsersCode_failsTheLoopAndNotTheJvm() {
        assertThatThrownBy(() -> batches(DataLoader.from(Dataset.of(numbers(3))).sampler(epoch -> {
                    throw new NoClassDefFoundError("gone");
                })))
                .hasMessageContaining("sampler threw")
                .hasCauseInstanceOf(NoClassDefFoundError.class);
        assertThatThrownBy(() -> batches(DataLoader.from(Dataset.of(numbers(3))).mapBatches(rows -> {
                    throw new StackOverflowError();
                })))
                .hasMessageContaining("row 0: mapBatches failed")
                .hasCauseInstanceOf(StackOverflowError.class);
    }

    @Test
    void aDatasetOrSamplerThatMiscounts_isAnError() {
        assertThatThrownBy(() -> batches(DataLoader.from(Dataset.inBulk(4, indices -> List.of(1)))))
                .hasMessageContaining("returned 1 rows for 4 indices");
        assertThatThrownBy(() -> batches(DataLoader.from(Dataset.of(numbers(3))).sampler(Sampler.sequential(4))))
                .hasMessageContaining("index 3, and the dataset has 3 rows");
    }

    @Test
    void conflictingSettings_areRefused() {
        Dataset<Long> rows = Dataset.of(numbers(3));
        assertThatThrownBy(() -> DataLoader.from(rows)
                        .shuffle(1)
                        .sampler(Sampler.sequential(3))
                        .build())
                .hasMessageContaining("shuffle and sampler");
        assertThatThrownBy(() -> DataLoader.from(StreamSource.of(numbers(3))).sampler(Sampler.sequential(3)))
                .hasMessageContaining("needs a dataset");
        assertThatThrownBy(() -> DataLoader.from(rows).mapBatches(Rows::columns).map(row -> row))
                .hasMessageContaining("must come before");
        assertThatThrownBy(() -> DataLoader.from(rows).prefetch(0)).hasMessageContaining("got 0");
    }

    @Test
    void aLoader_canBeSubclassed() {
        class Pairs extends DataLoader {
            Pairs(Dataset<Long> rows) {
                super(DataLoader.from(rows).batchSize(2));
            }
        }
        try (Run run = new Pairs(Dataset.of(numbers(3))).open()) {
            assertThat(values(epoch(run), "value")).containsExactly(List.of(0L, 1L), List.of(2L));
        }
    }
}
