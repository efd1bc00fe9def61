package dev.millrace.bench;

import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Run;
import dev.millrace.testkit.LocalBroker;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Sends five records a second through a shuffling loader, and times each from the producer to the trainer. */
public final class Trickle {
    private static final String TOPIC = "trickle";
    private static final int WARM_UP = 10;
    private static final int RECORDS = 100;
    private static final Duration MAX_WAIT = Duration.ofMillis(500);

    private Trickle() {}

    record Event(long sentNanos) {}

    public record Delays(long maxWaitMs, long medianMs, long longestMs) {}

    public static Delays run(LocalBroker broker) {
        broker.createTopic(TOPIC, 4);
        var events =
                KafkaSource.topic(broker.bootstrap(), TOPIC).commitAs(TOPIC).json(Event.class);
        List<Long> delays = new ArrayList<>();
        ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor();
        try (var producer = broker.producer(Map.of());
                Run run = DataLoader.from(events)
                        .shuffle(0)
                        .maxWait(MAX_WAIT)
                        .build()
                        .open()) {
            var unused = clock.scheduleAtFixedRate(
                    () -> {
                        var unusedAck = producer.send(new ProducerRecord<>(
                                TOPIC, ("{\"sentNanos\":" + System.nanoTime() + "}").getBytes(StandardCharsets.UTF_8)));
                    },
                    0,
                    200,
                    TimeUnit.MILLISECONDS);
            for (Iterator<Batch> loop = run.iterator(); delays.size() < WARM_UP + RECORDS; ) {
                for (long sent : loop.next().column("sentNanos").toLongArray()) {
                    delays.add(TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - sent));
                }
            }
        } finally {
            clock.shutdownNow();
        }
        List<Long> sorted = delays.stream().skip(WARM_UP).sorted().toList();
        return new Delays(MAX_WAIT.toMillis(), sorted.get(sorted.size() / 2), sorted.get(sorted.size() - 1));
    }
}
