package dev.millrace.acceptance;

import static dev.millrace.acceptance.Resuming.drain;
import static dev.millrace.acceptance.Resuming.inSmallBlocks;
import static dev.millrace.acceptance.Resuming.quick;
import static dev.millrace.acceptance.Resuming.take;
import static dev.millrace.acceptance.Resuming.untilEnd;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.loaders.LoaderState;
import dev.millrace.loaders.Run;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.sampling.Length;
import dev.millrace.sampling.MixEnd;
import dev.millrace.sampling.Mixture;
import dev.millrace.streams.StreamSource;
import dev.millrace.streams.Window;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MixingTest {
    private static final Mixture EVEN = Mixture.of(MixEnd.ALL_EXHAUSTED, 1, 1);

    @TempDir
    Path folder;

    /** The rows of source n count up from 1000 n. */
    private static Rows rows(int source, int size) {
        return Rows.of(Map.of(
                "id", LongStream.range(1000L * source, 1000L * source + size).toArray()));
    }

    private static StreamSource<Row> stream(int source, int size) {
        Rows all = rows(source, size);
        return inSmallBlocks(List.of(all.subList(0, size / 2), all.subList(size / 2, size)));
    }

    private static LoaderBuilder<Row> mix(boolean datasets, Mixture mixture, int... sizes) {
        IntStream sources = IntStream.range(0, sizes.length);
        return datasets
                ? DataLoader.from(Dataset.mix(
                        sources.mapToObj(i -> Dataset.of(rows(i, sizes[i]))).toList(), mixture))
                : DataLoader.from(StreamSource.mix(
                        sources.mapToObj(i -> stream(i, sizes[i])).toList(), mixture));
    }

    private static long countOf(int source, List<String> ids) {
        return ids.stream().filter(id -> Long.parseLong(id) / 1000 == source).count();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void weights_changeAtTheStatedRows_alsoAfterASourceHasRunOut(boolean datasets) {
        Mixture scheduled =
                Mixture.of(MixEnd.ALL_EXHAUSTED, 1, 0, 1).after(100, 1, 3, 1).after(300, 0, 1, 1);
        List<String> ids = drain(mix(datasets, scheduled, 900, 400, 10));

        assertThat(countOf(1, ids.subList(0, 99))).isZero();
        assertThat(countOf(1, ids.subList(100, 300))).isBetween(149L, 151L);
        assertThat(countOf(0, ids.subList(302, ids.size()))).isZero();
        assertThat(ids).doesNotHaveDuplicates().hasSizeBetween(549, 551);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSmallSource_repeatsEvenly_untilTheOthersEnd(boolean datasets) {
        List<String> ids = drain(mix(datasets, EVEN.repeating(1), 100, 8).shuffle(1));

        assertThat(countOf(0, ids)).isEqualTo(100);
        assertThat(countOf(1, ids)).isEqualTo(100);
        assertThat(IntStream.range(1000, 1008).map(id -> Collections.frequency(ids, "" + id)))
                .containsOnly(12, 13);
        assertThat(drain(mix(datasets, EVEN.repeating(1), 10, 0))).hasSize(10);
    }

    @Test
    void aMixInsideAMix_hasItsShare() {
        var inner = StreamSource.mix(List.of(stream(0, 300), stream(1, 300)), Mixture.of(MixEnd.ALL_EXHAUSTED, 3, 1));
        List<String> ids = drain(DataLoader.from(
                StreamSource.mix(List.of(inner, stream(2, 200)), Mixture.of(MixEnd.FIRST_EXHAUSTED, 1, 1))));

        assertThat(IntStream.range(0, 3).mapToLong(source -> countOf(source, ids)))
                .containsExactly(150L, 50L, 200L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"scheduled", "repeating", "nested", "concatenated", "packed", "datasets"})
    void itResumesAndReplaysExactly(String kind) {
        Mixture scheduled = Mixture.of(MixEnd.ALL_EXHAUSTED, 4, 1).after(15, 1, 2);
        LoaderBuilder<?> loader = switch (kind) {
            case "scheduled" -> mix(false, scheduled, 24, 20);
            case "repeating" -> mix(false, scheduled.repeating(1), 24, 4);
            case "nested" ->
                DataLoader.from(StreamSource.mix(
                        List.of(StreamSource.mix(List.of(stream(0, 20), stream(1, 9)), scheduled), stream(2, 14)),
                        scheduled));
            case "concatenated" ->
                DataLoader.from(StreamSource.mix(
                        List.of(StreamSource.concat(List.of(stream(0, 8), stream(1, 19))), stream(2, 14)), scheduled));
            case "packed" ->
                mix(false, scheduled, 24, 20)
                        .map(row -> Packing.tokensOf(row.getLong("id")))
                        .pack("value", 4);
            default -> mix(true, scheduled.repeating(1), 24, 4);
        };
        DataLoader built =
                quick((kind.equals("datasets") ? loader.shuffle(1) : loader.shuffle(1, Window.ofRows(7))).batchSize(3));

        Resuming.checkEveryBatch(built, true);
        Resuming.checkJournal(built, folder);
        if (kind.equals("datasets")) {
            assertThat(Resuming.throughWorlds(built, 1, 2, 3, 1))
                    .containsExactlyInAnyOrderElementsOf(drain(built.open()));
        } else {
            Resuming.checkOtherWorldSizes(built);
        }
    }

    @Test
    void aScheduleGoesOn_atAnotherWorldSize() {
        DataLoader loader =
                quick(mix(false, Mixture.of(MixEnd.ALL_EXHAUSTED, 1, 0).after(100, 0, 1), 600, 50)
                        .batchSize(10));
        List<String> ids = Resuming.throughWorlds(loader, 2, 2, 3, 2);

        assertThat(ids).doesNotHaveDuplicates();
        assertThat(countOf(0, ids)).isBetween(96L, 104L);
        assertThat(countOf(1, ids)).isEqualTo(50);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void weights_mayChangeOnResuming(boolean datasets) {
        DataLoader before = quick(
                mix(datasets, Mixture.of(MixEnd.ALL_EXHAUSTED, 9, 1), 400, 400).batchSize(10));
        DataLoader after = quick(
                mix(datasets, Mixture.of(MixEnd.ALL_EXHAUSTED, 1, 4), 400, 400).batchSize(10));
        List<String> ids = new ArrayList<>();
        LoaderState changed = take(before.open(), 20, ids);
        List<String> rest = drain(after.open(changed));
        LoaderState again = take(after.open(changed), 7, ids);
        ids.addAll(drain(after.open(again)));

        assertThat(countOf(1, rest.subList(0, 100))).isBetween(77L, 81L);
        assertThat(ids.subList(200, 800)).isEqualTo(rest);
        assertThat(ids).hasSize(800).doesNotHaveDuplicates();
        try (Run run = after.open(again)) {
            run.forEach(batch -> {});
            assertThat(drain(after.open(run.state()))).isEqualTo(drain(after.open(1)));
        }
    }

    @Test
    void aResumedTopic_keepsItsShareBesideFiles_andItsPlaceInTheSchedule() {
        var topic = StreamSource.concat(stream(1, 0), untilEnd(Topics.create(2, 300)));
        DataLoader loader =
                quick(DataLoader.from(StreamSource.mix(List.of(topic, stream(1, 300)), EVEN.after(300, 4, 1)))
                        .batchSize(10));
        List<String> ids = new ArrayList<>();
        take(loader.open(take(loader.open(take(loader.open(), 20, ids)), 10, ids)), 10, ids);

        assertThat(countOf(0, ids.subList(200, 300))).isBetween(48L, 52L);
        assertThat(countOf(0, ids.subList(300, 400))).isBetween(78L, 82L);
    }

    @Test
    void anEndlessMix_keepsItsStateSmall_andItsHeldOutRowsOut() {
        DataLoader loader = quick(mix(false, EVEN.repeating(0).repeating(1), 10, 6)
                .exceptHeldOut(0.3)
                .shuffle(1, Window.ofRows(16))
                .batchSize(8));
        List<String> ids = new ArrayList<>();
        LoaderState state = take(loader.open(), 200, ids);
        List<String> whole = new ArrayList<>();
        take(loader.open(state), 5, ids);
        take(loader.open(), 205, whole);

        assertThat(loader.length()).isEqualTo(Length.UNBOUNDED);
        assertThat(state.toJson()).hasSizeLessThan(3000);
        assertThat(ids).isEqualTo(whole);
        assertThat(Set.copyOf(ids)).hasSizeBetween(6, 15);
    }

    @Test
    void aSourceThatRepeats_canBePacked() {
        DataLoader loader =
                quick(mix(false, Mixture.of(MixEnd.ALL_EXHAUSTED, 1, 1).repeating(1), 60, 4)
                        .map(row -> Packing.tokensOf(row.getLong("id")))
                        .pack("value", 3)
                        .shuffle(1, Window.ofRows(5))
                        .batchSize(4));
        Resuming.checkEveryBatch(loader, true);
        Resuming.checkJournal(loader, folder);
        List<String> large = drain(loader.open()).stream()
                .filter(row -> !row.matches("\\[10\\d{3},.*"))
                .toList();

        assertThat(Resuming.throughWorlds(loader, 3, 2, 3, 1)).containsOnlyOnceElementsOf(large);
    }

    @Test
    void whatCannotBeMixed_isRefused() {
        assertThatThrownBy(() -> EVEN.after(5, 1)).hasMessageContaining("all 2 sources");
        assertThatThrownBy(() -> EVEN.after(5, 0, 0)).hasMessageContaining("not all 0");
        assertThatThrownBy(() -> EVEN.repeating(2)).hasMessageContaining("from 0 to 1");
        assertThatThrownBy(() -> mix(true, EVEN.repeating(0).repeating(1), 1, 1).build())
                .hasMessageContaining("let one of them not repeat");
        assertThatThrownBy(() -> StreamSource.mix(List.of(untilEnd("a"), untilEnd("b")), EVEN.repeating(1)))
                .hasMessageContaining("cannot repeat");
    }

    @Test
    void rankWithNoRowOfARepeatingSource_stillGetsItsOthers() {
        List<String> ids = Resuming.throughWorlds(
                Resuming.quick(mix(false, EVEN.repeating(1), 40, 2).batchSize(4)), 0, 3);
        assertThat(countOf(0, ids)).isEqualTo(40);
        assertThat(countOf(1, ids)).isBetween(38L, 42L);
    }

    @Test
    void sourceThatAScheduleCutsShort_givesTheSameRowsAtAnyWorldSize() {
        DataLoader loader =
                Resuming.quick(mix(false, EVEN.after(600, 1, 0), 900, 900).batchSize(10));
        List<String> alone = Resuming.sorted(drain(loader.open()));
        assertThat(countOf(1, alone)).isEqualTo(300);
        assertThat(Resuming.sorted(Resuming.throughWorlds(loader, 5, 3, 1))).isEqualTo(alone);
        assertThat(Resuming.sorted(Resuming.throughWorlds(loader, 5, 1, 3, 1))).isEqualTo(alone);
    }
}
