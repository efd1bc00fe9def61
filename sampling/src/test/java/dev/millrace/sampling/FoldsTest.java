package dev.millrace.sampling;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.function.LongFunction;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class FoldsTest {
    private static void assertEachRowIsValidatedOnce(List<Fold> folds, long size) {
        assertThat(folds.stream()
                        .flatMapToLong(fold -> fold.validation().stream())
                        .sorted()
                        .toArray())
                .isEqualTo(LongStream.range(0, size).toArray());
        assertThat(folds)
                .allMatch(fold -> fold.training().equals(IndexSet.range(0, size).difference(fold.validation())));
    }

    private static long spread(List<Fold> folds, LongPredicate counted) {
        LongSummaryStatistics counts = folds.stream()
                .mapToLong(fold -> fold.validation().stream().filter(counted).count())
                .summaryStatistics();
        return counts.getMax() - counts.getMin();
    }

    @Property(seed = "20", tries = 50)
    void randomAndStratified_areEvenToARow(
            @ForAll @IntRange(min = 7, max = 200) int size,
            @ForAll @IntRange(min = 2, max = 7) int count,
            @ForAll long seed) {
        List<Fold> random = Folds.random(size, count, seed);
        List<Fold> stratified = Folds.stratified(size, row -> row * row % 5, count, seed);

        for (List<Fold> folds : List.of(random, stratified)) {
            assertThat(folds).hasSize(count);
            assertEachRowIsValidatedOnce(folds, size);
            assertThat(spread(folds, row -> true)).isLessThan(2);
        }
        assertThat(LongStream.range(0, 5).map(label -> spread(stratified, row -> row * row % 5 == label)))
                .allMatch(rows -> rows < 2);
    }

    @Test
    void theSeed_decidesTheFolds() {
        assertThat(Folds.random(100, 4, 1)).isEqualTo(Folds.random(100, 4, 1)).isNotEqualTo(Folds.random(100, 4, 2));
        assertThat(Folds.byGroup(100, row -> row / 5, 4, 1)).isNotEqualTo(Folds.byGroup(100, row -> row / 5, 4, 2));
    }

    @Test
    void byGroup_keepsGroupsWhole_evenBesideAHugeOne() {
        List<Fold> folds = Folds.byGroup(100, row -> row < 80 ? -1 : row % 4, 3, 1);

        assertEachRowIsValidatedOnce(folds, 100);
        assertThat(folds).map(fold -> fold.validation().size()).containsExactly(80L, 10L, 10L);
        assertThatThrownBy(() -> Folds.byGroup(100, row -> row % 2, 3, 1))
                .hasMessageContaining("3 folds need as many groups, got 2");
        assertThatThrownBy(() -> Folds.random(100, 1, 1)).hasMessageContaining("from 2 to");
    }

    @Test
    void forwardInTime_trainsOnlyOnThePast() {
        assertThat(Folds.forwardInTime(12, row -> -row / 2, 2))
                .containsExactly(
                        new Fold(IndexSet.range(8, 12), IndexSet.range(4, 8)),
                        new Fold(IndexSet.range(4, 12), IndexSet.range(0, 4)));
        for (LongFunction<Long> skewed :
                List.<LongFunction<Long>>of(row -> Math.max(0, row - 96), row -> Math.min(row, 3))) {
            assertThat(Folds.forwardInTime(100, skewed, 3))
                    .hasSize(3)
                    .allSatisfy(fold -> assertThat(
                                    skewed.apply(fold.validation().get(0)))
                            .isGreaterThan(skewed.apply(
                                    fold.training().get(fold.training().size() - 1))));
        }
    }
}
