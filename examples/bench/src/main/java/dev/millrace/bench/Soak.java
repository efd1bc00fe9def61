package dev.millrace.bench;

import ai.djl.Model;
import ai.djl.training.evaluator.Accuracy;
import dev.millrace.cli.Classifier;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.DataLoader;
import dev.millrace.testkit.LocalBroker;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Trains online from a live topic for a long time, with shuffle, commits, checkpoints and journal, and watches memory. */
public final class Soak {
    private static final String TOPIC = "soak";
    private static final int RECORDS_IN_BURST = 100;
    private static final Duration PAUSE = Duration.ofMillis(20);
    private static final int SAMPLES = 10;

    private Soak() {}

    record Event(float[] x, long label) {}

    /**
     * Memory at one moment.
     *
     * @param heapMiB after a full collection
     * @param nativeMiB the process's resident memory less the heap's capacity; 0 where there is no {@code /proc}
     */
    public record Sample(long seconds, long rowsTrained, long heapMiB, long nativeMiB) {}

    public static void run(LocalBroker broker, Duration length, Consumer<Sample> samples) {
        broker.createTopic(TOPIC, 4, Map.of("retention.bytes", "" + (64 << 20), "segment.bytes", "" + (16 << 20)));
        var events =
                KafkaSource.topic(broker.bootstrap(), TOPIC).commitAs(TOPIC).json(Event.class);

        AtomicLong trained = new AtomicLong();
        try (ScratchFolder folder = ScratchFolder.create();
                Model model = Classifier.newModel(2);
                OnlineTrainer trainer = OnlineTrainer.of(
                                model, Classifier.config(model).addEvaluator(new Accuracy()))
                        .inputs("x")
                        .labels("label")
                        .checkpointEvery(Duration.ofSeconds(2))
                        .onStep(progress -> trained.set(progress.rows()))
                        .open(folder.path())) {
            long start = System.nanoTime();
            CompletableFuture<Void> feeding = CompletableFuture.runAsync(() -> {
                try (var producer = broker.producer(Map.of())) {
                    for (int sample = 1; sample <= SAMPLES; sample++) {
                        feed(producer, start + length.toNanos() * sample / SAMPLES);
                        samples.accept(measure(start, trained.get()));
                    }
                } finally {
                    trainer.stop();
                }
            });
            trainer.train(DataLoader.from(events).shuffle(0).batchSize(64).build());
            feeding.join();
        }
    }

    private static void feed(KafkaProducer<byte[], byte[]> producer, long until) {
        SplittableRandom random = new SplittableRandom(until);
        while (until - System.nanoTime() > 0) {
            for (int i = 0; i < RECORDS_IN_BURST; i++) {
                int[] x = random.ints(16, -9, 10).toArray();
                String json = "{\"x\":" + Arrays.toString(x) + ",\"label\":" + (x[0] > x[1] ? 1 : 0) + "}";
                var unused = producer.send(new ProducerRecord<>(TOPIC, json.getBytes(StandardCharsets.UTF_8)));
            }
            LockSupport.parkNanos(PAUSE.toNanos());
        }
    }

    private static Sample measure(long start, long rows) {
        System.gc();
        var heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage();
        long resident = ProcessMemory.bytes("RssAnon");
        return new Sample(
                Duration.ofNanos(System.nanoTime() - start).toSeconds(),
                rows,
                heap.getUsed() >> 20,
                Math.max(0, resident - heap.getCommitted()) >> 20);
    }
}
