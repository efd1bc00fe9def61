package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.Loaders;
import dev.millrace.loaders.Run;
import dev.millrace.sampling.BatchSampler;
import dev.millrace.sampling.Fold;
import dev.millrace.sampling.Folds;
import dev.millrace.sampling.IndexSet;
import dev.millrace.sampling.Length;
import dev.millrace.sampling.MixEnd;
import dev.millrace.sampling.Mixture;
import dev.millrace.sampling.Sampler;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class SubsetTest {
    private static final Dataset<Pipelines.Item> ITEMS = Dataset.byRow(40, Pipelines.Item::of);
    private static final Fold FOLD = Folds.random(40, 4, 1).get(0);

    static class Sampled extends DataLoader {
        final Sampler sampler;

        Sampled(Sampler sampler) {
            super(DataLoader.from(ITEMS).sampler(sampler).only(FOLD.training()).batchSize(4));
            this.sampler = sampler;
        }
    }

    static class Batched extends DataLoader {
        final BatchSampler batches;

        Batched(BatchSampler batches) {
            super(DataLoader.from(ITEMS).batchSampler(batches).except(FOLD.validation()));
            this.batches = batches;
        }
    }

    static Stream<DataLoader> loaders() {
        Sampler shuffled = Sampler.shuffled(40, 1);
        BatchSampler buckets =
                BatchSampler.buckets(shuffled, IntStream.range(0, 40).toArray(), 90);
        return Stream.of(
                DataLoader.from(ITEMS).sampler(shuffled).only(FOLD.training()).build(),
                DataLoader.from(ITEMS)
                        .batchSampler(buckets)
                        .only(FOLD.training())
                        .build(),
                DataLoader.from(ITEMS)
                        .batchSampler(new Pipelines.Growing(shuffled))
                        .only(FOLD.training())
                        .build(),
                new Sampled(shuffled),
                new Batched(buckets),
                new Batched(BatchSampler.of(shuffled, 3)));
    }

    @ParameterizedTest
    @MethodSource("loaders")
    void withAnySampler_ranksShareExactlyTheFold_inEqualSteps(DataLoader loader) {
        List<Long> evaluated = new ArrayList<>();
        Set<Integer> steps = new HashSet<>();
        for (int rank = 0; rank < 3; rank++) {
            evaluated.addAll(Topics.drain(Loaders.forRank(loader, new Topology(rank, 3), Stage.EVAL)));
            List<Batch> batches = new ArrayList<>();
            try (Run run =
                    Loaders.forRank(loader, new Topology(rank, 3), Stage.TRAIN).open()) {
                run.forEach(batches::add);
            }
            steps.add(batches.size());
            assertThat(batches.stream().flatMap(batch -> Topics.ids(batch).stream()))
                    .isSubsetOf(FOLD.training());
        }
        assertThat(Topics.sorted(Topics.drain(loader))).containsExactlyElementsOf(FOLD.training());
        assertThat(Topics.sorted(evaluated)).containsExactlyElementsOf(FOLD.training());
        assertThat(steps).hasSize(1);
    }

    @Test
    void drawsAndMixes_keepTheirWeightsAmongTheRowsThatAreLeft() {
        long[] labels = LongStream.range(0, 40).map(row -> row / 30).toArray();
        var mix = Dataset.mix(
                List.of(ITEMS, Dataset.byRow(40, row -> Pipelines.Item.of(100 + row))),
                Mixture.of(MixEnd.FIRST_EXHAUSTED, 1, 1));

        assertThat(Topics.drain(DataLoader.from(ITEMS)
                        .sampler(Sampler.classBalanced(labels, 1))
                        .only(FOLD.training())))
                .hasSizeGreaterThan(15)
                .isSubsetOf(FOLD.training());
        assertThat(Topics.drain(DataLoader.from(mix).except(IndexSet.range(42, 80))))
                .containsExactlyInAnyOrder(0L, 1L, 100L, 101L);
        assertThat(DataLoader.from(ITEMS)
                        .sampler(Sampler.shuffled(40, 1))
                        .only(FOLD.training())
                        .batchSize(10)
                        .build()
                        .length())
                .isEqualTo(Length.of(3));
    }
}
