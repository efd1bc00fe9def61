package dev.millrace.loaders;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;
import static org.awaitility.Awaitility.await;

import dev.millrace.files.FileSource;
import dev.millrace.rows.BatchSizes;
import dev.millrace.rows.Row;
import dev.millrace.rows.Sized;
import dev.millrace.sampling.BatchSampler;
import dev.millrace.sampling.LastBatch;
import dev.millrace.sampling.Length;
import dev.millrace.sampling.RankGroup;
import dev.millrace.sampling.Sampler;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import dev.millrace.streams.StreamSource;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.PrimitiveIterator;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import javax.tools.ToolProvider;
import jdk.jshell.JShell;
import jdk.jshell.SnippetEvent;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Users' own loaders and batch samplers, compiled without {@code -parameters} unless a test says otherwise. */
class ReinstantiationTest {
    private static final Dataset<Long> TEN = Dataset.byRow(10, row -> row);
    private static final Topology SECOND_OF_TWO = new Topology(1, 2);

    /** Fails any test in which Millrace compares it by value. */
    static final class Tokenizer {
        @Override
        public boolean equals(Object other) {
            throw new AssertionError("compared with equals");
        }

        @Override
        public int hashCode() {
            throw new AssertionError("hashed");
        }
    }

    static class Pairs implements BatchSampler {
        final Sampler sampler;
        final int[] lengths;
        final int size;
        final boolean dropLast;

        Pairs(Sampler sampler, int[] lengths) {
            this(sampler, lengths, 2, true);
        }

        Pairs(Sampler sampler, int[] lengths, int size, boolean dropLast) {
            this.sampler = sampler;
            this.lengths = lengths;
            this.size = size;
            this.dropLast = dropLast;
        }

        @Override
        public Iterator<long[]> batches(long epoch) {
            return BatchSampler.of(sampler, size, dropLast ? LastBatch.DROP : LastBatch.KEEP)
                    .batches(epoch);
        }
    }

    static class CaptionLoader extends DataLoader {
        final Tokenizer tokenizer;

        CaptionLoader(Dataset<Long> captions, BatchSampler batches, Tokenizer tokenizer) {
            super(DataLoader.from(captions).batchSampler(batches));
            this.tokenizer = tokenizer;
        }
    }

    /** Keeps nothing, so it has to be recorded. */
    static class Scaled extends DataLoader {
        Scaled(Sampler sampler, long factor) {
            super(DataLoader.from(TEN).sampler(sampler).map(row -> row * factor).batchSize(3));
        }
    }

    private static List<List<Long>> batches(DataLoader loader) {
        try (Run run = loader.open()) {
            return StreamSupport.stream(run.spliterator(), false)
                    .map(batch -> Arrays.stream(batch.column("value").toLongArray())
                            .boxed()
                            .toList())
                    .toList();
        }
    }

    private static <L extends DataLoader> L second(L loader) {
        return Loaders.forRank(loader, SECOND_OF_TWO, Stage.TRAIN);
    }

    private static DataLoader over(BatchSampler sampler) {
        return DataLoader.from(TEN).batchSampler(sampler).build();
    }

    @Nested
    class Recording {
        @Test
        void hasArgumentsNamesAndDefaults() {
            Sampler sampler = Sampler.sequential(10);
            int[] lengths = new int[10];
            Construction record = Init.of(Init.record(Pairs::new, sampler, lengths));

            assertThat(record.passed().keySet()).containsExactly("sampler", "lengths");
            assertThat(record.passed().get("lengths")).isSameAs(lengths);
            assertThat(record.defaults()).containsExactly(entry("size", 2), entry("dropLast", true));
            assertThat(Init.of(Init.record(Scaled.class, sampler, 3)).passed())
                    .containsExactly(entry("arg0", sampler), entry("arg1", 3));
        }

        @Test
        void isThreadSafe() {
            assertThat(IntStream.range(1, 2000).parallel())
                    .allMatch(size -> Init.of(Init.record(Pairs::new, Sampler.sequential(1), new int[0], size, false))
                            .passed()
                            .get("size")
                            .equals(size));
        }

