package dev.millrace.streams;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import akka.NotUsed;
import akka.actor.ActorSystem;
import akka.stream.javadsl.Flow;
import akka.stream.javadsl.Sink;
import akka.stream.javadsl.Source;
import akka.stream.testkit.TestPublisher;
import akka.stream.testkit.TestSubscriber;
import akka.stream.testkit.javadsl.TestSink;
import akka.stream.testkit.javadsl.TestSource;
import akka.testkit.javadsl.TestKit;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Row;
import dev.millrace.rows.Split;
import dev.millrace.sampling.LastBatch;
import dev.millrace.sampling.Sampler;
import dev.millrace.streams.internal.ledger.TrackedSplit;
import dev.millrace.streams.internal.stages.Windows;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StagesTest {
    private static final Split SPLIT = TrackedSplit.whole("test", "row ", 0);
    private static final ActorSystem SYSTEM = ActorSystem.create();
    private static final Workers WORKERS = Workers.start(4);

    @AfterAll
    static void stop() {
        WORKERS.close();
        TestKit.shutdownActorSystem(SYSTEM);
    }

    private static Chunk<Long> chunk(long from, long to) {
        return Chunk.of(LongStream.range(from, to).boxed().toList(), Origins.range(SPLIT, from, (int) (to - from)));
    }

    private static Source<Chunk<Long>, NotUsed> rows(int count, int chunkSize) {
        return Source.range(0, (count - 1) / chunkSize)
                .map(i -> chunk((long) i * chunkSize, Math.min(count, (i + 1L) * chunkSize)));
    }

    private static <T> List<T> run(Source<T, NotUsed> source) {
        return source.runWith(Sink.seq(), SYSTEM).toCompletableFuture().join();
    }

    private static <T> List<T> values(Source<Chunk<T>, NotUsed> source) {
        return run(source.mapConcat(Chunk::values));
    }

    private record Probes<T>(TestPublisher.Probe<Chunk<Long>> in, TestSubscriber.Probe<Chunk<T>> out) {}

    private static <T> Probes<T> probe(Flow<Chunk<Long>, Chunk<T>, NotUsed> flow) {
        return TestSource.<Chunk<Long>>create(SYSTEM)
                .via(flow)
                .toMat(TestSink.create(SYSTEM), (in, out) -> new Probes<>(in, out))
                .run(SYSTEM);
    }

    @Test
    void samplerBatcherAndLoader_fitIntoAUsersGraph() {
        List<Chunk<Row>> batches = run(Stages.sample(Sampler.sequential(23), 0)
                .via(Stages.batch(5))
                .via(Stages.map(WORKERS, (Long index) -> Map.of("square", index * index)))
                .via(Stages.collate(WORKERS))
                .via(Stages.mapBatches(WORKERS, rows -> Map.of("y", rows.column("square"))))
                .via(Stages.prefetch(2, 1 << 20)));

        assertThat(batches).extracting(Chunk::size).containsExactly(5, 5, 5, 5, 3);
        assertThat(batches.get(4).rows().column("y").toLongArray()).containsExactly(400, 441, 484);
        assertThat(batches.get(4).origins().offsets()).containsExactly(20, 21, 22);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3, 16, 17, 200})
    void shuffle_ignoresTheChunksThatRowsComeIn(int chunkSize) {
        for (Window window : List.of(Window.ofRows(16), new Window(1000, 24 * 16))) {
            List<Long> order = values(
                    rows(100, chunkSize).via(Stages.shuffle(Shuffle.of(7, 0).withWindow(window))));

            assertThat(order)
                    .isEqualTo(values(
                            rows(100, 7).via(Stages.shuffle(Shuffle.of(7, 0).withWindow(Window.ofRows(16))))));
            assertThat(order.subList(16, 32))
                    .containsExactlyInAnyOrderElementsOf(chunk(16, 32).values());
            assertThat(order)
                    .hasSize(100)
                    .doesNotHaveDuplicates()
                    .isNotEqualTo(chunk(0, 100).values());
        }
    }

    @Test
    void windowsThatAHelperSorts_comeInTheSameOrder_andBeforeAFailure() {
        Shuffle shuffle = Shuffle.of(7, 0).withWindow(Window.ofRows(5000));
        List<Long> expected = values(rows(24_500, 700).via(Stages.shuffle(shuffle)));
        assertThat(values(rows(24_500, 700).via(Windows.shuffled(shuffle, WORKERS))))
                .isEqualTo(expected);

        Source<Chunk<Long>, NotUsed> failing = rows(24_500, 700)
                .concatLazy(Source.<Chunk<Long>, NotUsed>lazySource(() -> Source.failed(new IllegalStateException())));
        List<Long> beforeFailure = values(failing.via(Windows.shuffled(shuffle, WORKERS))
                .recover(IllegalStateException.class, () -> chunk(99_999, 100_000)));
        assertThat(beforeFailure)
                .hasSize(24_501)
                .startsWith(expected.toArray(Long[]::new))
                .endsWith(99_999L);
    }

    @Test
    void batch_dropsOrKeepsTheLastOne() {
        assertThat(run(rows(23, 7).via(Stages.batch(5, LastBatch.DROP, null))))
                .extracting(Chunk::size)
                .containsExactly(5, 5, 5, 5);
        assertThat(run(rows(23, 7).via(Stages.batch(5))))
                .extracting(Chunk::size)
                .containsExactly(5, 5, 5, 5, 3);
    }

    @Test
    void maxWait_offersAShortBatchThroughTheWindow() {
        Duration maxWait = Duration.ofMillis(50);
        Probes<Long> probes = probe(Stages.<Long>shuffle(Shuffle.of(1, 0).withMaxWait(maxWait))
                .via(Stages.batch(100, LastBatch.KEEP, Duration.ofMillis(50))));
        probes.out.request(2);
        probes.in.sendNext(chunk(0, 3));
        assertThat(probes.out.expectNext().values()).containsExactlyInAnyOrder(0L, 1L, 2L);
        probes.in.sendNext(chunk(3, 4));
        assertThat(probes.out.expectNext().values()).containsExactly(3L);
    }

    @Test
    void maxWait_isOneDeadlineForWindowAndBatch() {
        Chunk<Long> fresh = chunk(0, 3);
        Duration hour = Duration.ofHours(1);
        Probes<Long> probes = probe(Stages.batch(100, LastBatch.KEEP, hour));
        probes.out.request(1);
        probes.in.sendNext(fresh.with(fresh.trail().held(System.nanoTime() - hour.toNanos())));
        assertThat(probes.out.expectNext().size()).isEqualTo(3);
    }

    @Test
    void maxWait_keepsBatchesFullWhenLateRowsHaveCompany() {
        long longAgo = System.nanoTime() - Duration.ofHours(1).toNanos();
        assertThat(run(rows(23, 3)
                        .map(chunk -> chunk.with(chunk.trail().held(longAgo)))
                        .via(Stages.batch(5, LastBatch.KEEP, Duration.ofSeconds(1)))))
                .extracting(Chunk::size)
                .containsExactly(5, 5, 5, 5, 3);
    }

    @Test
    void map_runsInParallelAndKeepsOrder() {
        CountDownLatch laterRowsDone = new CountDownLatch(3);
        List<Long> order = values(rows(4, 1).via(Stages.map(WORKERS, (Long row) -> {
            if (row == 0) {
                laterRowsDone.await();
            }
            laterRowsDone.countDown();
            return row;
        })));
        assertThat(order).containsExactly(0L, 1L, 2L, 3L);
    }

    @Test
    void failure_followsTheRowsBeforeIt() {
        IOException cause = new IOException("broken");
        Probes<Long> probes = probe(Stages.<Long, Long>map(WORKERS, row -> {
                    if (row == 6) {
                        throw cause;
                    }
                    return row;
                })
                .via(Stages.batch(4))
                .via(Stages.prefetch(8, 1 << 20)));
        probes.in.sendNext(chunk(0, 10));
        probes.in.expectCancellation();
        probes.out.request(3);

        assertThat(probes.out.expectNext().values()).containsExactly(0L, 1L, 2L, 3L);
        assertThat(probes.out.expectNext().values()).containsExactly(4L, 5L);
        assertThat(probes.out.expectError())
                .hasMessageStartingWith("row 6: map threw")
                .hasCause(cause);
    }

    @Test
    void prefetch_stopsAtItsChunksOrBytes() {
        for (Flow<Chunk<Long>, Chunk<Long>, NotUsed> stage : List.of(
                Stages.<Long>prefetch(3, 1 << 20),
                Stages.<Long>prefetch(100, 3 * chunk(0, 10).bytes()))) {
            AtomicInteger read = new AtomicInteger();
            TestSubscriber.Probe<Chunk<Long>> out = Source.repeat(chunk(0, 10))
                    .map(chunk -> read.incrementAndGet() > 0 ? chunk : chunk(0, 0))
                    .via(stage)
                    .runWith(TestSink.create(SYSTEM), SYSTEM);
            await().during(Duration.ofMillis(200)).until(() -> read.get() == 3);
            assertThat(out.requestNext().size()).isEqualTo(10);
            await().during(Duration.ofMillis(200)).until(() -> read.get() == 4);
            out.cancel();
        }
    }

    @Test
    void everyStage_cancelsUpstream() {
        for (Flow<Chunk<Long>, Chunk<Long>, NotUsed> stage : List.of(
                Stages.<Long>shuffle(Shuffle.of(0, 0)),
                Stages.<Long>batch(3),
                Stages.<Long>filter(WORKERS, row -> true),
                Stages.<Long>prefetch(1, 1))) {
            Probes<Long> probes = probe(stage);
            probes.out.cancel();
            assertThat(probes.in.expectCancellation()).isNotNull();
        }
    }

    @Test
    void anOrigin_isSettledOnlyWithAllItsRows() {
        List<Chunk<Long>> batches = run(rows(4, 4)
                .via(Stages.flatMap(WORKERS, (Long row) -> Collections.nCopies(row.intValue(), row)))
                .via(Stages.filter(WORKERS, (Long row) -> row != 1))
                .via(Stages.flatMap(WORKERS, (Long row) -> List.of(row, row)))
                .via(Stages.batch(3)));
        Ledger ledger = new Ledger();
        List<Long> safe = new ArrayList<>();
        for (Chunk<Long> batch : batches) {
            ledger.settle(batch);
            safe.add(ledger.view().resumeOffset(SPLIT));
        }
        // Rows 0 and 1 give nothing, row 2 gives four rows, and row 3 gives six.
        assertThat(safe).containsExactly(2L, 3L, 3L, 4L);
        assertThat(batches.get(1).origins().get(0)).hasToString("row 2, part 3");
    }

    @Test
    void filterAfterBatching_settlesTheDroppedParts() {
        Ledger ledger = new Ledger();
        run(rows(5, 2)
                        .via(Stages.flatMap(WORKERS, (Long row) -> List.of(0L, 1L, 2L)))
                        .via(Stages.batch(2))
                        .via(Stages.filter(WORKERS, (Long part) -> part != 1)))
                .forEach(ledger::settle);
        assertThat(ledger.view().resumeOffset(SPLIT)).isEqualTo(5);
    }
}
