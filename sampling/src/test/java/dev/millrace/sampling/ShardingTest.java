package dev.millrace.sampling;

import static dev.millrace.sampling.SamplerTest.drain;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.sampling.internal.Divisible;
import dev.millrace.sampling.internal.Indices;
import dev.millrace.sampling.internal.Remainder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class ShardingTest {
    private static List<long[]> shares(Sampler sampler, int world, Stage stage) {
        return IntStream.range(0, world)
                .mapToObj(rank -> drain(sampler.shard(new Topology(rank, world), stage), 0))
                .toList();
    }

    @Test
    void theExamples() {
        assertThat(shares(Sampler.sequential(10), 4, Stage.EVAL).stream()
                        .flatMapToLong(Arrays::stream)
                        .sorted()
                        .toArray())
                .containsExactly(0, 1, 2, 3, 4, 5, 6, 7, 8, 9);
        assertThat(shares(Sampler.sequential(2), 5, Stage.TRAIN))
                .map(Arrays::toString)
                .containsExactly("[0]", "[1]", "[0]", "[1]", "[0]");
        assertThat(shares(Sampler.of(5, 4, 3, 2, 1, 0), 2, Stage.TRAIN))
                .map(Arrays::toString)
                .containsExactly("[5, 3, 1]", "[4, 2, 0]");
    }

    @Property(seed = "9", tries = 300)
    void aUsersSampler_isShardedLikeABuiltInOne(
            @ForAll @IntRange(max = 30) int size, @ForAll @IntRange(min = 1, max = 7) int world, @ForAll Stage stage) {
        Sampler builtIn = Sampler.shuffled(size, 1);
        Sampler users = epoch -> Arrays.stream(drain(builtIn, epoch)).iterator();
        for (int rank = 0; rank < world; rank++) {
            Topology topology = new Topology(rank, world);
            long[] share = drain(builtIn.shard(topology, stage), 0);
            assertThat(builtIn.shard(topology, stage).length()).isEqualTo(Length.of(share.length));
            for (int start = 0; start <= share.length; start++) {
                for (Sampler sampler : List.of(builtIn, users)) {
                    assertThat(Indices.take(sampler.shard(topology, stage).indices(0, start), 99))
                            .isEqualTo(Arrays.copyOfRange(share, start, share.length));
                }
            }
        }
    }

    @Property(seed = "10", tries = 300)
    void inTraining_ranksTakeEqualStepsAndRepeatFewRows(
            @ForAll @IntRange(min = 1, max = 80) int size,
            @ForAll @IntRange(min = 1, max = 9) int world,
            @ForAll boolean buckets) {
        Sampler order = Sampler.shuffled(size, size);
        Divisible whole = buckets
                ? (Divisible) BatchSampler.buckets(
                        order, new Random(size).ints(size, 1, 20).toArray(), 40)
                : (Divisible) BatchSampler.of(order, 3);
        for (Stage stage : List.of(Stage.TRAIN, Stage.EVAL)) {
            List<Long> rows = new ArrayList<>();
            int[] steps = new int[world];
            for (int rank = 0; rank < world; rank++) {
                for (var batches = whole.share(new Topology(rank, world), stage, Remainder.ALL)
                                .batches(0);
                        batches.hasNext();
                        steps[rank]++) {
                    Arrays.stream(batches.next()).forEach(rows::add);
                }
            }
            assertThat(IndexSet.copyOf(rows)).isEqualTo(IndexSet.range(0, size));
            assertThat(rows.size() - size).isLessThan(stage == Stage.TRAIN ? world : 1);
            assertThat(Arrays.stream(steps).distinct().count()).isLessThanOrEqualTo(stage == Stage.TRAIN ? 1 : 2);
        }
    }

    @Property(seed = "11", tries = 200)
    void aRemainder_isWhatNoRankConsumed(@ForAll long seed) {
        Random random = new Random(seed);
        List<Long> left = new ArrayList<>(LongStream.range(0, 60).boxed().toList());
        Remainder remainder = Remainder.ALL;
        for (int restart = 0; restart < 4; restart++) {
            long[] consumed = random.longs(1 + random.nextInt(4), 0, 6).toArray();
            List<Long> before = List.copyOf(left);
            left.removeIf(
                    row -> before.indexOf(row) / consumed.length < consumed[before.indexOf(row) % consumed.length]);
            remainder = remainder.after(consumed);

            Sampler rest = remainder.of(Sampler.sequential(60));
            assertThat(Arrays.stream(drain(rest, 0)).boxed().toList()).isEqualTo(left);
            assertThat(rest.length()).isEqualTo(Length.of(left.size()));
        }
    }

    @Test
    void ranks_comeFromEachLaunchersVariables() {
        assertThat(Topology.fromEnvironment(Map.of())).isEqualTo(Topology.SINGLE);
        assertThat(Topology.fromEnvironment(Map.of("SLURM_PROCID", "1", "SLURM_NTASKS", "2")))
                .isEqualTo(new Topology(1, 2));
        assertThat(Topology.fromEnvironment(Map.of("OMPI_COMM_WORLD_RANK", "2", "OMPI_COMM_WORLD_SIZE", "3")))
                .isEqualTo(new Topology(2, 3));
        assertThat(Topology.fromEnvironment(
                        Map.of("RANK", "5", "WORLD_SIZE", "8", "SLURM_PROCID", "0", "SLURM_NTASKS", "2")))
                .isEqualTo(new Topology(5, 8));
        assertThatThrownBy(() -> Topology.fromEnvironment(Map.of("WORLD_SIZE", "2")))
                .hasMessageContaining("RANK=null and WORLD_SIZE=2");
    }

    @Test
    void underSlurm_onlyWhatSrunStartedIsOneOfSeveralRanks() {
        assertThat(Topology.fromEnvironment(Map.of("SLURM_PROCID", "0", "SLURM_NTASKS", "8")))
                .as("a batch script")
                .isEqualTo(Topology.SINGLE);
        assertThat(Topology.fromEnvironment(
                        Map.of("SLURM_PROCID", "0", "SLURM_NTASKS", "8", "SLURM_STEP_ID", "4294967290")))
                .as("the shell of salloc")
                .isEqualTo(Topology.SINGLE);
        assertThat(Topology.fromEnvironment(Map.of("SLURM_PROCID", "0", "SLURM_NTASKS", "8", "SLURM_STEP_ID", "0")))
                .isEqualTo(new Topology(0, 8));
        assertThat(Topology.fromEnvironment(Map.of(
                        "SLURM_PROCID", "0", "SLURM_NTASKS", "8", "SLURM_STEP_ID", "3", "SLURM_STEP_NUM_TASKS", "2")))
                .isEqualTo(new Topology(0, 2));
    }

    @Test
    void aRankThatNeverAnswers_isNamed() {
        assertThatThrownBy(() ->
                        RankGroup.inProcess(3, Duration.ofMillis(20)).get(1).allGather(0))
                .hasMessageEndingWith("ranks [0, 2]");
    }
}
