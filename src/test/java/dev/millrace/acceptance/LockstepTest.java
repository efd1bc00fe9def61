package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ai.djl.Device;
import ai.djl.ndarray.NDManager;
import dev.millrace.cluster.ClusterException;
import dev.millrace.cluster.Node;
import dev.millrace.gpu.DeviceBatches;
import dev.millrace.gpu.DeviceOptions;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.EmptyRanks;
import dev.millrace.loaders.Loaders;
import dev.millrace.loaders.Run;
import dev.millrace.sampling.RankGroup;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import dev.millrace.streams.StreamSource;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.Test;

class LockstepTest {
    /** Rank 0 has nine rows, rank 1 three and any other none. */
    private static DataLoader uneven(Topology topology) {
        List<Long> ids =
                topology.rank() == 0 ? Topics.range(0, 9) : topology.rank() == 1 ? Topics.range(9, 12) : List.of();
        return Loaders.forRank(
                DataLoader.from(StreamSource.of(ids))
                        .map(Topics.Event::new)
                        .batchSize(3)
                        .alreadySharded()
                        .build(),
                topology,
                Stage.TRAIN);
    }

    private static List<String> steps(Iterable<Batch> run) {
        return StreamSupport.stream(run.spliterator(), false)
                .map(batch -> batch.isFiller() ? "filler" : Topics.ids(batch).toString())
                .toList();
    }

    /** Rank 1, which takes an epoch and then waits to be killed. */
    public static void main(String[] args) throws IOException {
        String firstNode = args[0];
        Topology topology = new Topology(1, 2);
        DataLoader loader = uneven(topology);

        try (Node node = Node.joining(firstNode).rank(topology).start();
                Run run = loader.open().inStepWith(node.ranks())) {
            System.out.println(Loaders.checkLengths(loader, node.ranks(), EmptyRanks.REFUSE)
                            .count() + " " + steps(run));
            System.exit(System.in.read());
        }
    }

    @Test
    void ranksWithUnevenStreams_finishTogether_andAKilledOneIsNamed() throws Exception {
        Topology topology = new Topology(0, 2);
        try (Node node = Node.first(0).rank(topology).start();
                Run run = uneven(topology).open().inStepWith(node.ranks())) {
            Process other = Launcher.java(LockstepTest.class.getName(), node.address())
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
            try {
                assertThat(Loaders.checkLengths(uneven(topology), node.ranks(), EmptyRanks.REFUSE)
                                .count())
                        .isEqualTo(4);
                assertThat(steps(run)).containsExactly("[0, 1, 2]", "[3, 4, 5]", "[6, 7, 8]");
                assertThat(other.inputReader().readLine()).isEqualTo("4 [[9, 10, 11], filler, filler]");
            } finally {
                other.destroyForcibly().waitFor();
            }

            assertThatThrownBy(() -> steps(run))
                    .isInstanceOf(ClusterException.class)
                    .hasMessageContaining("Lost rank 1 at 127.0.0.1:");
        }
    }

    @Test
    void aRankWithNoRows_borrowsOneForItsFiller_alsoOnTheDevice() {
        ExecutorService threads = Executors.newCachedThreadPool();
        var shapes = RankGroup.inProcess(3, Duration.ofSeconds(30)).stream()
                .map(ranks -> CompletableFuture.supplyAsync(
                        () -> {
                            List<String> seen = new ArrayList<>();
                            try (NDManager manager = NDManager.newBaseManager(Device.cpu());
                                    var batches = DeviceBatches.of(
                                            uneven(ranks.topology()).open().inStepWith(ranks),
                                            manager,
                                            DeviceOptions.DEFAULT)) {
                                batches.forEach(
                                        batch -> seen.add(batch.get("id").getShape()
                                                + (batch.host().isFiller() ? " filler" : "")));
                            }
                            return seen;
                        },
                        threads))
                .toList();
        threads.shutdown();

        assertThat(shapes)
                .map(CompletableFuture::join)
                .map(List::toString)
                .containsExactly(
                        "[(3), (3), (3)]", "[(3), (1) filler, (1) filler]", "[(1) filler, (1) filler, (1) filler]");
    }

    @Test
    void statesFromAStepWithFiller_resumeAtAnotherWorldSize() {
        DataLoader loader = DataLoader.from(Pipelines.file("csv"))
                .filter(row -> row.getLong("id") % 2 == 0 || row.getLong("id") < 2)
                .batchSize(2)
                .build();
        List<Long> seen = new CopyOnWriteArrayList<>();
        ExecutorService threads = Executors.newCachedThreadPool();
        var states = RankGroup.inProcess(2, Duration.ofSeconds(30)).stream()
                .map(ranks -> CompletableFuture.supplyAsync(
                        () -> {
                            try (Run run = Loaders.forRank(loader, ranks.topology(), Stage.TRAIN)
                                    .open()
                                    .inStepWith(ranks)) {
                                Iterator<Batch> loop = run.iterator();
                                return Stream.generate(loop::next)
                                        .limit(4)
                                        .map(batch -> {
                                            seen.addAll(batch.isFiller() ? List.of() : Topics.ids(batch));
                                            return batch.stateAfter();
                                        })
                                        .toList()
                                        .get(3);
                            }
                        },
                        threads))
                .toList();
        threads.shutdown();

        try (Run run = loader.open(states.stream().map(CompletableFuture::join).toList())) {
            seen.addAll(Topics.take(run.iterator(), 99));
        }
        assertThat(seen).containsExactlyInAnyOrderElementsOf(Topics.drain(loader));
    }

    @Test
    void aRankWithNoRow_borrowsOneWithoutItsObjects() {
        DataLoader loader = DataLoader.from(Dataset.byRow(2, id -> Map.of("id", id, "own", new Object())))
                .filter(row -> row.get("id").equals(0L))
                .build();
        ExecutorService threads = Executors.newCachedThreadPool();

        var firsts = RankGroup.inProcess(2, Duration.ofSeconds(30)).stream()
                .map(ranks -> CompletableFuture.supplyAsync(
                        () -> {
                            try (Run run = Loaders.forRank(loader, ranks.topology(), Stage.TRAIN)
                                    .open()
                                    .inStepWith(ranks)) {
                                Batch batch = run.iterator().next();
                                return batch.isFiller() + " "
                                        + batch.column("own").isMissing(0);
                            }
                        },
                        threads))
                .toList();
        threads.shutdown();

        assertThat(firsts).map(CompletableFuture::join).containsExactly("false false", "true true");
    }

    @Test
    void aRankThatLeftBeforeTheFirstStep_isNamed() {
        try (Node first = Node.first(0).rank(new Topology(0, 2)).start()) {
            try (Node misconfigured =
                    Node.joining(first.address()).rank(new Topology(1, 3)).start()) {
                assertThatThrownBy(() -> misconfigured.ranks().allGather(new byte[0]))
                        .hasMessageContaining("start all ranks together");
            }

            assertThatThrownBy(() -> first.ranks().allGather(new byte[0])).hasMessageContaining("Lost rank 1");
        }
    }
}
