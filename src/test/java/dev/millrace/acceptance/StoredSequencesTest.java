package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.loaders.CombinedLoader;
import dev.millrace.loaders.CombinedRun;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.LoaderState;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.sampling.MixEnd;
import dev.millrace.sampling.Mixture;
import dev.millrace.streams.ReplayOptions;
import dev.millrace.streams.StreamSource;
import dev.millrace.streams.Window;
import dev.millrace.streams.WindowOptions;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Opens the stored sample of a state with windows, packing, a replay buffer, a mix and a concatenation. */
class StoredSequencesTest {
    static CombinedLoader everyKindOfMemory() {
        IntFunction<StreamSource<Row>> part = number -> Resuming.inSmallBlocks(List.of(Rows.of(Map.of(
                "key", IntStream.range(0, 20).mapToObj(row -> "k" + row % 3).toList(),
                "time",
                        LongStream.range(20L * number, 20L * number + 20)
                                .mapToObj(Instant::ofEpochSecond)
                                .toList(),
                "tokens",
                        LongStream.range(0, 20)
                                .mapToObj(row -> List.of(row, 100L + number))
                                .toList()))));
        var parts = StreamSource.concat(List.of(part.apply(0), part.apply(1)));
        var mix = StreamSource.mix(
                List.of(parts, part.apply(2)),
                Mixture.of(MixEnd.ALL_EXHAUSTED, 1, 3).after(50, 1, 1).repeating(1));
        return CombinedLoader.shortest(Map.of(
                "windows",
                        DataLoader.from(parts)
                                .windows("key", 2, 1, WindowOptions.DEFAULT.withMaxGap("time", Duration.ofSeconds(3)))
                                .replay(0.3, ReplayOptions.reservoir(4, 1))
                                .shuffle(1, Window.ofRows(5))
                                .batchSize(3)
                                .build(),
                "packed", DataLoader.from(mix).pack("tokens", 3).batchSize(4).build()));
    }

    @Test
    void theStoredSample_stillOpens() throws Exception {
        Function<CombinedRun, List<Object>> rest = opened -> {
            List<Object> steps = new ArrayList<>();
            try (CombinedRun run = opened) {
                run.forEach(step ->
                        steps.add(step.values().stream().map(Resuming::rowsOf).toList()));
            }
            return steps;
        };
        List<Object> all = rest.apply(everyKindOfMemory().open());
        LoaderState state = LoaderState.load(Path.of(
                StoredSequencesTest.class.getResource("state-2-sequences.json").toURI()));

        assertThat(rest.apply(everyKindOfMemory().open(state))).isNotEmpty().isEqualTo(all.subList(11, all.size()));
    }
}
