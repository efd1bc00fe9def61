package dev.millrace.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** A throwaway one-node Kafka broker on 127.0.0.1. Closing it deletes its data. */
public final class LocalBroker implements AutoCloseable {
    private static final Duration TOPIC_READY = Duration.ofSeconds(30);

    private final Path directory;
    private final KraftNode node;
    private final String bootstrap;
    private @Nullable Admin admin;

    private LocalBroker(Path directory, KraftNode node, int port) {
        this.directory = directory;
        this.node = node;
        this.bootstrap = "127.0.0.1:" + port;
    }

    /** Starts a broker on a free port. That takes a few seconds, so share one between tests. */
    public static LocalBroker start() {
        return start(0, Map.of());
    }

    /**
     * Starts a broker.
     *
     * @param port 0 for a free one
     * @param settings Kafka's broker settings. Any {@code listeners} are added to its own two, {@code CLIENT} and {@code CONTROLLER}.
     */
    public static LocalBroker start(int port, Map<String, String> settings) {
        int clientPort;
        int controllerPort;
        try (ServerSocket client = bind(port);
                ServerSocket controller = bind(0)) {
            clientPort = client.getLocalPort();
            controllerPort = controller.getLocalPort();
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot listen on 127.0.0.1:" + port + ": " + e.getMessage(), e);
        }
        LocalBroker broker = call(() -> {
            Path directory = Files.createTempDirectory("millrace-broker");
            return new LocalBroker(
                    directory, new KraftNode(directory, clientPort, controllerPort, settings), clientPort);
        });
        try {
            broker.resume();
        } catch (RuntimeException e) {
            broker.close();
            throw e;
        }
        return broker;
    }

    /** Returns the address for {@code bootstrap.servers}. */
    public String bootstrap() {
        return bootstrap;
    }

    /** Returns a client that this broker closes. */
    public synchronized Admin admin() {
        if (admin == null) {
            admin = Admin.create(Map.of("bootstrap.servers", bootstrap));
        }
        return admin;
    }

    /** Creates a topic and waits until every partition can be read. */
    public void createTopic(String topic, int partitions) {
        createTopic(topic, partitions, Map.of());
    }

    /** Like {@link #createTopic(String, int)}, with Kafka's topic settings. */
    public void createTopic(String topic, int partitions, Map<String, String> settings) {
        call(() -> admin().createTopics(List.of(new NewTopic(topic, partitions, (short) 1).configs(settings)))
                .all()
                .get());
        Map<TopicPartition, OffsetSpec> all = IntStream.range(0, partitions)
                .boxed()
                .collect(Collectors.toMap(
                        partition -> new TopicPartition(topic, partition), unused -> OffsetSpec.latest()));
        long deadline = System.nanoTime() + TOPIC_READY.toNanos();
        call(() -> {
            while (true) {
                try {
                    return admin().listOffsets(all).all().get();
                } catch (ExecutionException e) {
                    if (!(e.getCause() instanceof RetriableException) || System.nanoTime() - deadline > 0) {
                        throw e;
                    }
                }
            }
        });
    }

    /** Returns a producer of byte arrays, for the caller to close. */
    public KafkaProducer<byte[], byte[]> producer(Map<String, ?> settings) {
        Map<String, Object> config = new HashMap<>(Map.of("bootstrap.servers", bootstrap, "batch.size", 1 << 18));
        config.putAll(settings);
        return new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
    }

    /** Sends the values to the topic's partitions in turn, and returns how many once all are stored. */
    public long produce(String topic, Iterable<byte[]> values) {
        AtomicReference<@Nullable Exception> failure = new AtomicReference<>();
        long count = 0;
        try (KafkaProducer<byte[], byte[]> producer = producer(Map.of())) {
            int partitions = producer.partitionsFor(topic).size();
            for (byte[] value : values) {
                Future<RecordMetadata> unused = producer.send(
                        new ProducerRecord<>(topic, (int) (count++ % partitions), null, value),
                        (metadata, e) -> failure.compareAndSet(null, e));
            }
        }
        if (failure.get() != null) {
            throw new IllegalStateException("Cannot send to topic " + topic + ": " + failure.get(), failure.get());
        }
        return count;
    }

    /** Returns a group's committed offset for each partition of the topic that has one. */
    public Map<Integer, Long> committed(String group, String topic) {
        Map<Integer, Long> offsets = new TreeMap<>();
        call(() -> admin().listConsumerGroupOffsets(group)
                        .partitionsToOffsetAndMetadata()
                        .get())
                .forEach((partition, offset) -> {
                    if (partition.topic().equals(topic) && offset != null) {
                        offsets.put(partition.partition(), offset.offset());
                    }
                });
        return offsets;
    }

    /** Stops serving and keeps the data, as in an outage. */
    public void suspend() {
        node.stop();
    }

    /** Serves again on the same port after {@link #suspend}. */
    public void resume() {
        node.start();
    }

    @Override
    public synchronized void close() {
        if (admin != null) {
            admin.close(Duration.ZERO);
            admin = null;
        }
        node.stop();
        try {
            Utils.delete(directory.toFile());
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot delete " + directory, e);
        }
    }

    private static ServerSocket bind(int port) throws IOException {
        return new ServerSocket(port, 1, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));
    }

    private static <T> T call(Callable<T> action) {
        try {
            return action.call();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancellationException("Interrupted while waiting for the local broker");
        } catch (Exception e) {
            throw new IllegalStateException("The local broker failed: " + e.getMessage(), e);
        }
    }
}
