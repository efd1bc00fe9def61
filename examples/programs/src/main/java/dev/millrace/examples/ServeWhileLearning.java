package dev.millrace.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.features.Encoding;
import dev.millrace.features.FeaturePlan;
import dev.millrace.features.Features;
import dev.millrace.features.Prediction;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.gpu.ServedModel;
import dev.millrace.gpu.TableModel;
import dev.millrace.gpu.TrainingProgress;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import dev.millrace.testkit.LocalBroker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/** Answers requests from the latest snapshot while a background thread learns from a topic. */
public final class ServeWhileLearning implements AutoCloseable {
    private final TableModel model;
    private final OnlineTrainer trainer;
    private final CompletableFuture<TrainingProgress> training;
    private final CompletableFuture<ServedModel> served = new CompletableFuture<>();
    private final ScheduledExecutorService threads = Executors.newScheduledThreadPool(2);
    private final AtomicLong swaps = new AtomicLong();

    /** The topic has JSON records with a boolean {@code clicked}. The server could as well be another process. */
    public ServeWhileLearning(String broker, String topic, Path folder, Duration interval) {
        var clicks = DataLoader.from(KafkaSource.topic(broker, topic).json())
                .shuffle(1)
                .build();
        Path snapshot = folder.resolve("model.zip");

        var plan = FeaturePlan.predicting("clicked").with("user", Encoding.hashed(64));
        Features features = Checkpoints.featuresIn(folder).orElseGet(() -> clicks.fit(plan, 1000));
        model = TableModel.create(features);
        trainer = model.trainer().checkpointEvery(interval).snapshotTo(snapshot).open(folder);

        training = CompletableFuture.supplyAsync(() -> trainer.train(clicks), threads);
        var unused =
                threads.scheduleWithFixedDelay(() -> follow(snapshot), 0, interval.toMillis(), TimeUnit.MILLISECONDS);
    }

    /** Sends made-up clicks, in which only the sale is clicked, until the served model has learned that. */
    public static void main(String[] args) throws IOException {
        List<byte[]> events = IntStream.range(0, 2000)
                .mapToObj(n -> "{\"user\":\"u%s\",\"page\":\"%s\",\"clicked\":%s}"
                        .formatted(n % 49, n % 2 == 0 ? "sale" : "news", n % 2 == 0)
                        .getBytes(UTF_8))
                .toList();
        try (LocalBroker broker = LocalBroker.start()) {
            broker.createTopic("clicks", 1);
            broker.produce("clicks", events);
            try (var service = new ServeWhileLearning(
                    broker.bootstrap(), "clicks", Files.createTempDirectory("ctr"), Duration.ofMillis(500))) {
                Map<String, String> request = Map.of("user", "u1", "page", "sale");
                while (!service.training.isDone()
                        && service.predict(request).probabilities().getOrDefault("true", 0.0) < 0.9) {
                    broker.produce("clicks", events);
                }
                System.out.println("After " + service.swaps() + " new snapshots: " + service.predict(request));
            }
        }
    }

    private void follow(Path snapshot) {
        if (served.isDone()) {
            swaps.addAndGet(served.join().refresh() ? 1 : 0);
        } else if (Files.exists(snapshot)) {
            served.complete(ServedModel.open(snapshot));
        } else if (training.isDone()) {
            served.completeExceptionally(new IllegalStateException("Training ended before the first snapshot"));
        }
    }

    /** Waits only for the first snapshot. Any number of threads may call it. */
    public Prediction predict(Map<String, ?> request) {
        return served.join().predict(request);
    }

    public long swaps() {
        return swaps.get();
    }

    @Override
    public void close() {
        trainer.stop();
        try (model;
                trainer) {
            training.join();
        } finally {
            threads.shutdown();
            var unused = served.thenAccept(ServedModel::close);
        }
    }
}