        record Owned(Sampler sampler, List<Object> owner) implements BatchSampler {
            @Override
            public Iterator<long[]> batches(long epoch) {
                return BatchSampler.of(sampler, 1).batches(epoch);
            }
        }

        @Test
        void keepsNothingAlive() {
            List<WeakReference<Object>> objects = recordAndForget();
            await().until(() -> {
                System.gc();
                return objects.stream().allMatch(object -> object.refersTo(null));
            });
        }

        private static List<WeakReference<Object>> recordAndForget() {
            List<Object> owner = new ArrayList<>();
            Sampler sampler = Sampler.sequential(10);
            Owned owned = Init.record(Owned::new, sampler, owner);
            CaptionLoader loader = Init.record(CaptionLoader::new, TEN, owned, new Tokenizer());
            owner.addAll(List.of(owned, loader));
            return Stream.of(owned, loader, sampler, second(Init.record(Scaled::new, sampler, 2L)))
                    .map(WeakReference<Object>::new)
                    .toList();
        }

        @Test
        void refusesALambda() {
            assertThatThrownBy(() -> Init.record(factor -> new Scaled(Sampler.sequential(1), factor), 2L))
                    .hasMessageContaining("Scaled::new");
        }
    }

    @Nested
    class Rebuilding {
        @ParameterizedTest
        @ValueSource(booleans = {true, false})
        void replacesOnlyTheSampler(boolean recorded) {
            Sampler sampler = Sampler.of(9, 8, 7, 6, 5, 4, 3, 2);
            int[] lengths = new int[10];
            Tokenizer tokenizer = new Tokenizer();
            Pairs pairs = recorded ? Init.record(Pairs::new, sampler, lengths) : new Pairs(sampler, lengths);
            CaptionLoader loader = recorded
                    ? Init.record(CaptionLoader::new, TEN, pairs, tokenizer)
                    : new CaptionLoader(TEN, pairs, tokenizer);

            CaptionLoader mine = second(loader);

            assertThat(batches(mine)).hasToString("[[8, 6], [4, 2]]");
            assertThat(mine.tokenizer).isSameAs(tokenizer);
            assertThat(((Pairs) mine.batchSamplerInUse().orElseThrow()).lengths).isSameAs(lengths);
            assertThat(batches(loader)).hasSize(4);
        }

        @Test
        void twice_neverNests() {
            Scaled loader = second(second(Init.record(Scaled::new, Sampler.sequential(10), 10L)));
            assertThat(batches(loader)).hasToString("[[10, 30, 50], [70, 90]]");
            assertThat(batches(Loaders.forRank(loader, new Topology(0, 5), Stage.TRAIN)))
                    .hasToString("[[0, 50]]");

            BatchSampler rebuilt = second(over(new Pairs(Sampler.sequential(8), null)))
                    .batchSamplerInUse()
                    .orElseThrow();
            assertThat(batches(second(over(rebuilt)))).hasToString("[[1, 3], [5, 7]]");
        }

        @Test
        void takesASamplerOfAnotherClassThanTheRecordedOne() {
            class Backwards implements Sampler {
                @Override
                public PrimitiveIterator.OfLong indices(long epoch) {
                    return LongStream.of(5, 4, 3, 2, 1, 0).iterator();
                }
            }
            assertThat(batches(second(Init.record(Scaled::new, new Backwards(), 1L))))
                    .hasToString("[[4, 2, 0]]");
        }

        @Test
        void keepsWeights() {
            Scaled loader = Init.record(Scaled::new, Sampler.weighted(new double[] {0, 0, 1, 1}, 60, 1), 1L);
            for (int rank = 0; rank < 2; rank++) {
                assertThat(batches(Loaders.forRank(loader, new Topology(rank, 2), Stage.TRAIN)).stream()
                                .flatMap(List::stream))
                        .hasSize(30)
                        .containsOnly(2L, 3L);
            }
        }

        static class NoSampler extends DataLoader {
            NoSampler(Dataset<Long> rows) {
                super(DataLoader.from(rows).batchSize(4));
            }
        }

        @Test
        void worksForALoaderThatTakesNoSampler() {
            assertThat(batches(second(new NoSampler(TEN)))).hasToString("[[1, 3, 5, 7], [9]]");
        }

