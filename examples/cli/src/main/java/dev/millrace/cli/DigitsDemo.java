package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import ai.djl.engine.Engine;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.gpu.DeviceBatch;
import dev.millrace.gpu.DeviceBatches;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.testkit.LocalBroker;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.zip.GZIPInputStream;

/** Streams handwritten digits through a Kafka topic, trains on them as they arrive, and scores the held-out ones. */
final class DigitsDemo {
    private static final String TOPIC = "digits";
    private static final int PASSES = 40;

    private DigitsDemo() {}

    record Digit(float[] pixels, long label) {
        Digit scaled() {
            float[] scaled = pixels.clone();
            for (int i = 0; i < scaled.length; i++) {
                scaled[i] /= 16;
            }
            return new Digit(scaled, label);
        }
    }

    /** The outcome. {@code accuracy} is over every fifth digit, which is never sent to the topic. */
    record Result(long rowsProduced, long rowsTrained, double accuracy, String device) {}

    /** Is told of every step. */
    @FunctionalInterface
    interface Progress {
        void onStep(long rowsTrained, long rowsInAll, float loss);
    }

    static Result run(LocalBroker broker, Progress progress) {
        List<String> training = new ArrayList<>();
        List<String> heldOut = new ArrayList<>();
        for (String line : lines()) {
            ((training.size() + heldOut.size()) % 5 == 0 ? heldOut : training).add(line);
        }
        broker.createTopic(TOPIC, 4);
        Engine.getInstance().setRandomSeed(1);
        try (Classifier model = new Classifier(64, 10)) {
            CompletableFuture<Long> produced =
                    CompletableFuture.supplyAsync(() -> broker.produce(TOPIC, passesOver(training)));
            long trained = train(model, broker, (long) PASSES * training.size(), produced, progress);
            return new Result(
                    produced.join(),
                    trained,
                    accuracy(model, heldOut),
                    model.manager().getDevice().toString());
        }
    }

    private static long train(
            Classifier model, LocalBroker broker, long rows, CompletableFuture<Long> produced, Progress progress) {
        var digits =
                KafkaSource.topic(broker.bootstrap(), TOPIC).commitAs("demo").json(Digit.class);
        var loader = DataLoader.from(digits)
                .map(Digit::scaled)
                .shuffle(42)
                .batchSize(32)
                .build();

        long trained = 0;
        try (var batches = DeviceBatches.open(loader, model.manager())) {
            // A topic has no end, so a producer that fails has to end the loop.
            CompletableFuture<Long> unused = produced.whenComplete((count, failure) -> {
                if (failure != null) {
                    batches.close();
                }
            });
            for (DeviceBatch batch : batches) {
                float loss = model.learn(batch.get("pixels"), batch.get("label"));
                trained += batch.size();
                progress.onStep(trained, rows, loss);
                if (trained >= rows) {
                    break;
                }
            }
        }
        return trained;
    }

    private static double accuracy(Classifier model, List<String> lines) {
        ObjectMapper json = new ObjectMapper();
        var loader = DataLoader.from(Dataset.of(lines))
                .map(line -> json.readValue(line, Digit.class).scaled())
                .batchSize(128)
                .build();
        long correct = 0;
        try (var batches = DeviceBatches.open(loader, model.manager())) {
            for (DeviceBatch batch : batches) {
                correct += model.countCorrect(batch.get("pixels"), batch.get("label"));
            }
        }
        return (double) correct / lines.size();
    }

    private static Iterable<byte[]> passesOver(List<String> lines) {
        return () -> Collections.nCopies(PASSES, lines).stream()
                .flatMap(List::stream)
                .map(line -> line.getBytes(UTF_8))
                .iterator();
    }

    private static List<String> lines() {
        try (InputStream data = new GZIPInputStream(DigitsDemo.class.getResourceAsStream("digits.jsonl.gz"))) {
            return new String(data.readAllBytes(), UTF_8).lines().toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
