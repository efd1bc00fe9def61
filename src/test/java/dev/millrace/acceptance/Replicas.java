package dev.millrace.acceptance;

import java.io.OutputStream;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.metadata.storage.Formatter;

/** A controller and the brokers 1 and 2, on 127.0.0.1, for what one broker cannot show. */
final class Replicas implements AutoCloseable {
    private static final int CONTROLLER = 0;

    private final Properties[] configs = new Properties[3];
    private final int[] ports = new int[3];
    private final Map<Integer, KafkaRaftServer> running = new HashMap<>();

    Replicas(Path folder) throws Exception {
        String cluster = Uuid.randomUuid().toString();
        for (int node = 0; node < configs.length; node++) {
            try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
                ports[node] = free.getLocalPort();
            }
            String data = folder.resolve("node" + node).toString();
            configs[node] = new Properties();
            configs[node].putAll(Map.of(
                    "process.roles",
                    node == CONTROLLER ? "controller" : "broker",
                    "node.id",
                    "" + node,
                    "controller.quorum.voters",
                    CONTROLLER + "@" + address(CONTROLLER),
                    "controller.listener.names",
                    "CONTROLLER",
                    "listeners",
                    (node == CONTROLLER ? "CONTROLLER://" : "PLAINTEXT://") + address(node),
                    "log.dirs",
                    data,
                    "log.cleaner.dedupe.buffer.size",
                    "2097152",
                    "unclean.leader.election.enable",
                    "true"));
            new Formatter()
                    .setPrintStream(new PrintStream(OutputStream.nullOutputStream()))
                    .setNodeId(node)
                    .setClusterId(cluster)
                    .setControllerListenerName("CONTROLLER")
                    .setMetadataLogDirectory(data)
                    .addDirectory(data)
                    .run();
            start(node);
        }
    }

    String address(int node) {
        return "127.0.0.1:" + ports[node];
    }

    void start(int node) {
        running.put(node, new KafkaRaftServer(KafkaConfig.fromProps(configs[node], false), Time.SYSTEM));
        running.get(node).startup();
    }

    void stop(int node) {
        KafkaRaftServer server = running.remove(node);
        if (server != null) {
            server.shutdown();
            server.awaitShutdown();
        }
    }

    @Override
    public void close() {
        for (int node = configs.length - 1; node >= 0; node--) {
            stop(node);
        }
    }
}