        static class Wrapping extends DataLoader {
            final Sampler sampler;

            Wrapping(Sampler sampler) {
                super(DataLoader.from(TEN).batchSampler(new Pairs(sampler, null)));
                this.sampler = sampler;
            }
        }

        @Test
        void worksForALoaderThatWrapsItsSampler() {
            assertThat(batches(Loaders.forRank(new Wrapping(Sampler.sequential(10)), SECOND_OF_TWO, Stage.EVAL)))
                    .hasToString("[[1, 3], [5, 7], [9]]");
        }

        @Test
        void worksInJShell() {
            try (JShell shell = JShell.builder().executionEngine("local").build()) {
                shell.addToClasspath(System.getProperty("java.class.path"));
                List<SnippetEvent> events = Stream.of(
                                "import dev.millrace.loaders.*;",
                                "import dev.millrace.sampling.*;",
                                "record Threes(Sampler s, LastBatch last) implements BatchSampler {"
                                        + " public java.util.Iterator<long[]> batches(long e) { return BatchSampler.of(s, 3, last).batches(e); } }",
                                "class Mine extends DataLoader { Mine(BatchSampler b, long rows) { super(DataLoader.from(Dataset.byRow(rows, i -> i)).batchSampler(b)); } }",
                                "Mine mine = Loaders.forRank(Init.record(Mine::new, new Threes(Sampler.sequential(10), LastBatch.DROP), 10L), new Topology(1, 2), Stage.EVAL);",
                                "java.util.Arrays.toString(mine.batchSamplerInUse().get().batches(0, 1).next())")
                        .flatMap(snippet -> shell.eval(snippet).stream())
                        .toList();
                assertThat(events)
                        .allMatch(event ->
                                event.exception() == null && event.status().isDefined());
                assertThat(events.get(events.size() - 1).value()).isEqualTo("\"[7, 9]\"");
            }
        }

        @Test
        void withParameterNames_tellsFieldsOfOneTypeApart(@TempDir Path folder) throws Exception {
            Path source = Files.writeString(folder.resolve("Named.java"), """
                    import dev.millrace.loaders.*;
                    public class Named extends DataLoader {
                        final int offset, factor;
                        public Named(Dataset<Long> dataset, int batchSize, int factor, int offset) {
                            super(DataLoader.from(dataset).batchSize(batchSize).map(row -> row * factor + offset));
                            this.offset = offset;
                            this.factor = factor;
                        }
                    }""");
            assertThat(ToolProvider.getSystemJavaCompiler()
                            .run(
                                    null,
                                    null,
                                    null,
                                    "-parameters",
                                    "-cp",
                                    System.getProperty("java.class.path"),
                                    source.toString()))
                    .isZero();
            try (var classes = new URLClassLoader(new URL[] {folder.toUri().toURL()})) {
                var loader = (DataLoader)
                        classes.loadClass("Named").getConstructors()[0].newInstance(TEN, 4, 10, 1);
                assertThat(batches(second(loader))).hasToString("[[11, 31, 51, 71], [91]]");
            }
        }
    }

    @Nested
    class WhereThatIsNotPossible {
        @Test
        void anArgumentThatWasNotKept() {
            assertThatThrownBy(() -> second(new Scaled(Sampler.sequential(10), 2)))
                    .isInstanceOf(RebuildException.class)
                    .hasMessageContainingAll("Scaled", "'arg1' (long)", "Init.record(Scaled::new");
        }

        static class TwoInts extends DataLoader {
            final int b;
            final int a;

            TwoInts(int a, int b) {
                super(DataLoader.from(TEN).batchSize(a).prefetch(b));
                this.a = a;
                this.b = b;
            }
        }

        @Test
        void parametersOfOneType_areToldApartByWhereTheyAreStored() {
            assertThat(second(new TwoInts(1, 2)))
                    .extracting(own -> own.a, own -> own.b)
                    .containsExactly(1, 2);
            assertThat(second(Init.record(TwoInts::new, 1, 2)).b).isEqualTo(2);
        }

        static class Sum extends DataLoader {
            final int sum;

            Sum(int a, int b) {
                super(DataLoader.from(TEN).batchSize(a).prefetch(b));
                sum = a + b;
            }
        }

