package dev.millrace.loaders;

import static dev.millrace.loaders.Drain.batches;
import static dev.millrace.loaders.Drain.epoch;
import static dev.millrace.loaders.Drain.flat;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.sampling.Sampler;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import java.nio.file.Path;
import java.util.List;
import java.util.PrimitiveIterator;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A state or cache is not used for a sampler or dataset of the user's that only looks the same. */
class OtherDataTest {
    private static final class Seeded implements Sampler {
        private final long seed;

        Seeded(long seed) {
            this.seed = seed;
        }

        @Override
        public PrimitiveIterator.OfLong indices(long epoch) {
            return Sampler.shuffled(100, seed).indices(epoch);
        }
    }

    private static DataLoader seeded(long seed) {
        return DataLoader.from(Dataset.byRow(100, row -> row))
                .sampler(new Seeded(seed))
                .batchSize(2)
                .build();
    }

    private static LoaderState stateAfter(int batches, DataLoader loader) {
        try (Run run = loader.open()) {
            return LoaderState.fromJson(epoch(run).get(batches - 1).stateAfter().toJson());
        }
    }

    private static List<Object> rest(DataLoader loader, LoaderState... states) {
        try (Run run = loader.open(List.of(states))) {
            return flat(epoch(run), "value");
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 16, 17, 49})
    void aSamplerWithAnotherSeed_isRefused(int batches) {
        LoaderState state = stateAfter(batches, seeded(1));

        assertThat(rest(seeded(1), state)).hasSize(100 - 2 * batches);
        assertThatThrownBy(() -> rest(seeded(2), state)).hasMessageContaining("This state is from another order");
    }

    @Test
    void atAnotherWorldSizeToo() {
        LoaderState[] states = Stream.of(0, 1)
                .map(rank -> stateAfter(5, Loaders.forRank(seeded(1), new Topology(rank, 2), Stage.TRAIN)))
                .toArray(LoaderState[]::new);

        assertThat(rest(seeded(1), states)).hasSize(80);
        assertThatThrownBy(() -> rest(seeded(2), states)).hasMessageContaining("This state is from another order");
    }

    @ParameterizedTest
    @ValueSource(longs = {500, 999})
    void aCacheIsFilledAgain_whenOnlyLaterRowsHaveChanged(long from, @TempDir Path folder) {
        LongFunction<List<Object>> cached = changedFrom -> flat(
                batches(DataLoader.from(Dataset.byRow(1000, row -> row < changedFrom ? row : -row))
                        .cache(folder.resolve("cache"), "1")),
                "value");

        assertThat(cached.apply(1000)).endsWith(999L);
        assertThat(cached.apply(from)).endsWith(-999L);
    }
}
