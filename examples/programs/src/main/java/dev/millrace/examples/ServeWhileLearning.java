package dev.millrace.examples;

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
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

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