        @Test
        void aFieldThatTwoParametersGoInto_keepsNeither() {
            assertThatThrownBy(() -> second(new Sum(1, 2)))
                    .hasMessageContainingAll("Sum", "'arg0' (int)", "-parameters");
        }

        static class Forgetful extends DataLoader {
            final String name;
            String note = "set later";

            Forgetful(String prefix) {
                super(DataLoader.from(TEN).map(row -> prefix + row));
                name = "train";
            }
        }

        @Test
        void aFieldThatOnlyHasAParametersType_isNotTakenForIt() {
            assertThatThrownBy(() -> second(new Forgetful("row ")))
                    .hasMessageContainingAll("no field keeps", "'arg0' (String)");
            try (Run run = second(Init.record(Forgetful::new, "row ")).open()) {
                assertThat(run.iterator().next().column("value").get(0)).isEqualTo("row 1");
            }
        }

        static class Named extends DataLoader {
            String name;

            Named(LoaderBuilder<?> builder, String name) {
                super(builder);
                rename(name);
            }

            final void rename(String given) {
                name = Objects.requireNonNull(given);
            }
        }

        static class Indirect extends Named {
            final String unrelated = String.valueOf(7);
            final List<String> tags = new ArrayList<>();
            final long limit;

            Indirect(long limit, String prefix, List<String> tags) {
                super(DataLoader.from(TEN).map(row -> prefix + row + tags + limit), prefix);
                this.limit = limit;
                this.tags.addAll(tags);
            }
        }

        @Test
        void aParameter_isFollowedThroughSuperclassesSettersAndCopies() {
            try (Run run = second(new Indirect(5, "row ", List.of("x"))).open()) {
                assertThat(run.iterator().next().column("value").get(0)).isEqualTo("row 1[x]5");
            }
        }

        record Counting(Sampler sampler) implements BatchSampler {
            @Override
            public Iterator<long[]> batches(long epoch) {
                long[] count = {0};
                sampler.indices(epoch).forEachRemaining((long unused) -> count[0]++);
                return BatchSampler.of(Sampler.sequential(count[0]), 2).batches(epoch);
            }
        }

        static class CountingLoader extends DataLoader {
            CountingLoader(Sampler sampler) {
                super(DataLoader.from(TEN).batchSampler(new Counting(sampler)));
            }
        }

        record ByGroup(Sampler groups) implements BatchSampler {
            @Override
            public Iterator<long[]> batches(long epoch) {
                List<long[]> batches = new ArrayList<>();
                groups.indices(epoch)
                        .forEachRemaining((long group) -> batches.add(new long[] {2 * group, 2 * group + 1}));
                return batches.iterator();
            }
        }

        @Test
        void aBatchSamplerThatOnlyCountsItsIndices_isRefused_andOneThatMapsThemIsNot() {
            Sampler all = Sampler.sequential(10);
            assertThatThrownBy(() -> second(
                            DataLoader.from(TEN).batchSampler(new Counting(all)).build()))
                    .hasMessageContaining("is not the one in use");
            assertThatThrownBy(() -> second(Init.record(CountingLoader::new, all)))
                    .hasMessageContaining("is not the one in use");
            try (Run run = second(DataLoader.from(TEN)
                            .batchSampler(new ByGroup(Sampler.sequential(4)))
                            .build())
                    .open()) {
                assertThat(run.iterator().next().column("value").toLongArray()).containsExactly(2, 3);
            }
        }

        static class Doubling extends DataLoader {
            final int size;

            Doubling(int size) {
                super(DataLoader.from(TEN).batchSize(size));
                this.size = 2 * size;
            }
        }

        @Test
        void aFieldThatHoldsSomethingElse() {
            assertThatThrownBy(() -> second(new Doubling(2)))
                    .hasMessageContainingAll("Doubling", "'size'", "Init.record");
        }

        static class Shifted extends DataLoader {
            Shifted(Dataset<Long> rows) {
                super(DataLoader.from(Dataset.byRow(rows.size(), row -> rows.get(row) + 1)));
            }
        }

