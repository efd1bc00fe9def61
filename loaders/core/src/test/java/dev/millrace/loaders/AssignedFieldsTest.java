package dev.millrace.loaders;

import static dev.millrace.loaders.Drain.epoch;
import static dev.millrace.loaders.Drain.flat;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.sampling.BatchSampler;
import dev.millrace.sampling.Length;
import dev.millrace.sampling.Sampler;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.LongUnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What was set on a loader or batch sampler after its construction reaches each rank's copy. */
class AssignedFieldsTest {
    private static final Dataset<Long> ROWS = Dataset.byRow(1000, row -> row);

    static class Scaling implements BatchSampler {
        Sampler sampler;
        long scale = 1;
        LongUnaryOperator then = LongUnaryOperator.identity();
        final Set<Long> leftOut = new HashSet<>();
        /** Computed on first use. */
        private List<long[]> all;

        Scaling(Sampler sampler) {
            this.sampler = sampler;
        }

        private List<long[]> all() {
            if (all == null) {
                all = new ArrayList<>();
                sampler.indices(0).forEachRemaining((long row) -> {
                    if (!leftOut.contains(row)) {
                        all.add(new long[] {then.applyAsLong(row * scale)});
                    }
                });
            }
            return all;
        }

        @Override
        public Iterator<long[]> batches(long epoch) {
            return all().iterator();
        }

        @Override
        public Length length() {
            return Length.of(all().size());
        }
    }

    static class Named extends DataLoader {
        String name = "none";

        Named(Sampler sampler) {
            super(DataLoader.from(ROWS).sampler(sampler));
        }
    }

    private static <L extends DataLoader> L first(L loader) {
        return Loaders.forRank(loader, new Topology(0, 2), Stage.TRAIN);
    }

    private static List<Object> rowsOfFirst(BatchSampler sampler) {
        try (Run run =
                first(DataLoader.from(ROWS).batchSampler(sampler).build()).open()) {
            return flat(epoch(run), "value");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void numbersFunctionsAndCollections_areCarriedOver_andWhatTheObjectComputedIsNot(boolean recorded) {
        Scaling sampler =
                recorded ? Init.record(Scaling::new, Sampler.sequential(8)) : new Scaling(Sampler.sequential(8));
        sampler.scale = 100;
        sampler.then = row -> row + 1;
        sampler.leftOut.addAll(List.of(6L, 7L));
        assertThat(sampler.length()).isEqualTo(Length.of(6));

        assertThat(rowsOfFirst(sampler)).containsExactly(1L, 201L, 401L);
    }

    @Test
    void aLoadersField_isCarriedOver() {
        Named loader = Init.record(Named::new, Sampler.sequential(8));
        loader.name = "captions";

        assertThat(first(loader).name).isEqualTo("captions");
    }

    @Test
    void aSamplerThatWasReplacedSince_isRefusedByName() {
        Scaling sampler = Init.record(Scaling::new, Sampler.sequential(8));
        sampler.sampler = Sampler.sequential(4);

        assertThatThrownBy(() -> rowsOfFirst(sampler))
                .isInstanceOf(RebuildException.class)
                .hasMessageContaining("the field 'sampler' was changed after construction");
    }
}
