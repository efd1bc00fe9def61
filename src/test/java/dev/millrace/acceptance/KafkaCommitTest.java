package dev.millrace.acceptance;

import static dev.millrace.acceptance.Topics.BROKER;
import static dev.millrace.acceptance.Topics.committed;
import static dev.millrace.acceptance.Topics.drain;
import static dev.millrace.acceptance.Topics.range;
import static dev.millrace.acceptance.Topics.sorted;
import static dev.millrace.acceptance.Topics.source;
import static dev.millrace.acceptance.Topics.take;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;
import static org.awaitility.Awaitility.await;

import ai.djl.ndarray.NDManager;
import akka.actor.ActorSystem;
import akka.stream.javadsl.Sink;
import dev.millrace.acceptance.Topics.Event;
import dev.millrace.gpu.DeviceBatch;
import dev.millrace.gpu.DeviceBatches;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Loaders;
import dev.millrace.loaders.Run;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import dev.millrace.streams.Window;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

class KafkaCommitTest {
    @Test
    void aStepThatThrows_leavesItsBatchAndThePrefetchedOnesUncommitted() {
        String topic = Topics.create(1, 10);
        DataLoader loader =
                DataLoader.from(source(topic).json(Event.class)).batchSize(4).build();

        assertThatThrownBy(() -> {
                    try (NDManager manager = NDManager.newBaseManager();
                            var batches = DeviceBatches.open(loader, manager)) {
                        for (DeviceBatch batch : batches) {
                            if (batch.get("id").getLong(0) == 4) {
                                throw new ArithmeticException("the second step");
                            }
                        }
                    }
                })
                .hasMessage("the second step");

        assertThat(committed(topic)).containsExactly(entry(0, 4L));
        try (Run restarted = loader.open()) {
            assertThat(take(restarted.iterator(), 6)).isEqualTo(range(4, 10));
        }
    }

    @Test
    void aFilterThatDropsEverything_stillMovesTheCommit() {
        String topic = Topics.create(2, 100);
        CompletableFuture<Boolean> delivered;
        try (Run run = DataLoader.from(source(topic).json(Event.class))
                .filter(event -> false)
                .shuffle(1)
                .build()
                .open()) {
            delivered = CompletableFuture.supplyAsync(run.iterator()::hasNext);
            await().untilAsserted(() -> assertThat(committed(topic)).containsExactly(entry(0, 50L), entry(1, 50L)));
        }
        assertThat(delivered.join()).isFalse();
    }

    @Test
    void aStallLongerThanThePollInterval_losesAndRepeatsNothing() {
        String topic = Topics.create(3, 20_000);
        var events = source(topic).property("max.poll.interval.ms", 1000).property("max.poll.records", 50);
        AtomicLong decoded = new AtomicLong();
        var loader = DataLoader.from(events.json(Event.class))
                .filter(event -> decoded.incrementAndGet() > 0)
                .shuffle(1, Window.ofRows(500))
                .batchSize(100)
                .parallelism(2)
                .prefetch(2);
        try (Run run = loader.build().open()) {
            Iterator<Batch> batches = run.iterator();
            List<Long> ids = take(batches, 100);
            int bound = (1 + 2 * 2) * 50 + 2 * 500 + (2 + 2 * 2 + 2) * 100;
            await().during(Duration.ofSeconds(3))
                    .until(() -> decoded.get() <= bound && committed(topic).isEmpty());

            ids.addAll(take(batches, 19_900));
            assertThat(sorted(ids)).isEqualTo(range(0, 20_000));
        }
    }

    @Test
    void behindAShuffle_noUntrainedRecordIsCommitted() {
        String topic = Topics.create(3, 3000);
        var loader = DataLoader.from(source(topic).untilEnd().json(Event.class))
                .flatMap(event -> List.of(event, new Event(-1 - event.id())))
                .shuffle(1, Window.ofRows(401))
                .batchSize(50);
        Set<Long> trained = new TreeSet<>();
        try (Run run = loader.build().open()) {
            Iterator<Batch> batches = run.iterator();
            trained.addAll(take(batches, 2500));
            assertThat(batches.hasNext()).isTrue();
        }
        List<Long> second = drain(loader);
        trained.addAll(second);

        assertThat(trained).containsExactlyElementsOf(range(-3000, 3000));
        assertThat(second).hasSizeBetween(3500, 3500 + 402);
        assertThat(committed(topic)).containsExactly(entry(0, 1000L), entry(1, 1000L), entry(2, 1000L));
    }

