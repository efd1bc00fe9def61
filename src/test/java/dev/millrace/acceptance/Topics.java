package dev.millrace.acceptance;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.loaders.Run;
import dev.millrace.testkit.LocalBroker;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;

/** The one broker of the acceptance tests, and topics of numbered events on it. */
final class Topics {
    static final LocalBroker BROKER =
            LocalBroker.start(0, Map.of("log.cleaner.backoff.ms", "200", "group.min.session.timeout.ms", "1000"));
    private static final AtomicInteger NUMBERS = new AtomicInteger();

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(BROKER::close));
    }

    private Topics() {}

    record Event(long id) {}

    static byte[] event(long id) {
        return ("{\"id\":" + id + "}").getBytes(UTF_8);
    }

    /** Makes a topic with the events from 0 up to {@code events}, dealt out over its partitions. */
    static String create(int partitions, int events) {
        return create(partitions, events, Map.of());
    }

    static String create(int partitions, int events, Map<String, String> settings) {
        String topic = "topic" + NUMBERS.incrementAndGet();
        BROKER.createTopic(topic, partitions, settings);
        append(topic, 0, events);
        return topic;
    }

    static void append(String topic, long from, long to) {
        BROKER.produce(
                topic, () -> LongStream.range(from, to).mapToObj(Topics::event).iterator());
    }

    /** Reads the topic, committing under its own name. */
    static KafkaSource.Builder source(String topic) {
        return KafkaSource.topic(BROKER.bootstrap(), topic).commitAs(topic);
    }

    static Map<Integer, Long> committed(String topic) {
        return BROKER.committed(topic, topic);
    }

    static List<Long> range(long from, long to) {
        return LongStream.range(from, to).boxed().toList();
    }

    static List<Long> ids(Batch batch) {
        return Arrays.stream(batch.column("id").toLongArray()).boxed().toList();
    }

    /** Takes batches until it has this many rows, or the epoch ends. */
    static List<Long> take(Iterator<Batch> batches, long rows) {
        List<Long> ids = new ArrayList<>();
        while (ids.size() < rows && batches.hasNext()) {
            ids.addAll(ids(batches.next()));
        }
        return ids;
    }

    static List<Long> drain(LoaderBuilder<?> loader) {
        return drain(loader.build());
    }

    static List<Long> drain(DataLoader loader) {
        try (Run run = loader.open()) {
            return take(run.iterator(), Long.MAX_VALUE);
        }
    }

    static List<Long> sorted(List<Long> ids) {
        return ids.stream().sorted().toList();
    }
}