        @Test
        void aDatasetThatCollidesWithTheLoadersOwn() {
            assertThatThrownBy(() -> second(new Shifted(TEN)))
                    .hasMessageContainingAll("Shifted", "'arg0' (Dataset)", "collides", "Init.record");
            assertThat(batches(second(Init.record(Shifted::new, TEN)))).hasToString("[[2, 4, 6, 8, 10]]");
        }

        static class Shuffling extends DataLoader {
            final Sampler sampler;
            final boolean shuffle;

            Shuffling(Sampler sampler, boolean shuffle) {
                super(
                        shuffle
                                ? DataLoader.from(TEN).shuffle(1)
                                : DataLoader.from(TEN).sampler(sampler));
                this.sampler = sampler;
                this.shuffle = shuffle;
            }
        }

        @Test
        void aShuffleSettingThatCollidesWithTheSampler() {
            assertThatThrownBy(() -> second(new Shuffling(null, true)))
                    .hasMessageContainingAll(
                            "Shuffling", "'sampler' is not the one in use", "'shuffle'", "only when it is null");
        }

        record Deaf(Sampler sampler) implements BatchSampler {
            @Override
            public Iterator<long[]> batches(long epoch) {
                return List.of(new long[] {0}).iterator();
            }
        }

        @Test
        void aBatchSamplerThatIgnoresItsSampler() {
            assertThatThrownBy(() -> second(over(new Deaf(Sampler.sequential(10)))))
                    .hasMessageContainingAll("Deaf", "not the one in use");
        }

        class Inner extends DataLoader {
            Inner() {
                super(DataLoader.from(TEN));
            }

            Object outer() {
                return WhereThatIsNotPossible.this;
            }
        }

        @Test
        void anInnerClass() {
            assertThat(new Inner().outer()).isSameAs(this);
            assertThatThrownBy(() -> second(new Inner()))
                    .hasMessageContainingAll("Inner", "enclosing WhereThatIsNotPossible", "static");
            assertThatThrownBy(() -> Init.record(Inner::new)).hasMessageContaining("inner class");
        }
    }

    @Nested
    class ForPrediction {
        private static DataLoader predicting(BatchSampler sampler) {
            return Loaders.forRank(over(sampler), SECOND_OF_TWO, Stage.PREDICT);
        }

        @Test
        void theLastBatchIsKept_andIndicesAreReported() {
            DataLoader loader = predicting(Init.record(Pairs::new, Sampler.sequential(10), new int[0]));
            var reporting = (ReportingBatchSampler) loader.batchSamplerInUse().orElseThrow();

            assertThat(batches(loader)).hasToString("[[1, 3], [5, 7], [9]]");
            assertThat(reporting.indices(0)).map(Arrays::toString).containsExactly("[1, 3]", "[5, 7]", "[9]");
            assertThat(((Pairs) reporting.wrapped()).dropLast).isFalse();
            assertThat(batches(predicting(BatchSampler.of(Sampler.sequential(10), 4, LastBatch.DROP))))
                    .hasToString("[[1, 3, 5, 7], [9]]");
        }

        record Flagged(Sampler sampler, boolean verbose) implements BatchSampler {
            @Override
            public Iterator<long[]> batches(long epoch) {
                return BatchSampler.of(sampler, 2, LastBatch.DROP).batches(epoch);
            }
        }

        @Test
        void aBooleanIsNeverGuessed_andDroppingRowsIsRefused() {
            var reporting = (ReportingBatchSampler) predicting(new Flagged(Sampler.sequential(8), true))
                    .batchSamplerInUse()
                    .orElseThrow();

            assertThat(((Flagged) reporting.wrapped()).verbose).isTrue();
            assertThatThrownBy(() -> predicting(new Flagged(Sampler.sequential(10), true)))
                    .hasMessageContainingAll("Flagged", "leave 1 of 5 rows out of prediction", "dropLast");
        }

        record Fixed(long index) implements BatchSampler {
            @Override
            public Iterator<long[]> batches(long epoch) {
                return List.of(new long[] {index}).iterator();
            }
        }

        @Test
        void aBatchSamplerThatTakesNoSampler_isAnError() {
            assertThatThrownBy(() -> predicting(new Fixed(1)))
                    .hasMessageContainingAll("Fixed", "a sampler cannot be injected");
            assertThatThrownBy(() -> predicting(epoch -> Collections.emptyIterator()))
                    .hasMessageContaining("a sampler cannot be injected");
        }
    }

