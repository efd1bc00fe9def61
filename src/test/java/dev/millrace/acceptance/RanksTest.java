package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import dev.millrace.files.FileSource;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.LoaderState;
import dev.millrace.loaders.Loaders;
import dev.millrace.loaders.Placement;
import dev.millrace.loaders.Run;
import dev.millrace.rows.Padding;
import dev.millrace.sampling.BatchSampler;
import dev.millrace.sampling.IndexSet;
import dev.millrace.sampling.Length;
import dev.millrace.sampling.MixEnd;
import dev.millrace.sampling.Mixture;
import dev.millrace.sampling.Sampler;
import dev.millrace.sampling.Splits;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import dev.millrace.streams.StreamSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** How ranks share data. */
class RanksTest {
    @TempDir
    Path folder;

    private static List<List<Batch>> ranks(DataLoader loader, int world, Function<Topology, Placement> placement) {
        return IntStream.range(0, world)
                .mapToObj(rank -> {
                    try (Run run = Loaders.forRank(loader, placement.apply(new Topology(rank, world)))
                            .open()) {
                        return StreamSupport.stream(run.spliterator(), false).toList();
                    }
                })
                .toList();
    }

    private static List<Long> realRows(List<List<Batch>> ranks) {
        return ranks.stream()
                .flatMap(List::stream)
                .filter(batch -> !batch.isFiller())
                .map(Topics::ids)
                .flatMap(List::stream)
                .sorted()
                .toList();
    }

    @Test
    void inEvaluation_fillerEvensTheSteps() {
        DataLoader loader = DataLoader.from(Dataset.byRow(10, Pipelines.Item::of))
                .batchSize(2)
                .build();
        var plain = ranks(loader, 4, topology -> Placement.of(topology, Stage.EVAL));
        var filled =
                ranks(loader, 12, topology -> Placement.of(topology, Stage.EVAL).withFiller());

        assertThat(plain).map(List::size).containsExactly(2, 2, 1, 1);
        assertThat(filled).map(List::size).containsOnly(1);
        assertThat(realRows(plain)).isEqualTo(Topics.range(0, 10)).isEqualTo(realRows(filled));
    }

    /** Starts a new batch at every multiple of four. */
    record AtFours(Sampler sampler) implements BatchSampler {
        @Override
        public Iterator<long[]> batches(long epoch) {
            List<LongStream.Builder> batches = new ArrayList<>();
            sampler.indices(epoch).forEachRemaining((long row) -> {
                if (batches.isEmpty() || row % 4 == 0) {
                    batches.add(LongStream.builder());
                }
                batches.get(batches.size() - 1).add(row);
            });
            return batches.stream().map(batch -> batch.build().toArray()).iterator();
        }
    }

    @Test
    void inTraining_aUsersUnevenBatchSamplerGetsFiller() {
        DataLoader loader = DataLoader.from(Dataset.byRow(12, Pipelines.Item::of))
                .batchSampler(new AtFours(Sampler.sequential(12)))
                .build();
        var ranks = ranks(loader, 2, topology -> Placement.of(topology, Stage.TRAIN));

        assertThat(ranks).map(List::size).containsExactly(3, 3);
        assertThat(realRows(ranks)).isEqualTo(Topics.range(0, 12));
    }

    @Test
    void oneFile_isSharedByManyRanksWithNoRowRepeated() throws IOException {
        Path file = Files.writeString(folder.resolve("a.csv"), "id\n" + Pipelines.lines(0, 10, "%d"));
        DataLoader loader =
                DataLoader.from(FileSource.of(file).build()).batchSize(2).build();
        var ranks = ranks(loader, 4, topology -> Placement.of(topology, Stage.TRAIN));

        assertThat(realRows(ranks)).isEqualTo(Topics.range(0, 10));
        assertThat(ranks).map(List::size).containsExactly(2, 2, 1, 1);
        assertThat(Loaders.forRank(loader, new Topology(2, 4), Stage.TRAIN).length())
                .isEqualTo(Length.of(1));
    }

    @Test
    void aGrowingVocabulary_isRefusedOnSeveralRanks() {
        assertThatThrownBy(() -> Loaders.forRank(Pipelines.all().get("categories"), new Topology(0, 2), Stage.TRAIN))
                .hasMessageContaining("frozen vocabulary");
    }

    @Test
    void mixedStreams_holdTheirWeightsAndCommitEach() {
        String topic = Topics.create(2, 300);
        var endless = StreamSource.of(
                () -> Stream.generate(() -> new Topics.Event(-1)).iterator());
        var mix = StreamSource.mix(
                List.of(Topics.source(topic).untilEnd().json(Topics.Event.class), endless),
                Mixture.of(MixEnd.FIRST_EXHAUSTED, 3, 1));
        List<Long> ids = Topics.drain(DataLoader.from(mix));

        assertThat(ids).hasSize(400).containsAll(Topics.range(0, 300));
        assertThat(ids.subList(0, 100)).filteredOn(id -> id < 0).hasSize(25);
        assertThat(Topics.committed(topic)).containsExactly(entry(0, 150L), entry(1, 150L));
    }

    @Test
    void streamBuckets_useAColumnThatAMapComputed() {
        var texts = StreamSource.of(List.of("a b c d", "e", "f g h", "i", "j"));
        var loader = DataLoader.from(texts)
                .map(text -> Map.of("tokens", text.chars().filter(c -> c != ' ').toArray()))
                .buckets("tokens", 6)
                .pad("tokens", Padding.with(0))
                .build();

        assertThat(ranks(loader, 1, topology -> Placement.of(topology, Stage.TRAIN))
                        .get(0))
                .map(batch -> batch.column("tokens_length").toList())
                .hasToString("[[4], [1, 1, 1], [3]]");
    }

    @Test
    void docs() {
        var dataset = Dataset.byRow(100, Pipelines.Item::of);
        Path file = folder.resolve("state.json");

        List<IndexSet> parts = Splits.random(dataset.size(), 42, 0.8, 0.2);
        var training = DataLoader.from(dataset).only(parts.get(0)).shuffle(42).build();
        var validation = DataLoader.from(dataset).only(parts.get(1)).build();

        var loader = training;
        var mine = Loaders.forRank(loader, Topology.fromEnvironment(), Stage.TRAIN);

        List<Long> ids = new ArrayList<>();
        Consumer<Batch> train = batch -> ids.addAll(Topics.ids(batch));
        for (int restart = 0; restart < 2; restart++) {
            try (Run run = Files.exists(file) ? loader.open(LoaderState.load(file)) : loader.open()) {
                for (long epoch = run.state().epoch(); epoch < 10; epoch++) {
                    for (Batch batch : run) {
                        train.accept(batch);
                        batch.stateAfter().save(file); // beside the model's weights
                    }
                }
            }
        }

        assertThat(ids).hasSize(800).doesNotContainAnyElementsOf(Topics.drain(validation));
        assertThat(mine.length()).isEqualTo(Length.of(3));
    }

    @Test
    void aTopicsLength_isUnbounded() {
        assertThat(DataLoader.from(KafkaSource.topic("127.0.0.1:1", "t").json(Long.class))
                        .build()
                        .length())
                .isEqualTo(Length.UNBOUNDED);
    }
}
