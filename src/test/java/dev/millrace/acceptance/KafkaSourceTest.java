package dev.millrace.acceptance;

import static dev.millrace.acceptance.Topics.BROKER;
import static dev.millrace.acceptance.Topics.drain;
import static dev.millrace.acceptance.Topics.range;
import static dev.millrace.acceptance.Topics.sorted;
import static dev.millrace.acceptance.Topics.source;
import static dev.millrace.acceptance.Topics.take;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.acceptance.Topics.Event;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.kafka.StartAt;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.LoaderState;
import dev.millrace.loaders.Loaders;
import dev.millrace.loaders.Run;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import dev.millrace.streams.Window;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

/** Where reading starts, and which partitions it covers. */
class KafkaSourceTest {
    private static List<Long> read(KafkaSource.Builder source) {
        return sorted(drain(DataLoader.from(source.untilEnd().json(Event.class))));
    }

    @Test
    void readingStarts_atGivenOffsetsOrATime() throws Exception {
        String topic = Topics.create(1, 0);
        try (var producer = BROKER.producer(Map.of())) {
            for (long id = 0; id < 6; id++) {
                producer.send(new ProducerRecord<>(
                                topic,
                                0,
                                Instant.now().minusSeconds(3600 * (6 - id)).toEpochMilli(),
                                null,
                                Topics.event(id)))
                        .get();
            }
        }
        Function<StartAt, List<Long>> from =
                start -> read(KafkaSource.topic(BROKER.bootstrap(), topic).startAt(start));

        assertThat(from.apply(StartAt.offsets(Map.of(new TopicPartition(topic, 0), 2L))))
                .isEqualTo(range(2, 6));
        assertThat(from.apply(StartAt.time(Instant.now().minusSeconds(9000)))).isEqualTo(range(4, 6));
        assertThat(from.apply(StartAt.time(Instant.now()))).isEmpty();
    }

    @Test
    void startingAtTheLatest_isRememberedSoThatARestartMissesNothing() {
        String topic = Topics.create(2, 10);
        var loader = DataLoader.from(source(topic).startAt(StartAt.latest()).json(Event.class))
                .maxWait(Duration.ofMillis(20))
                .build();
        try (Run run = loader.open()) {
            var unused = run.iterator();
        }
        Topics.append(topic, 10, 14);

        try (Run run = loader.open()) {
            assertThat(sorted(take(run.iterator(), 4))).isEqualTo(range(10, 14));
        }
    }

    @Test
    void aPattern_takesInNewTopicsAndPartitions() throws Exception {
        BROKER.createTopic("shop-a", 1);
        Topics.append("shop-a", 0, 4);
        var shops = KafkaSource.matching(BROKER.bootstrap(), Pattern.compile("shop-.*"))
                .json(Event.class);
        try (Run run =
                DataLoader.from(shops).maxWait(Duration.ofMillis(20)).build().open()) {
            Iterator<Batch> loop = run.iterator();
            assertThat(take(loop, 4)).isEqualTo(range(0, 4));

            BROKER.admin()
                    .createPartitions(Map.of("shop-a", NewPartitions.increaseTo(2)))
                    .all()
                    .get();
            BROKER.createTopic("shop-b", 1);
            Topics.append("shop-a", 4, 8);
            Topics.append("shop-b", 8, 12);

            assertThat(sorted(take(loop, 8))).isEqualTo(range(4, 12));
        }
    }

    @Test
    void loopsShorterThanASecond_noticeNewPartitions() throws Exception {
        String topic = Topics.create(1, 0);
        List<Long> ids = new ArrayList<>();
        try (Run run = DataLoader.from(source(topic).json(Event.class))
                .maxWait(Duration.ofMillis(20))
                .build()
                .open()) {
            BROKER.admin()
                    .createPartitions(Map.of(topic, NewPartitions.increaseTo(2)))
                    .all()
                    .get();
            Topics.append(topic, 0, 8);

            await().atMost(Duration.ofSeconds(30)).until(() -> {
                Iterator<Batch> loop = run.iterator();
                CompletableFuture.delayedExecutor(700, TimeUnit.MILLISECONDS).execute(run::stopEpoch);
                ids.addAll(take(loop, Long.MAX_VALUE));
                return ids.containsAll(range(0, 8));
            });
        }
    }

    @Test
    void aMatchingTopicThatIsDeleted_holdsUpNeitherReadingNorCommits() throws Exception {
        BROKER.createTopic("day-1", 1);
        BROKER.createTopic("day-2", 1);
        Topics.append("day-1", 0, 4);
        var days = KafkaSource.matching(BROKER.bootstrap(), Pattern.compile("day-.*"))
                .commitAs("day-2")
                .json(Event.class);
        try (Run run =
                DataLoader.from(days).maxWait(Duration.ofMillis(20)).build().open()) {
            Iterator<Batch> loop = run.iterator();
            assertThat(take(loop, 4)).isEqualTo(range(0, 4));

            BROKER.admin().deleteTopics(List.of("day-1")).all().get();
            Topics.append("day-2", 4, 8);
            assertThat(take(loop, 4)).isEqualTo(range(4, 8));
            var unused = CompletableFuture.supplyAsync(loop::hasNext);

            await().atMost(Duration.ofSeconds(30))
                    .until(() -> Topics.committed("day-2").equals(Map.of(0, 4L)));
        }
    }

    @Test
    void thePositionsOfTwoRanks_resumeOnThree() {
        String topic = Topics.create(5, 5_000);
        var loader = DataLoader.from(source(topic).untilEnd().json(Event.class))
                .shuffle(1, Window.ofRows(700))
                .batchSize(50)
                .build();
        List<Long> trained = new ArrayList<>();
        List<LoaderState> states = new ArrayList<>();
        for (int rank = 0; rank < 2; rank++) {
            try (Run run =
                    Loaders.forRank(loader, new Topology(rank, 2), Stage.TRAIN).open()) {
                Iterator<Batch> loop = run.iterator();
                trained.addAll(take(loop, 300 + 600 * rank));
                assertThat(loop.hasNext()).isTrue();
                states.add(LoaderState.fromJson(run.state().toJson()));
            }
        }

        for (int rank = 0; rank < 3; rank++) {
            try (Run run =
                    Loaders.forRank(loader, new Topology(rank, 3), Stage.TRAIN).open(states)) {
                trained.addAll(take(run.iterator(), Long.MAX_VALUE));
            }
        }

        assertThat(sorted(trained)).isEqualTo(range(0, 5_000));
    }

    /** {@code bench trickle} measures the delay; this checks only that no record waits for a later one. */
    @Test
    void onATrickle_eachRecordArrivesThoughItsWindowNeverFills() {
        String topic = Topics.create(2, 0);
        try (Run run = DataLoader.from(source(topic).json(Event.class))
                .shuffle(1)
                .maxWait(Duration.ofMillis(50))
                .build()
                .open()) {
            Iterator<Batch> loop = run.iterator();
            for (long id = 0; id < 5; id++) {
                Topics.append(topic, id, id + 1);
                assertThat(Topics.ids(loop.next())).containsExactly(id);
            }
        }
    }
}
