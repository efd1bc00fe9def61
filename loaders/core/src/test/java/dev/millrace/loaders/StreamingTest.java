package dev.millrace.loaders;

import static dev.millrace.loaders.Drain.batches;
import static dev.millrace.loaders.Drain.epoch;
import static dev.millrace.loaders.Drain.flat;
import static dev.millrace.loaders.Drain.numbers;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import akka.NotUsed;
import akka.actor.ActorSystem;
import akka.stream.javadsl.Sink;
import akka.stream.javadsl.Source;
import dev.millrace.streams.StreamSource;
import dev.millrace.streams.Window;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.SubmissionPublisher;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class StreamingTest {
    @Test
    void withAStalledTrainer_readAheadStopsAtTheDocumentedBound() {
        int batch = 10;
        int window = 100;
        int parallelism = 2;
        int prefetch = 4;
        AtomicLong read = new AtomicLong();
        Iterable<Long> endless = () -> Stream.generate(read::getAndIncrement).iterator();
        DataLoader loader = DataLoader.from(StreamSource.of(endless))
                .map(row -> row)
                .shuffle(1, Window.ofRows(window))
                .batchSize(batch)
                .parallelism(parallelism)
                .prefetch(prefetch)
                .build();
        try (Run run = loader.open()) {
            assertThat(run.iterator().next().size()).isEqualTo(batch);

            int chunks = 2 + 2 * parallelism;
            int bound = chunks * batch + 2 * window + (2 + 2 * parallelism + prefetch) * batch;
            await().until(() -> read.get() >= 2L * window);
            await().during(Duration.ofMillis(500)).atMost(Duration.ofSeconds(5)).until(() -> read.get() <= bound);
        }
    }

    @Test
    void largeRows_meetTheByteBoundsFirst() {
        AtomicLong read = new AtomicLong();
        byte[] megabyte = new byte[1 << 20];
        var loader = DataLoader.from(StreamSource.of(
                        () -> Stream.generate(() -> read.incrementAndGet() > 0 ? megabyte : null)
                                .iterator()))
                .shuffle(1)
                .batchSize(4)
                .parallelism(1)
                .prefetch(1000);
        try (Run run = loader.build().open()) {
            assertThat(run.iterator().hasNext()).isTrue();
            await().during(Duration.ofMillis(500))
                    .atMost(Duration.ofSeconds(5))
                    .until(() -> read.get() <= 3 * 64 + 6 * 4);
        }
    }

    @Test
    void aSlowPublisher_getsShortBatchesByDefault() {
        try (SubmissionPublisher<Long> publisher = new SubmissionPublisher<>();
                Run run = DataLoader.from(StreamSource.of(publisher))
                        .shuffle(1)
                        .build()
                        .open()) {
            Iterator<Batch> batches = run.iterator();
            await().until(publisher::hasSubscribers);
            publisher.submit(7L);
            assertThat(batches.next().column("value").toLongArray()).containsExactly(7);

            run.close();
            await().until(() -> !publisher.hasSubscribers());
            assertThat(batches.hasNext()).isFalse();
        }
    }

    @Test
    void aBlockedIterable_holdsBackNoRow() {
        BlockingQueue<Long> queue = new LinkedBlockingQueue<>(List.of(1L, 2L));
        Iterable<Long> rows = () -> Stream.generate(() -> {
                    try {
                        return queue.take();
                    } catch (InterruptedException e) {
                        throw new CancellationException();
                    }
                })
                .iterator();
        try (Run run = DataLoader.from(StreamSource.of(rows))
                .maxWait(Duration.ofMillis(300))
                .build()
                .open()) {
            assertThat(run.iterator().next().column("value").toLongArray()).containsExactly(1, 2);
        }
    }

    @Test
    void aFailingSource_deliversItsRowsFirst() {
        Source<Long, NotUsed> rows = Source.from(numbers(6)).map(row -> 60 / (5 - row));
        try (Run run =
                DataLoader.from(StreamSource.of(rows)).batchSize(2).build().open()) {
            List<Batch> delivered = new ArrayList<>();
            assertThatThrownBy(() -> run.forEach(delivered::add))
                    .hasMessageContaining("stream row 5")
                    .hasCauseInstanceOf(ArithmeticException.class);
            assertThat(flat(delivered, "value")).containsExactly(12L, 15L, 20L, 30L, 60L);
        }
    }

    @Test
    void aOneShotIterable_hasNoSilentlyEmptySecondEpoch() {
        Iterator<Long> once = numbers(3).iterator();
        try (Run run = DataLoader.from(StreamSource.of((Iterable<Long>) () -> once))
                .build()
                .open()) {
            assertThat(epoch(run)).hasSize(1);
            assertThatThrownBy(() -> epoch(run)).hasMessageContaining("only one epoch");
        }
    }

    @Test
    void emptyInput_givesNoBatch() {
        assertThat(batches(DataLoader.from(StreamSource.of(List.of())).shuffle(1)))
                .isEmpty();
        assertThat(batches(DataLoader.from(Dataset.of(List.of())).shuffle(1))).isEmpty();
    }

    @Test
    void onTheCallersSystem_userCodeStaysOffTheDefaultDispatcher() {
        ActorSystem system = ActorSystem.create("app");
        Set<String> threads = ConcurrentHashMap.newKeySet();
        var loader = DataLoader.from(Dataset.byRow(
                        9, row -> threads.add(Thread.currentThread().getName())))
                .sampler(epoch -> {
                    threads.add(Thread.currentThread().getName());
                    return LongStream.range(0, 9).iterator();
                })
                .batchSize(4)
                .actorSystem(system);
        try (Run run = loader.build().open()) {
            List<Batch> batches = run.source()
                    .runWith(Sink.seq(), system)
                    .toCompletableFuture()
                    .join();
            assertThat(batches).extracting(Batch::size).containsExactly(4, 4, 1);
        }
        assertThat(threads).noneMatch(name -> name.contains("default-dispatcher"));
        assertThat(Source.single(1)
                        .runWith(Sink.head(), system)
                        .toCompletableFuture()
                        .join())
                .isEqualTo(1);
        var unused = system.terminate();
    }

    @Test
    void anAbandonedLoop_failsOnceAnotherHasBegun() {
        try (Run run =
                DataLoader.from(Dataset.of(numbers(9))).batchSize(2).build().open()) {
            Iterator<Batch> first = run.iterator();
            assertThat(first.next().epoch()).isZero();
            assertThat(epoch(run)).hasSize(5);
            assertThatThrownBy(first::hasNext).hasMessageContaining("ended by a later loop");
        }
    }

    @Test
    void anInterrupt_leavesTheLoopAndKeepsItsFlag() {
        try (Run run = DataLoader.from(StreamSource.of(Source.never())).build().open()) {
            Iterator<Batch> batches = run.iterator();
            Thread.currentThread().interrupt();
            assertThatThrownBy(batches::hasNext).isInstanceOf(CancellationException.class);
        }
        assertThat(Thread.interrupted()).isTrue();
    }
}
