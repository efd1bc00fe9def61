package dev.millrace.sampling;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class SplitsTest {
    private static void assertPartition(List<IndexSet> parts, long size) {
        assertThat(parts.stream().flatMapToLong(IndexSet::stream).sorted().toArray())
                .isEqualTo(LongStream.range(0, size).toArray());
    }

    @Test
    void random_hasExactSizesAndFollowsTheSeed() {
        List<IndexSet> parts = Splits.random(10_000, 1, 0.7, 0.2, 0.1);

        assertPartition(parts, 10_000);
        assertThat(parts).map(IndexSet::size).containsExactly(7000L, 2000L, 1000L);
        assertThat(parts)
                .isEqualTo(Splits.random(10_000, 1, 0.7, 0.2, 0.1))
                .isNotEqualTo(Splits.random(10_000, 2, 0.7, 0.2, 0.1));
        assertThatThrownBy(() -> Splits.random(10, 1, 0.8, 0.1)).hasMessageContaining("add up to 1");
    }

    @Test
    void stratified_keepsEachLabelsShare() {
        List<IndexSet> parts = Splits.stratified(1000, row -> row < 20 ? "rare" : "common", 1, 0.75, 0.25);

        assertPartition(parts, 1000);
        assertThat(parts.get(1).intersection(IndexSet.range(0, 20)).size()).isEqualTo(5);
        assertThat(parts.get(1).size()).isEqualTo(250);
        assertThat(Splits.stratified(1000, row -> row, 1, 0.75, 0.25).get(1).size())
                .isBetween(200L, 300L);
    }

    @Test
    void byGroup_keepsGroupsWhole() {
        List<IndexSet> parts = Splits.byGroup(1000, row -> row % 50, 1, 0.8, 0.2);

        assertPartition(parts, 1000);
        assertThat(parts.get(1).stream().map(row -> row % 50).distinct().count())
                .isEqualTo(10);
        assertThat(parts.get(1).size()).isEqualTo(200);
        assertThatThrownBy(() -> Splits.byGroup(10, row -> "one", 1, 0.8, 0.2))
                .hasMessageContaining("leaves a part empty");
    }

    @Test
    void byTime_putsTheLatestLastAndKeepsTiesTogether() {
        assertThat(Splits.byTime(10, row -> LocalDate.EPOCH.minusDays(row / 3), 0.8, 0.2))
                .containsExactly(IndexSet.range(3, 10), IndexSet.range(0, 3));
    }

    @Test
    void byHash_givesEachKeyOnePart() {
        List<Predicate<Long>> parts = Splits.byHash(row -> "user" + row / 2, 1, 0.9, 0.1);

        assertThat(LongStream.range(0, 20_000).boxed())
                .allMatch(row -> parts.get(0).test(row) != parts.get(1).test(row ^ 1));
        assertThat(LongStream.range(0, 20_000).boxed().filter(parts.get(1)).count())
                .isBetween(1800L, 2200L);
        assertThatThrownBy(() -> Splits.byHash(row -> row, 1, 1).get(0).test(new Object()))
                .hasMessageContaining("A key must be");
    }

    @Test
    void aLeak_namesItsRows() {
        Splits.checkNoLeak(Map.of("train", IndexSet.of(1), "test", IndexSet.of(2)));
        assertThatThrownBy(
                        () -> Splits.checkNoLeak(Map.of("train", IndexSet.range(0, 8), "test", IndexSet.range(6, 10))))
                .hasMessageContaining("test and train share the rows {6, 7}");
    }
}