    @Nested
    class Streams {
        static class Summing extends DataLoader {
            Summing(StreamSource<Row> rows) {
                super(DataLoader.from(rows)
                        .batchSize(2)
                        .lastBatch(LastBatch.DROP)
                        .collate(batch -> Map.of("value", new long[] {
                            batch.stream().mapToLong(row -> row.getLong("id")).sum()
                        })));
            }
        }

        @ParameterizedTest
        @EnumSource(Stage.class)
        void areShardedAtTheSource(Stage stage, @TempDir Path folder) throws IOException {
            Path file = Files.writeString(folder.resolve("a.csv"), "id\n0\n1\n2\n3\n4\n5\n");
            Summing loader = Loaders.forRank(new Summing(FileSource.of(file).build()), SECOND_OF_TWO, stage);

            assertThat(batches(loader)).hasToString(stage == Stage.TRAIN ? "[[7]]" : "[[7], [5]]");
            assertThat(loader.batchSamplerInUse()).isEmpty();
        }

        @Test
        void thatCannotBeSharded_areRefusedUnlessTheyAreAlready() {
            var rows = StreamSource.of(List.of(1L, 2L));
            assertThatThrownBy(() -> second(DataLoader.from(rows).build())).hasMessageContaining("alreadySharded()");
            assertThat(batches(second(DataLoader.from(rows).alreadySharded().build())))
                    .hasToString("[[1, 2]]");
        }
    }

    @Test
    void aCaller_canForbidUsersBatchSamplers() {
        Placement strict = Placement.of(SECOND_OF_TWO, Stage.TRAIN)
                .forbiddingBatchSamplers("this accelerator needs one batch size");

        assertThatThrownBy(() -> Loaders.forRank(over(new Pairs(Sampler.sequential(4), null)), strict))
                .hasMessageContaining("this accelerator needs one batch size");
        assertThat(batches(Loaders.forRank(DataLoader.from(TEN).build(), strict)))
                .hasSize(1);
    }

    @Nested
    class Lengths {
        @Test
        void areExactOrUnknown() {
            assertThat(DataLoader.from(TEN).batchSize(4).build().length()).isEqualTo(Length.of(3));
            assertThat(second(DataLoader.from(TEN).batchSize(4).build()).length())
                    .isEqualTo(Length.of(2));
            assertThat(DataLoader.from(TEN).filter(row -> true).build().length())
                    .isEqualTo(Length.UNKNOWN);
        }

        private static List<CompletableFuture<Length>> check(int rows, EmptyRanks rule) {
            DataLoader loader = DataLoader.from(Dataset.byRow(rows, row -> row)).build();
            return RankGroup.inProcess(3, Duration.ofSeconds(30)).stream()
                    .map(ranks -> CompletableFuture.supplyAsync(
                            () -> Loaders.checkLengths(
                                    Loaders.forRank(loader, ranks.topology(), Stage.EVAL), ranks, rule),
                            task -> new Thread(task).start()))
                    .toList();
        }

        @Test
        void areCheckedOverAllRanks() {
            assertThat(check(3, EmptyRanks.REFUSE)).map(CompletableFuture::join).containsOnly(Length.of(3));
            assertThat(check(2, EmptyRanks.ALLOW)).map(CompletableFuture::join).containsOnly(Length.of(2));
            check(2, EmptyRanks.REFUSE)
                    .forEach(rank ->
                            assertThatThrownBy(rank::join).hasMessageContaining("The ranks [2] have no batches"));
            assertThat(Drain.log(() -> check(0, EmptyRanks.REFUSE).forEach(CompletableFuture::join)))
                    .contains("no batches on any rank");
        }
    }

    @Nested
    class SizeOfABatch {
        private final BatchSizes sizes = new BatchSizes();

        record Inputs(String name, List<Object> tensors) {}

        @Test
        void isTheFirstTensorsFirstDimension() {
            assertThat(sizes.of(Map.of("in", List.of("text", new Inputs("a", List.of((Object) new float[7][2]))))))
                    .isEqualTo(7);
            assertThat(sizes.of((Sized) () -> 5)).isEqualTo(5);
        }

