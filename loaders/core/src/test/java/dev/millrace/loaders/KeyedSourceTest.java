package dev.millrace.loaders;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.sampling.MixEnd;
import dev.millrace.sampling.Mixture;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import dev.millrace.spi.Block;
import dev.millrace.spi.SplitInfo;
import dev.millrace.spi.SplitReader;
import dev.millrace.spi.SplitSource;
import dev.millrace.streams.StreamSource;
import dev.millrace.streams.Window;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Sources whose offsets are keys, such as times or the ids of a table's partitions. */
class KeyedSourceTest {
    /** Each row is its place among the rows of all splits. */
    private record Keyed(int parts, int rows, long first, long betweenSplits, long stride)
            implements SplitSource<Long> {
        @Override
        public List<SplitInfo> splits() {
            return IntStream.range(0, parts)
                    .mapToObj(part -> SplitInfo.named("" + part))
                    .toList();
        }

        @Override
        public SplitReader<Long> open(SplitInfo split, long from, long to) {
            long part = Long.parseLong(split.name());
            Block<Long> all = Block.of(
                    LongStream.range(0, rows).boxed().toList(),
                    row -> first + part * betweenSplits + row * stride,
                    row -> part * rows + row);
            return new ArrayDeque<>(List.of(all))::poll;
        }
    }

    private static List<Long> take(Run run, int batches, List<LoaderState> states) {
        List<Long> rows = new ArrayList<>();
        try (run) {
            int taken = 0;
            for (Batch batch : run) {
                Arrays.stream(batch.column("value").toLongArray()).forEach(rows::add);
                if (++taken == batches) {
                    states.add(batch.stateAfter());
                    break;
                }
            }
        }
        return rows;
    }

    @ParameterizedTest
    @CsvSource({"16, 0, 400, 1", "16, 0, 0, 1000000000", "100, 1800000000000000000, 0, 1", "16, 5, 4000, 10"})
    void aShuffleMixesAllSplits_andRanksResumeWithTheRowsThatRemained(
            int parts, long first, long between, long stride) {
        DataLoader loader = DataLoader.from(StreamSource.of(new Keyed(parts, 400, first, between, stride)))
                .shuffle(1, Window.ofRows(400))
                .batchSize(100)
                .build();
        assertThat(take(loader.open(), 4, new ArrayList<>()).stream()
                        .map(row -> row / 400)
                        .distinct())
                .hasSizeGreaterThanOrEqualTo(15);

        List<Long> trained = new ArrayList<>();
        List<LoaderState> states = new ArrayList<>();
        for (int rank = 0; rank < 2; rank++) {
            trained.addAll(take(
                    Loaders.forRank(loader, new Topology(rank, 2), Stage.TRAIN).open(), 7, states));
        }
        for (int rank = 0; rank < 3; rank++) {
            trained.addAll(take(
                    Loaders.forRank(loader, new Topology(rank, 3), Stage.TRAIN).open(states), -1, states));
        }
        assertThat(trained.stream().sorted())
                .isEqualTo(LongStream.range(0, parts * 400L).boxed().toList());
    }

    @Test
    void aMixWeighsRows_notKeys() {
        var sparse = StreamSource.of(new Keyed(1, 1000, 1_000_000, 0, 10));
        var dense = StreamSource.of(LongStream.range(1000, 9000).boxed().toList());
        var mixed = DataLoader.from(StreamSource.mix(List.of(sparse, dense), Mixture.of(MixEnd.FIRST_EXHAUSTED, 1, 1)))
                .build();

        assertThat(take(mixed.open(), -1, new ArrayList<>()).stream()
                        .collect(Collectors.partitioningBy(row -> row < 1000, Collectors.counting())))
                .containsEntry(true, 1000L)
                .hasEntrySatisfying(false, count -> assertThat(count).isBetween(900L, 1100L));
    }

    private record Sized(long bytes) implements SplitSource<Long> {
        @Override
        public List<SplitInfo> splits() {
            return List.of(SplitInfo.named("0").withBytes(bytes));
        }

        @Override
        public SplitReader<Long> open(SplitInfo split, long from, long to) {
            return new Keyed(1, 100, 0, 0, 1).open(split, from, to);
        }
    }

    @Test
    void aSplitThatHasChangedItsSize_isNotResumed() {
        List<LoaderState> states = new ArrayList<>();
        take(DataLoader.from(StreamSource.of(new Sized(500))).build().open(), 1, states);

        assertThat(take(DataLoader.from(StreamSource.of(new Sized(500))).build().open(states.get(0)), 99, states))
                .hasSize(68);
        assertThatThrownBy(() ->
                        DataLoader.from(StreamSource.of(new Sized(400))).build().open(states.get(0)))
                .hasMessageContaining("other data");
    }
}
