package dev.millrace.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import ai.djl.Device;
import ai.djl.Model;
import ai.djl.nn.core.Linear;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.loss.Loss;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.Tracker;
import dev.millrace.files.FileSource;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.gpu.TrainingProgress;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.DataLoader;
import dev.millrace.rows.ColumnType;
import dev.millrace.streams.ReplayOptions;
import dev.millrace.streams.StreamSource;
import dev.millrace.streams.WindowOptions;
import dev.millrace.testkit.LocalBroker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Learns to forecast each sensor's temperature, from a file of history and then from a live topic. */
public final class Forecaster implements AutoCloseable {
    private final Model model = Model.newInstance("forecaster");
    private final DataLoader loader;
    private final OnlineTrainer trainer;

    /** Both have the columns {@code sensor}, {@code time} and {@code temperature}. The topic's records have their sensor as the key. */
    public Forecaster(Path file, String broker, String topic, Path checkpoints, Consumer<TrainingProgress> onStep) {
        var history = StreamSource.deferred(FileSource.of(file)::build);
        var live = KafkaSource.topic(broker, topic).json();
        var forecast = WindowOptions.DEFAULT.predicting("temperature", 4).withMaxGap("time", Duration.ofMinutes(5));
        loader = DataLoader.from(StreamSource.concat(history, live))
                .columnType("temperature", ColumnType.FLOAT32)
                .windows("sensor", 24, 1, forecast)
                .replay(0.2, ReplayOptions.reservoir(10_000, 42))
                .shuffle(42)
                .batchSize(64)
                .build();

        model.setBlock(Linear.builder().setUnits(4).build());
        var config = new DefaultTrainingConfig(Loss.l1Loss())
                .optOptimizer(Optimizer.adam()
                        .optLearningRateTracker(Tracker.fixed(0.003f))
                        .build())
                .optDevices(new Device[] {model.getNDManager().getDevice()});
        trainer = OnlineTrainer.of(model, config)
                .inputs("temperature")
                .labels("temperature_label")
                .onStep(onStep)
                .open(checkpoints);
    }

    /**
     * Arguments: the file, the broker, the topic, and a folder for checkpoints. It then learns until it is ended. With none, it makes up
     * a history and live readings, and stops after those.
     */
    public static void main(String[] args) throws IOException {
        if (args.length != 0 && args.length != 4) {
            throw new IllegalArgumentException(
                    "Give a file, a broker, a topic and a folder for checkpoints, or nothing");
        }
        if (args.length > 0) {
            learnUntil(Long.MAX_VALUE, Path.of(args[0]), args[1], args[2], Path.of(args[3]));
            return;
        }
        Path folder = Files.createTempDirectory("forecaster");
        Path history =
                Files.write(folder.resolve("history.jsonl"), madeUp(0, 20_000).toList());
        try (LocalBroker broker = LocalBroker.start()) {
            broker.createTopic("readings", 1);
            broker.produce(
                    "readings",
                    madeUp(20_000, 30_000).map(json -> json.getBytes(UTF_8)).toList());
            learnUntil(29_900, history, broker.bootstrap(), "readings", folder.resolve("saved"));
        }
    }

    private static void learnUntil(long windows, Path file, String broker, String topic, Path checkpoints) {
        CompletableFuture<Forecaster> running = new CompletableFuture<>();
        Consumer<TrainingProgress> report = progress -> {
            if (progress.steps() % 100 == 0 || progress.isLast()) {
                System.out.println(progress.rows() + " windows: " + progress.recent());
            }
            if (progress.rows() >= windows) {
                running.join().stop();
            }
        };
        try (var forecaster = new Forecaster(file, broker, topic, checkpoints, report)) {
            running.complete(forecaster);
            forecaster.learn();
        }
    }

    private static Stream<String> madeUp(int fromMinute, int toMinute) {
        return IntStream.range(fromMinute, toMinute)
                .mapToObj(minute -> "{\"sensor\":\"hall\",\"time\":\"%s\",\"temperature\":%s}"
                        .formatted(Instant.ofEpochSecond(minute * 60L), Math.sin(0.3 * minute)));
    }

    /** Goes on from the latest checkpoint, until {@link #stop}. */
    public TrainingProgress learn() {
        return trainer.train(loader);
    }

    public void stop() {
        trainer.stop();
    }

    @Override
    public void close() {
        try (model) {
            trainer.close();
        }
    }
}
