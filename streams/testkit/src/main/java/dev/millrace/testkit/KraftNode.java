package dev.millrace.testkit;

import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.metadata.storage.Formatter;
import org.jspecify.annotations.Nullable;

/** One combined broker and controller. Every use of Kafka's internal classes is here. */
final class KraftNode {
    private static final int NODE_ID = 1;

    private final Properties config = new Properties();
    private @Nullable KafkaRaftServer server;

    KraftNode(Path directory, int port, int controllerPort, Map<String, String> settings) throws Exception {
        config.putAll(Map.of(
                "process.roles", "broker,controller",
                "node.id", "" + NODE_ID,
                "controller.quorum.voters", NODE_ID + "@127.0.0.1:" + controllerPort,
                "controller.listener.names", "CONTROLLER",
                "inter.broker.listener.name", "CLIENT",
                "listener.security.protocol.map", "CLIENT:PLAINTEXT,CONTROLLER:PLAINTEXT",
                "group.initial.rebalance.delay.ms", "0",
                "log.cleaner.dedupe.buffer.size", "" + (2 << 20)));
        Stream.of(
                        "offsets.topic.num.partitions",
                        "offsets.topic.replication.factor",
                        "transaction.state.log.num.partitions",
                        "transaction.state.log.replication.factor",
                        "transaction.state.log.min.isr")
                .forEach(setting -> config.put(setting, "1"));
        config.putAll(settings);
        String more = settings.getOrDefault("listeners", "");
        if (!more.matches("(,?\\w+://127\\.0\\.0\\.1:\\d+)*")) {
            throw new IllegalArgumentException("Further listeners must be on 127.0.0.1, got " + more);
        }
        config.put(
                "listeners",
                "CLIENT://127.0.0.1:" + port + ",CONTROLLER://127.0.0.1:" + controllerPort
                        + (more.isEmpty() ? "" : "," + more));
        config.put("log.dirs", directory.toString());
        new Formatter()
                .setPrintStream(new PrintStream(OutputStream.nullOutputStream()))
                .setNodeId(NODE_ID)
                .setClusterId(Uuid.randomUuid().toString())
                .setControllerListenerName("CONTROLLER")
                .setMetadataLogDirectory(directory.toString())
                .addDirectory(directory.toString())
                .run();
    }

    synchronized void start() {
        if (server == null) {
            server = new KafkaRaftServer(KafkaConfig.fromProps(config, false), Time.SYSTEM);
            server.startup();
        }
    }

    synchronized void stop() {
        if (server != null) {
            server.shutdown();
            server.awaitShutdown();
            server = null;
        }
    }
}
