package dev.millrace.loaders;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.rows.Split;
import dev.millrace.sampling.Sampler;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DrawsTest {
    private static final Dataset<Long> THREE = Dataset.of(List.of(0L, 1L, 2L));

    private static LoaderBuilder<Long> augmented(Sampler sampler) {
        return DataLoader.from(THREE).sampler(sampler).batchSize(4).augment(1, (row, random) -> random.nextLong());
    }

    private static List<Object> values(Run opened) {
        try (Run run = opened) {
            return Drain.flat(Drain.epoch(run), "value");
        }
    }

    @Test
    void eachDraw_hasItsOwnRandomness_atAnyWorldSize() {
        for (Sampler sampler : List.<Sampler>of(
                Sampler.withReplacement(3, 24, 1),
                Sampler.of(new long[24]),
                epoch -> LongStream.range(0, 24).map(draw -> draw % 3).iterator())) {
            DataLoader loader = augmented(sampler).build();
            List<Object> alone = values(loader.open());

            assertThat(alone).hasSize(24).doesNotHaveDuplicates().doesNotContainAnyElementsOf(values(loader.open(1)));
            assertThat(IntStream.range(0, 3)
                            .boxed()
                            .flatMap(rank ->
                                    values(Loaders.forRank(loader, new Topology(rank, 3), Stage.TRAIN)
                                                    .open())
                                            .stream()))
                    .containsExactlyInAnyOrderElementsOf(alone);
        }
    }

    @Test
    void aRowThatIsDrawnOnce_hasTheSameWhateverTheOrder() {
        assertThat(values(augmented(Sampler.shuffled(3, 5)).build().open()))
                .containsExactlyInAnyOrderElementsOf(
                        values(augmented(Sampler.of(2, 0, 1)).build().open()));
    }

    @Test
    void resumingAndReplaying_repeatEachDraw(@TempDir Path folder) {
        DataLoader loader = augmented(Sampler.withReplacement(3, 24, 1))
                .filter(value -> value % 3 != 0)
                .augment(2, (value, random) -> value ^ random.nextLong())
                .build();
        List<Batch> trained = new ArrayList<>();
        try (Checkpoints checkpoints = Checkpoints.open(folder);
                Run run = checkpoints.resume(loader)) {
            for (Batch batch : run) {
                checkpoints.step(List.of(batch));
                trained.add(batch);
            }
        }

        assertThat(trained.get(0).origins().split(0)).isEqualTo(Split.INDEXED);
        assertThat(values(loader.open(trained.get(1).stateAfter())))
                .isEqualTo(Drain.flat(trained.subList(2, trained.size()), "value"));
        assertThat(Drain.flat(Journal.in(folder).batches(loader, 4), "value"))
                .isEqualTo(trained.get(3).column("value").toList());
    }
}
