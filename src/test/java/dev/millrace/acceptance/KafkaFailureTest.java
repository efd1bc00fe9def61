package dev.millrace.acceptance;

import static dev.millrace.acceptance.Topics.BROKER;
import static dev.millrace.acceptance.Topics.committed;
import static dev.millrace.acceptance.Topics.drain;
import static dev.millrace.acceptance.Topics.source;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;
import static org.awaitility.Awaitility.await;

import dev.millrace.acceptance.Topics.Event;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Run;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Schema;
import dev.millrace.streams.SourceException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class KafkaFailureTest {
    @BeforeAll
    static void startBroker() {
        assertThat(BROKER.bootstrap()).startsWith("127.0.0.1:");
    }

    @Test
    @Timeout(15)
    void anUnreachableBroker_isNamed() throws IOException {
        String address;
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            address = "127.0.0.1:" + free.getLocalPort();
        }
        assertThatThrownBy(() -> drain(
                        DataLoader.from(KafkaSource.topic(address, "clicks").json(Event.class))))
                .isInstanceOf(SourceException.class)
                .hasMessageContaining("No answer from Kafka at " + address);
    }

    @Test
    @Timeout(15)
    void aMissingTopic_isNamedAndNotCreated() throws Exception {
        assertThatThrownBy(() -> drain(DataLoader.from(source("absent").json(Event.class))))
                .isInstanceOf(SourceException.class)
                .hasMessageContaining("There is no topic absent at " + BROKER.bootstrap());
        assertThat(BROKER.admin().listTopics().names().get()).doesNotContain("absent");
    }

    @Test
    void anUndecodableRecord_isNamedAndTheCommitStopsThere() {
        String topic = Topics.create(1, 5);
        BROKER.produce(topic, List.of("{\"id\":2.5}".getBytes(UTF_8), Topics.event(6)));

        assertThatThrownBy(() ->
                        drain(DataLoader.from(source(topic).json(Event.class)).shuffle(1)))
                .isInstanceOf(DataException.class)
                .hasMessageContainingAll("topic " + topic + ", partition 0, offset 5", "field \"id\": 2.5");
        assertThat(committed(topic)).containsExactly(entry(0, 5L));
    }

    @Test
    void aBinaryRecordOfTheWrongLength_isNamed() {
        String topic = Topics.create(1, 0);
        BROKER.produce(topic, List.of(new byte[8], new byte[9]));

        assertThatThrownBy(() -> drain(DataLoader.from(source(topic).binary(Schema.of("id", ColumnType.INT64)))))
                .hasMessageContainingAll("partition 0, offset 1", "has 9 bytes", "needs 8");
    }

    @Test
    void aUsersException_arrivesWithItsCauseAndOrigin() {
        String topic = Topics.create(2, 10);

        assertThatThrownBy(() -> drain(
                        DataLoader.from(source(topic).json(Event.class)).map(event -> new Event(1 / (event.id() - 7)))))
                .hasMessageContaining("topic " + topic + ", partition 1, offset 3: map threw")
                .hasCauseInstanceOf(ArithmeticException.class);
    }

    @Test
    void recordsDeletedBeforeTheyWereTrained_areAnErrorAndNotAJump() throws Exception {
        String topic = Topics.create(1, 3);
        drain(DataLoader.from(source(topic).untilEnd().json(Event.class)));
        Topics.append(topic, 3, 10);
        BROKER.admin()
                .deleteRecords(Map.of(new TopicPartition(topic, 0), RecordsToDelete.beforeOffset(8)))
                .all()
                .get();

        assertThatThrownBy(() -> drain(DataLoader.from(source(topic).json(Event.class))))
                .isInstanceOf(SourceException.class)
                .hasMessageContainingAll(topic, "deleted");
    }

    @Test
    void aTopicDeletedWhileItIsRead_isAnErrorAndNotAWait() throws Exception {
        String topic = Topics.create(1, 4);
        try (Run run = DataLoader.from(Topics.source(topic).json(Event.class))
                .batchSize(4)
                .build()
                .open()) {
            Iterator<Batch> loop = run.iterator();
            loop.next();
            Topics.BROKER.admin().deleteTopics(List.of(topic)).all().get();

            assertThatThrownBy(loop::hasNext)
                    .hasMessageContaining("topic " + topic + " was deleted while it was being read");
        }
    }

    @Test
    void aTopicCreatedAgainBetweenEpochs_isAnErrorAndNotOtherRows() throws Exception {
        String topic = Topics.create(1, 4);
        try (Run run = DataLoader.from(Topics.source(topic).untilEnd().json(Event.class))
                .build()
                .open()) {
            assertThat(Topics.take(run.iterator(), 99)).hasSize(4);
            await().until(() -> !Topics.committed(topic).isEmpty());
            Topics.BROKER.admin().deleteTopics(List.of(topic)).all().get();
            await().ignoreExceptions().untilAsserted(() -> Topics.BROKER.createTopic(topic, 1));
            Topics.append(topic, 1000, 1004);

            assertThatThrownBy(() -> Topics.take(run.iterator(), 99)).hasMessageContaining("created again");
        }
    }
}
