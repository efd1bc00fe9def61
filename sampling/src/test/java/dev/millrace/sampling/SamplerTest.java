package dev.millrace.sampling;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.sampling.internal.Indices;
import dev.millrace.sampling.internal.MixedSampler;
import dev.millrace.sampling.internal.Order;
import dev.millrace.sampling.internal.Permutation;
import dev.millrace.sampling.internal.Seeds;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.LongUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class SamplerTest {
    static long[] drain(Sampler sampler, long epoch) {
        LongStream.Builder all = LongStream.builder();
        sampler.indices(epoch).forEachRemaining(all);
        return all.build().toArray();
    }

    @Property(seed = "1", tries = 100)
    void shuffled_isAPermutation(@ForAll @IntRange(max = 20_000) int size, @ForAll long seed) {
        long[] order = drain(Sampler.shuffled(size, seed), 3);
        Arrays.sort(order);
        assertThat(order).isEqualTo(LongStream.range(0, size).toArray());
    }

    @Property(seed = "11", tries = 50)
    void indicesComputedTogether_areThoseComputedAlone(
            @ForAll @IntRange(min = 4000, max = 9000) int size, @ForAll long key) {
        LongUnaryOperator alone = Permutation.of(size, key);
        long[] together = LongStream.range(0, size).toArray();
        Order.of(alone).replaceAll(together);
        assertThat(together).isEqualTo(LongStream.range(0, size).map(alone).toArray());
    }

    @Property(seed = "12", tries = 200)
    void weighted_drawsTheFirstRowWhoseRunningTotalIsAbove(
            @ForAll @IntRange(min = 1, max = 70) int size, @ForAll long seed) {
        Random random = new Random(seed);
        double[] weights = random.doubles(size)
                .map(draw -> draw < 0.4 ? 0 : Math.pow(draw, 30))
                .toArray();
        weights[random.nextInt(size)] += 1e-3;
        double[] totals = weights.clone();
        for (int row = 1; row < size; row++) {
            totals[row] += totals[row - 1];
        }
        long[] expected = LongStream.range(0, 600)
                .map(position -> {
                    double share = Seeds.fraction(Seeds.mix(Seeds.mix(seed, 2), position)) * totals[size - 1];
                    return Arrays.stream(totals).filter(total -> total <= share).count();
                })
                .toArray();
        assertThat(drain(Sampler.weighted(weights, 600, seed), 2)).isEqualTo(expected);
    }

    @Test
    void shuffled_repeatsAnEpochAndChangesWithIt() {
        Sampler sampler = Sampler.shuffled(100, 7);
        assertThat(drain(sampler, 0)).isEqualTo(drain(sampler, 0)).isNotEqualTo(drain(sampler, 1));
    }

    @Property(seed = "2", tries = 200)
    void batches_coverTheOrderAndMatchTheirLength(
            @ForAll @IntRange(max = 60) int size,
            @ForAll @IntRange(min = 1, max = 9) int batchSize,
            @ForAll LastBatch last) {
        BatchSampler sampler = BatchSampler.of(Sampler.sequential(size), batchSize, last);
        List<long[]> batches = new ArrayList<>();
        sampler.batches(0).forEachRemaining(batches::add);

        int rows = last == LastBatch.KEEP ? size : size - size % batchSize;
        assertThat(batches.stream().flatMapToLong(Arrays::stream).toArray())
                .isEqualTo(LongStream.range(0, rows).toArray());
        assertThat(sampler.length()).isEqualTo(Length.of(batches.size()));
    }

    @Test
    void shuffled_givesAll24OrdersOfFourRowsEvenly() {
        int seeds = 48_000;
        Map<String, Long> counts = IntStream.range(0, seeds)
                .mapToObj(seed -> Arrays.toString(drain(Sampler.shuffled(4, seed), 0)))
                .collect(Collectors.groupingBy(order -> order, Collectors.counting()));

        assertThat(counts).hasSize(24);
        assertThat(chiSquare(counts.values().stream().mapToLong(count -> count).toArray()))
                .isLessThan(49.7); // p = 0.001
    }

    @Test
    void shuffled_placesPairsOfRowsEvenlyWhenItIsComputed() {
        int size = 5120;
        long[] cells = new long[64];
        for (int seed = 0; seed < 64_000; seed++) {
            long[] first = Indices.take(Sampler.shuffled(size, seed).indices(0), 2);
            cells[(int) (first[0] * 8 / size * 8 + first[1] % 8)]++;
        }
        assertThat(chiSquare(cells)).isLessThan(103.4); // p = 0.001
    }

    private static double chiSquare(long[] counts) {
        double expected = Arrays.stream(counts).average().orElseThrow();
        return Arrays.stream(counts)
                .mapToDouble(count -> Math.pow((double) count - expected, 2) / expected)
                .sum();
    }

    @Test
    void shuffled_doesNotShareOrdersBetweenSeedsAndEpochs() {
        assertThat(drain(Sampler.shuffled(100, 7), 0)).isNotEqualTo(drain(Sampler.shuffled(100, 6), 1));
    }

    @Test
    void shuffled_isAPermutationAroundEveryPowerOfTwo() {
        for (int bits = 0; bits <= 17; bits++) {
            for (int size = (1 << bits) - 1; size <= (1 << bits) + 1; size++) {
                assertThat(IndexSet.of(drain(Sampler.shuffled(size, bits), 0))).isEqualTo(IndexSet.range(0, size));
            }
        }
        long[] huge = Indices.take(Sampler.shuffled(1L << 40, 1).indices(0, (1L << 40) - 1000), 2000);
        assertThat(huge).hasSize(1000).doesNotHaveDuplicates();
    }

    @Test
    void orders_arePinned() {
        // Saved state is a position in these orders, so changing one needs a new state format.
        assertThat(List.of(
                                Sampler.shuffled(6, 42),
                                Sampler.shuffled(1_000_000, 42),
                                Sampler.withReplacement(100, 6, 42),
                                Sampler.weighted(new double[] {1, 2, 3}, 6, 42),
                                mixed(MixEnd.ALL_EXHAUSTED))
                        .stream()
                        .map(sampler -> Arrays.toString(Indices.take(sampler.indices(1), 6))))
                .containsExactly(
                        "[3, 2, 5, 4, 0, 1]",
                        "[288857, 607564, 625178, 168330, 250440, 736943]",
                        "[68, 75, 44, 24, 72, 49]",
                        "[2, 2, 1, 1, 2, 1]",
                        "[0, 1, 30, 2, 3, 4]");
    }

    @Test
    void weighted_drawsInProportion() {
        long[] draws = drain(Sampler.weighted(new double[] {0, 1, 0, 3, 0}, 40_000, 1), 0);

        assertThat(draws).containsOnly(1, 3);
        assertThat(Arrays.stream(draws).filter(row -> row == 1).count()).isBetween(9_700L, 10_300L);
        assertThatThrownBy(() -> Sampler.weighted(new double[] {1, Double.NaN}, 1, 0))
                .hasMessageContaining("NaN for row 1");
        assertThatThrownBy(() -> Sampler.weighted(new double[2], 1, 0)).hasMessageContaining("more than zero");
    }

    @Test
    void classBalanced_drawsARareClassAsOften() {
        long[] labels = LongStream.range(0, 10_000).map(row -> row < 10 ? 7 : 0).toArray();
        assertThat(Arrays.stream(drain(Sampler.classBalanced(labels, 1), 0))
                        .filter(row -> row < 10)
                        .count())
                .isBetween(4_800L, 5_200L);
    }

    @Test
    void withReplacement_repeatsRows_andASubsetDoesNot() {
        assertThat(drain(Sampler.withReplacement(3, 100, 1), 0)).hasSize(100).containsOnly(0, 1, 2);
        assertThat(drain(Sampler.subset(IndexSet.of(9, 2, 5)), 0)).containsExactly(2, 5, 9);
        assertThat(drain(Sampler.subset(IndexSet.of(9, 2, 5), 1), 0)).containsExactlyInAnyOrder(2, 5, 9);
        assertThat(drain(Sampler.subset(IndexSet.range(1L << 33, (1L << 33) + 5_000_000)), 0)[4_999_999])
                .isEqualTo((1L << 33) + 4_999_999);
    }

    private static Sampler mixed(MixEnd end) {
        return new MixedSampler(
                Mixture.of(end, 3, 1), List.of(Sampler.sequential(30), Sampler.sequential(100)), new long[] {0, 30});
    }

    @Test
    void aMix_holdsItsWeightsAndEndsByItsRule() {
        long[] first = drain(mixed(MixEnd.FIRST_EXHAUSTED), 0);

        assertThat(first).containsExactlyInAnyOrder(LongStream.range(0, 40).toArray());
        assertThat(Arrays.stream(first, 0, 20).filter(row -> row < 30).count()).isEqualTo(15);
        assertThat(drain(mixed(MixEnd.ALL_EXHAUSTED), 0))
                .containsExactlyInAnyOrder(LongStream.range(0, 130).toArray());
    }

    @Test
    void aHugeMix_seeksAtOnce() {
        long size = 1L << 39;
        Sampler mix = new MixedSampler(
                Mixture.of(MixEnd.ALL_EXHAUSTED, 1, 1),
                List.of(Sampler.sequential(size), Sampler.sequential(size)),
                new long[] {0, size});
        assertThat(Indices.take(mix.indices(0, 2 * size - 2), 9)).containsExactlyInAnyOrder(size - 1, 2 * size - 1);
    }

    @Property(seed = "8", tries = 100)
    void buckets_stayWithinTheBudgetAndHoldEveryRow(@ForAll long seed, @ForAll @IntRange(max = 300) int size) {
        int[] lengths = new Random(seed).ints(size, 0, 40).toArray();
        List<long[]> batches = new ArrayList<>();
        BatchSampler.buckets(Sampler.shuffled(size, seed), lengths, 100)
                .batches(0)
                .forEachRemaining(batches::add);

        assertThat(batches.stream().flatMapToLong(Arrays::stream).sorted().toArray())
                .isEqualTo(LongStream.range(0, size).toArray());
        assertThat(batches)
                .allMatch(batch -> batch.length
                                * Arrays.stream(batch)
                                        .map(row -> lengths[(int) row])
                                        .max()
                                        .orElseThrow()
                        <= 100);
        assertThat(batches.size()).isLessThanOrEqualTo(size / 3 + 2);
    }

    @Test
    void settingsOutOfRange_nameTheValue() {
        assertThatThrownBy(() -> BatchSampler.buckets(Sampler.sequential(2), new int[] {1, 9}, 8)
                        .batches(0)
                        .next())
                .hasMessageContaining("row 1: its length of 9");

        assertThatThrownBy(() -> BatchSampler.of(Sampler.sequential(3), 0)).hasMessageContaining("got 0");
        assertThatThrownBy(() -> Sampler.shuffled((1L << 40) + 1, 0)).hasMessageContaining("1099511627777");
        assertThatThrownBy(() -> new Topology(2, 2)).hasMessageContaining("from 0 to 1, got 2");
    }
}