    @Test
    void aNewLoopOverAnEndlessTopic_goesOnFromTheUnacknowledgedRows() {
        String topic = Topics.create(2, 200);
        var loader = DataLoader.from(source(topic).json(Event.class))
                .flatMap(event -> List.of(event, new Event(-1 - event.id())))
                .shuffle(1, Window.ofRows(100))
                .batchSize(10);
        try (Run run = loader.build().open()) {
            List<Long> ids = new ArrayList<>(take(run.iterator(), 60).subList(0, 50));
            ids.addAll(take(run.iterator(), 350));
            assertThat(sorted(ids)).isEqualTo(range(-200, 200));
        }
    }

    @Test
    void untilEnd_givesEveryEpochTheSameRecords() {
        String topic = Topics.create(2, 5000);
        var events = source(topic).untilEnd().property("max.poll.records", 7).json(Event.class);
        try (Run run = DataLoader.from(events).shuffle(1).build().open()) {
            Topics.append(topic, 5000, 5010);
            assertThat(sorted(take(run.iterator(), Long.MAX_VALUE))).isEqualTo(range(0, 5000));
            assertThat(sorted(take(run.iterator(), Long.MAX_VALUE))).isEqualTo(range(0, 5000));
            assertThat(take(run.iterator(), 64)).hasSize(64);
        }
        assertThat(committed(topic)).containsExactly(entry(0, 2500L), entry(1, 2500L));
    }

    @Test
    void sourceUsers_acknowledgeInAnyOrderAndAfterCancelling() {
        String topic = Topics.create(1, 20);
        ActorSystem system = ActorSystem.create();
        try (Run run = DataLoader.from(source(topic).json(Event.class))
                .batchSize(4)
                .actorSystem(system)
                .build()
                .open()) {
            List<Batch> batches = run.source()
                    .take(4)
                    .runWith(Sink.seq(), system)
                    .toCompletableFuture()
                    .join();
            Stream.of(3, 1, 0, 1).map(batches::get).forEach(run::acknowledge);
        } finally {
            var unused = system.terminate();
        }
        assertThat(committed(topic)).containsExactly(entry(0, 8L));
    }

    @Test
    void ranks_shareThePartitions() {
        String topic = Topics.create(3, 9);
        Function<Integer, List<Long>> rank = number -> sorted(drain(Loaders.forRank(
                DataLoader.from(source(topic).untilEnd().json(Event.class)).build(),
                new Topology(number, 2),
                Stage.TRAIN)));

        assertThat(rank.apply(0)).containsExactly(0L, 2L, 3L, 5L, 6L, 8L);
        assertThat(committed(topic)).containsOnlyKeys(0, 2);
        assertThat(rank.apply(1)).containsExactly(1L, 4L, 7L);
        assertThatThrownBy(() -> drain(Loaders.forRank(
                        DataLoader.from(source(topic).json(Event.class)).build(), new Topology(3, 4), Stage.TRAIN)))
                .hasMessageContaining("rank 3 of 4 would wait for ever");
    }

    @Test
    void abortedRecordsMarkersAndTombstones_giveNoRowsAndHoldNothingBack() {
        String topic = Topics.create(1, 0);
        try (var producer = BROKER.producer(Map.of("transactional.id", topic))) {
            producer.initTransactions();
            for (int id = 0; id < 4; id++) {
                producer.beginTransaction();
                var unused = producer.send(new ProducerRecord<>(topic, Topics.event(id)));
                unused = producer.send(new ProducerRecord<>(topic, new byte[1], null));
                producer.flush();
                if (id % 2 == 0) {
                    producer.commitTransaction();
                } else {
                    producer.abortTransaction();
                }
            }
        }
        await().untilAsserted(() -> {
            var events = KafkaSource.topic(BROKER.bootstrap(), topic).untilEnd().json(Event.class);
            assertThat(drain(DataLoader.from(events))).containsExactly(0L, 2L);
        });
        await().untilAsserted(() -> {
            drain(DataLoader.from(source(topic).untilEnd().json(Event.class)));
            assertThat(committed(topic)).containsExactly(entry(0, 12L));
        });
    }
}
