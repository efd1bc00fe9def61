package dev.millrace.sampling;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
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
    void settingsOutOfRange_nameTheValue() {
        assertThatThrownBy(() -> BatchSampler.of(Sampler.sequential(3), 0)).hasMessageContaining("got 0");
        assertThatThrownBy(() -> Sampler.shuffled((1L << 40) + 1, 0)).hasMessageContaining("1099511627777");
        assertThatThrownBy(() -> new Topology(2, 2)).hasMessageContaining("from 0 to 1, got 2");
    }
}
