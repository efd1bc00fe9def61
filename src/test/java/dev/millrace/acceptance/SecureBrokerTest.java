package dev.millrace.acceptance;

import static dev.millrace.acceptance.Topics.range;
import static dev.millrace.acceptance.Topics.sorted;
import static dev.millrace.acceptance.Topics.take;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.millrace.acceptance.Topics.Event;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Run;
import dev.millrace.streams.Window;
import dev.millrace.testkit.LocalBroker;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A broker of its own, which speaks SASL over TLS and can be taken down. */
class SecureBrokerTest {
    private static final String PASSWORD = "s3cret-of-the-test";
    private static final String LOGIN = "org.apache.kafka.common.security.plain.PlainLoginModule required ";

    @TempDir
    static Path folder;

    private static LocalBroker broker;
    private static String secure;

    @BeforeAll
    static void start() throws Exception {
        String keytool =
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
        assertThat(Launcher.run(new ProcessBuilder(
                                keytool,
                                "-genkeypair",
                                "-keyalg",
                                "EC",
                                "-dname",
                                "CN=test",
                                "-ext",
                                "san=ip:127.0.0.1",
                                "-keystore",
                                store(),
                                "-storepass",
                                PASSWORD))
                        .exit())
                .isZero();
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            secure = "127.0.0.1:" + free.getLocalPort();
        }
        broker = LocalBroker.start(
                0,
                Map.of(
                        "listeners",
                        "SECURE://" + secure,
                        "listener.security.protocol.map",
                        "CLIENT:PLAINTEXT,CONTROLLER:PLAINTEXT,SECURE:SASL_SSL",
                        "sasl.enabled.mechanisms",
                        "PLAIN",
                        "listener.name.secure.plain.sasl.jaas.config",
                        LOGIN + "user_trainer=\"" + PASSWORD + "\";",
                        "authorizer.class.name",
                        "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
                        "super.users",
                        "User:ANONYMOUS",
                        "ssl.keystore.location",
                        store(),
                        "ssl.keystore.password",
                        PASSWORD));
        // The rights that the manual lists, and no others.
        broker.admin()
                .createAcls(Stream.of(ResourceType.TOPIC, ResourceType.GROUP)
                        .map(type -> new AclBinding(
                                new ResourcePattern(type, "secured", PatternType.PREFIXED),
                                new AccessControlEntry(
                                        "User:trainer", "*", AclOperation.READ, AclPermissionType.ALLOW)))
                        .toList())
                .all()
                .get();
    }

    @AfterAll
    static void stop() {
        broker.close();
    }

    private static String store() {
        return folder.resolve("keys.p12").toString();
    }

    private static void append(String topic, long from, long to) {
        broker.produce(topic, range(from, to).stream().map(Topics::event).toList());
    }

    private static KafkaSource.Builder secured(String topic, String credentials) {
        return KafkaSource.topic(secure, topic)
                .commitAs(topic)
                .untilEnd()
                .properties(Map.of(
                        "security.protocol",
                        "SASL_SSL",
                        "sasl.mechanism",
                        "PLAIN",
                        "sasl.jaas.config",
                        LOGIN + credentials,
                        "ssl.truststore.location",
                        store(),
                        "ssl.truststore.password",
                        PASSWORD));
    }

    private static DataLoader login(String credentials) {
        return DataLoader.from(secured("secured", credentials).json(Event.class))
                .build();
    }

    private static List<Long> drain(DataLoader loader) {
        try (Run run = loader.open()) {
            return take(run.iterator(), 99);
        }
    }

    @Test
    void saslOverTls_readsAndCommits_andShowsNoSecret() {
        broker.createTopic("secured", 1);
        append("secured", 0, 10);

        String log = Logs.during(() -> {
            try (Run run =
                    login("username=\"trainer\" password=\"" + PASSWORD + "\";").open()) {
                assertThat(take(run.iterator(), 99)).isEqualTo(range(0, 10));
                assertThat(run.state().toJson()).doesNotContain(PASSWORD);
            }
            assertThatThrownBy(login("username=\"nobody\" password=\"" + PASSWORD + "\";")::open)
                    .hasMessageContainingAll(secure, "Authentication failed");
            assertThat(Throwables.getStackTrace(catchThrowable(login("username=\"trainer\" " + PASSWORD + ";")::open)))
                    .contains("[hidden]")
                    .doesNotContain(PASSWORD);
        });

        assertThat(log).doesNotContain(PASSWORD);
        assertThat(broker.committed("secured", "secured")).isEqualTo(Map.of(0, 10L));
    }

    @Test
    void withAConsumersRightsAlone_aDeletedPositionIsNamed_andCanBePassed() throws Exception {
        broker.createTopic("secured-short", 1);
        append("secured-short", 0, 5);
        var topic = secured("secured-short", "username=\"trainer\" password=\"" + PASSWORD + "\";");
        DataLoader strict = DataLoader.from(topic.json(Event.class)).build();
        assertThat(drain(strict)).isEqualTo(range(0, 5));
        append("secured-short", 5, 10);
        broker.admin()
                .deleteRecords(Map.of(new TopicPartition("secured-short", 0), RecordsToDelete.beforeOffset(8)))
                .all()
                .get();

        assertThatThrownBy(() -> drain(strict))
                .hasMessageContaining("offsets 5 to 7 were deleted before they were trained");
        DataLoader lenient =
                DataLoader.from(topic.allowDataLoss().json(Event.class)).build();
        assertThat(drain(lenient)).isEqualTo(range(8, 10));
    }

    @Test
    void anOutageOfTenSeconds_losesAndRepeatsNothing() {
        broker.createTopic("outage", 3);
        append("outage", 0, 30_000);
        var events = KafkaSource.topic(broker.bootstrap(), "outage")
                .commitAs("outage")
                .property("max.partition.fetch.bytes", 4096)
                .json(Event.class);
        try (Run run = DataLoader.from(events)
                .shuffle(1, Window.ofRows(500))
                .batchSize(100)
                .prefetch(1)
                .build()
                .open()) {
            Iterator<Batch> loop = run.iterator();
            List<Long> trained = take(loop, 1_000);
            broker.suspend();
            var back = CompletableFuture.runAsync(
                    () -> {
                        broker.resume();
                        append("outage", 30_000, 31_000);
                    },
                    CompletableFuture.delayedExecutor(10, TimeUnit.SECONDS));
            trained.addAll(take(loop, 30_000));
            back.join();

            assertThat(sorted(trained)).isEqualTo(range(0, 31_000));
        }
        assertThat(broker.committed("outage", "outage").values().stream()
                        .mapToLong(Long::longValue)
                        .sum())
                .isGreaterThan(30_000);
    }
}