        @Test
        void warnsOnceIfTensorsDisagree() {
            List<Object> batch = List.of(new int[3], new int[4]);
            assertThat(Drain.log(
                            () -> assertThat(sizes.of(batch) + sizes.of(batch)).isEqualTo(6)))
                    .containsOnlyOnce("3 is taken as its size");
        }

        @Test
        void withNoTensor_saysHowToStateIt() {
            for (Object batch : List.of("text", List.of(List.of("a", "b")), new Object())) {
                assertThatThrownBy(() -> sizes.of(batch)).hasMessageContaining("implement dev.millrace.rows.Sized");
            }
        }
    }

    static class Seeded extends DataLoader {
        long rowsSeen;

        Seeded(Dataset<Long> rows, long seed) {
            super(DataLoader.from(rows).shuffle(seed));
        }
    }

    @Test
    void aFieldThatOnlyLooksLikeAnArgument_isFoundOut() {
        assertThatThrownBy(() -> Loaders.forRank(new Seeded(TEN, 42), SECOND_OF_TWO, Stage.TRAIN))
                .isInstanceOf(RebuildException.class)
                .hasMessageContainingAll("Seeded", "Init.record");
    }

    static class Twofold extends DataLoader {
        final String name;

        Twofold(Dataset<Long> rows) {
            super(DataLoader.from(rows).map(row -> 2 * row));
            name = "doubled";
        }

        Twofold(Dataset<Long> rows, String name) {
            super(DataLoader.from(rows));
            this.name = name;
        }
    }

    @Test
    void aShorterConstructor_isTheOneThatIsCalledAgain() {
        try (Run run = Loaders.forRank(Init.record(Twofold::new, TEN), SECOND_OF_TWO, Stage.EVAL)
                .open()) {
            assertThat(run.iterator().next().column("value").toLongArray()).containsExactly(2, 6, 10, 14, 18);
        }
    }

    record FullOnly(BatchSampler inner, boolean dropLast) implements BatchSampler {
        @Override
        public Iterator<long[]> batches(long epoch) {
            List<long[]> all = new ArrayList<>();
            inner.batches(epoch).forEachRemaining(all::add);
            return all.stream().filter(batch -> !dropLast || batch.length == 4).iterator();
        }
    }

    @Test
    void aWrappingBatchSampler_keepsItsLastBatchForPredictionToo() {
        DataLoader loader = DataLoader.from(TEN)
                .batchSampler(new FullOnly(BatchSampler.of(Sampler.sequential(10), 4), true))
                .build();
        try (Run run = Loaders.forRank(loader, Topology.SINGLE, Stage.PREDICT).open()) {
            assertThat(run).map(Batch::size).containsExactly(4, 4, 2);
        }
    }

    static class Unseeded extends DataLoader {
        private static final AtomicLong SEEDS = new AtomicLong();

        Unseeded(Dataset<Long> ids) {
            super(DataLoader.from(ids).shuffle(SEEDS.incrementAndGet()));
        }
    }

    @Test
    void aConstructorThatChoosesItsOwnSeed_isRefusedSinceRanksWouldOverlap() {
        Dataset<Long> ids = Dataset.byRow(10, id -> id);

        for (DataLoader loader : List.of(new Unseeded(ids), Init.record(Unseeded::new, ids))) {
            assertThatThrownBy(() -> Loaders.forRank(loader, new Topology(0, 2), Stage.EVAL))
                    .hasMessageContainingAll("Unseeded", "pass it any seed");
        }
    }

    static class Shifting extends DataLoader {
        final LongUnaryOperator step;

        Shifting(Dataset<Long> ids, LongUnaryOperator step) {
            super(DataLoader.from(ids).map(step::applyAsLong));
            this.step = step.andThen(id -> id + 1000);
        }
    }

    @Test
    void aFieldThatWrapsItsFunction_isFoundOut() {
        var loader = new Shifting(Dataset.byRow(10, id -> id), id -> id);

        assertThatThrownBy(() -> Loaders.forRank(loader, new Topology(0, 2), Stage.EVAL))
                .hasMessageContaining("'step' does not hold its parameter unchanged");
    }
}
