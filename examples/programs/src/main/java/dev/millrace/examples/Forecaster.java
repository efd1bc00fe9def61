package dev.millrace.examples;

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
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Consumer;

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

    /** Arguments: the file, the broker, the topic, and a folder for checkpoints. It learns until it is ended. */
    public static void main(String[] args) {
        Consumer<TrainingProgress> report = progress -> {
            if (progress.steps() % 100 == 0) {
                System.out.println(progress.rows() + " windows: " + progress.recent());
            }
        };
        try (var forecaster = new Forecaster(Path.of(args[0]), args[1], args[2], Path.of(args[3]), report)) {
            forecaster.learn();
        }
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
