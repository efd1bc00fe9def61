package dev.millrace.acceptance;

import static dev.millrace.acceptance.Resuming.drain;
import static dev.millrace.acceptance.Resuming.inSmallBlocks;
import static dev.millrace.acceptance.Resuming.quick;
import static dev.millrace.acceptance.Resuming.sorted;
import static dev.millrace.acceptance.Resuming.topic;
import static dev.millrace.acceptance.Resuming.untilEnd;
import static dev.millrace.acceptance.Resuming.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.files.FileSource;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.loaders.LoaderState;
import dev.millrace.loaders.Run;
import dev.millrace.rows.Rows;
import dev.millrace.sampling.Sampler;
import dev.millrace.streams.BadRecords;
import dev.millrace.streams.PackOptions;
import dev.millrace.streams.StreamSource;
import dev.millrace.streams.Window;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PackTest {
    private static final PackOptions WHOLE = PackOptions.DEFAULT.keepingDocumentsWhole();

    @TempDir
    Path folder;

    private static Rows documents(int from, int to) {
        return Rows.of(Map.of(
                "tokens",
                        LongStream.range(from, to)
                                .mapToObj(id -> Arrays.stream(Packing.tokensOf(id))
                                        .boxed()
                                        .toList())
                                .toList(),
                "id", LongStream.range(from, to).toArray()));
    }

    private static List<String> json(int from, int to) {
        return IntStream.range(from, to)
                .mapToObj(id -> "{\"tokens\":" + Arrays.toString(Packing.tokensOf(id)) + "}")
                .toList();
    }

    private static LoaderBuilder<Map<String, int[]>> of(int[]... documents) {
        return DataLoader.from(StreamSource.of(
                Stream.of(documents).map(tokens -> Map.of("tokens", tokens)).toList()));
    }

    @Test
    void documents_areCutWhereARowIsFull_andOnlyTheLastIsPadded() {
        var loader = of(new int[] {1, 2, 3}, new int[0], new int[] {4, 5, 6, 7, 8, 9}, new int[] {10})
                .pack("tokens", 4);

        // Tokens, positions and segments.
        assertThat(drain(loader))
                .containsExactly(
                        "[1, 2, 3, 4] [0, 1, 2, 0] [1, 1, 1, 2]",
                        "[5, 6, 7, 8] [0, 1, 2, 3] [1, 1, 1, 1]",
                        "[9, 10, 0, 0] [0, 0, 0, 0] [1, 2, 0, 0]");
        try (Run run = loader.build().open()) {
            assertThat(run.iterator().next().schema())
                    .hasToString("tokens: int32[4], tokens_segment: int32[4], tokens_position: int32[4]");
        }
    }

    @Test
    void aWholeDocument_goesWhereItFitsBest() {
        assertThat(drain(of(new int[] {1, 1, 1}, new int[] {2, 2, 2, 2}, new int[] {3}, new int[] {4})
                        .pack("tokens", 5, WHOLE)))
                .containsExactly(
                        "[2, 2, 2, 2, 3] [0, 1, 2, 3, 0] [1, 1, 1, 1, 2]",
                        "[1, 1, 1, 4, 0] [0, 1, 2, 0, 0] [1, 1, 1, 2, 0]");
    }

    @Property(seed = "20", tries = 40)
    void noTokenIsLostOrMoved(
            @ForAll @Size(max = 300) List<@IntRange(max = 40) Integer> lengths,
            @ForAll @IntRange(min = 40, max = 90) int length,
            @ForAll boolean whole) {
        List<List<Integer>> documents = IntStream.range(0, lengths.size())
                .mapToObj(id -> IntStream.range(0, lengths.get(id))
                        .mapToObj(at -> 100 * id + at + 1)
                        .toList())
                .toList();
        List<List<Integer>> segments = new ArrayList<>();
        try (Run run = quick(DataLoader.from(Dataset.of(documents))
                        .pack("value", length, whole ? WHOLE : PackOptions.DEFAULT))
                .open()) {
            for (Batch batch : run) {
                long[] tokens = batch.column("value").toLongArray();
                long[] numbers = batch.column("value_segment").toLongArray();
                long[] positions = batch.column("value_position").toLongArray();
                for (int i = 0; i < tokens.length; i++) {
                    assertThat(numbers[i] == 0).isEqualTo(tokens[i] == 0);
                    if (numbers[i] > 0 && (i % length == 0 || numbers[i] != numbers[i - 1])) {
                        segments.add(new ArrayList<>());
                    }
                    if (numbers[i] > 0) {
                        assertThat(positions[i])
                                .isEqualTo(segments.get(segments.size() - 1).size());
                        segments.get(segments.size() - 1).add((int) tokens[i]);
                    }
                }
            }
        }
        if (whole) {
            assertThat(segments)
                    .containsExactlyInAnyOrderElementsOf(documents.stream()
                            .filter(tokens -> !tokens.isEmpty())
                            .toList());
        } else {
            assertThat(segments.stream().flatMap(List::stream))
                    .isEqualTo(documents.stream().flatMap(List::stream).toList());
        }
    }

    @Test
    void wholeDocuments_fillNearlyEveryPlace() {
        int[] lengths = new Random(1).ints(8000, 16, 513).toArray();
        long rows = 0;
        try (Run run = DataLoader.from(Dataset.byRow(lengths.length, id -> new int[lengths[id.intValue()]]))
                .pack("value", 2048, WHOLE)
                .build()
                .open()) {
            for (Batch batch : run) {
                rows += batch.size();
            }
        }
        assertThat(Arrays.stream(lengths).sum() / (rows * 2048.0)).isBetween(0.98, 1.0);
    }

    @Test
    void furtherColumns_goAlong_andMustBeAsLong() {
        record Example(int[] tokens, boolean[] learn, String note) {}
        var examples = Dataset.of(List.of(
                new Example(new int[] {1, 2}, new boolean[] {false, true}, "a"),
                new Example(new int[] {9}, new boolean[2], "b"),
                new Example(new int[] {3, 4}, new boolean[] {true, false}, "c")));
        var loader = DataLoader.from(examples).pack("tokens", 3, PackOptions.DEFAULT.alongWith("learn"));

        assertThatThrownBy(() -> drain(loader)).hasMessageContaining("row 1: \"learn\" has 2 values for 1 tokens");
        assertThat(drain(loader.badRecords(BadRecords.skip(1))))
                .containsExactly(
                        "[false, true, true] [1, 2, 3] [0, 1, 0] [1, 1, 2]",
                        "[false, false, false] [4, 0, 0] [0, 0, 0] [1, 0, 0]");
    }

    @Test
    void whatCannotBePacked_isNamed() {
        FileSource file = FileSource.of(write(
                        folder.resolve("a.jsonl"),
                        Stream.of("{\"tokens\":[1,2,3],\"text\":\"a\"}", "{\"tokens\":[4,null]}")))
                .build();

        assertThatThrownBy(() -> DataLoader.from(file).pack("token", 2))
                .hasMessageContaining("the columns are text, tokens");
        assertThatThrownBy(() -> drain(DataLoader.from(file).pack("tokens", 2)))
                .hasMessageContainingAll("a.jsonl", "tokens");
        assertThatThrownBy(() -> drain(DataLoader.from(file).pack("text", 2))).hasMessageContaining("lists of numbers");
        assertThatThrownBy(() -> drain(of(new int[3]).pack("tokens", 2, WHOLE)))
                .hasMessageContaining("3 tokens cannot stay whole in a row of 2");
        assertThatThrownBy(() -> drain(of(new int[3]).pack("token", 2)))
                .hasMessageContaining("no value for \"token\" to pack; the columns are [tokens]");
        assertThatThrownBy(() -> of().pack("tokens", 0)).hasMessageContaining("length from 1");
        assertThat(drain(DataLoader.from(file).pack("tokens", 3).badRecords(BadRecords.skip(1))))
                .containsExactly("[1, 2, 3] [0, 1, 2] [1, 1, 1]");
    }

    @ParameterizedTest
    @CsvSource({
        "blocks, false",
        "blocks, true",
        "files, false",
        "topic, false",
        "topic, true",
        "dataset, false",
        "draws, true"
    })
    void itResumesAndReplaysExactly(String input, boolean whole) {
        int size = whole ? 110 : 14;
        LoaderBuilder<?> rows = switch (input) {
            case "blocks" ->
                DataLoader.from(inSmallBlocks(
                        List.of(documents(0, size), documents(0, 0), documents(200, 207), documents(300, 312))));
            case "files" -> {
                write(folder.resolve("data/a.jsonl"), json(0, size).stream());
                write(folder.resolve("data/b.jsonl"), json(200, 220).stream());
                yield DataLoader.from(FileSource.of(folder.resolve("data")).build());
            }
            case "topic" -> DataLoader.from(untilEnd(topic(List.of(json(0, size), json(200, 207), json(300, 312)))));
            case "dataset" -> DataLoader.from(Dataset.of(documents(0, 40))).filter(row -> row.getLong("id") != 5);
            default ->
                DataLoader.from(Dataset.byRow(9, Packing::tokensOf))
                        .sampler(Sampler.withReplacement(9, size, 1))
                        .augment(1, (tokens, random) -> Map.of("tokens", Arrays.copyOf(tokens, random.nextInt(7))));
        };
        Resuming.checkAll(
                rows.pack("tokens", 6, whole ? WHOLE : PackOptions.DEFAULT)
                        .shuffle(1, Window.ofRows(7))
                        .batchSize(whole ? 7 : 2),
                !input.equals("topic"),
                folder);
    }

    @Test
    void aLargeDataset_isShuffledAsAWhole_andSharedByStretches() {
        DataLoader loader = DataLoader.from(Dataset.byRow(70_000, id -> new long[] {id + 1}))
                .shuffle(1)
                .pack("value", 500)
                .batchSize(8)
                .build();
        List<String> first = drain(loader.open());

        assertThat(first).hasSize(140).doesNotContainAnyElementsOf(drain(loader.open(1)));
        assertThat(sorted(Resuming.throughWorlds(loader, 2, 2, 5, 4))).isEqualTo(sorted(first));
        assertThat(first.stream()
                        .flatMap(row -> Pattern.compile(", ").splitAsStream(row.substring(1, row.indexOf(']'))))
                        .distinct())
                .hasSize(70_000);
    }

    @Test
    void aDatasetsRows_keepTheirIndicesUntilTheyArePacked() {
        Dataset<long[]> rows = Dataset.byRow(50, id -> new long[] {id + 1});
        var failing = DataLoader.from(rows)
                .map(tokens -> new long[] {1 / (tokens[0] - 8)})
                .shuffle(3)
                .pack("value", 5);
        DataLoader held = DataLoader.from(rows)
                .onlyHeldOut(0.3)
                .shuffle(3)
                .pack("value", 1)
                .build();

        assertThatThrownBy(() -> drain(failing)).hasMessageContaining("row 7: map threw");
        assertThat(sorted(drain(held.open(0)))).isNotEmpty().isEqualTo(sorted(drain(held.open(1))));
        assertThat(drain(DataLoader.from(rows).pack("value", 25).cache())).hasSize(2);
    }

    @Test
    void aStateFromAnotherLength_isRefused_alsoForATopic() {
        var topic = untilEnd(topic(List.of(json(0, 9))));
        LoaderState state = Resuming.take(
                DataLoader.from(topic).pack("tokens", 4).batchSize(1).build().open(), 1, new ArrayList<>());

        assertThatThrownBy(
                        () -> DataLoader.from(topic).pack("tokens", 5).build().open(state))
                .hasMessageContaining("in rows of 4 and is now");
    }
}
