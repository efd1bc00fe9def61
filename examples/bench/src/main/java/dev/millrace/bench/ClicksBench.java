package dev.millrace.bench;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.cli.Millrace;
import dev.millrace.testkit.LocalBroker;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;

/** Runs {@code millrace train} with its defaults over the click events in a topic, with a new folder each time. */
final class ClicksBench {

    private ClicksBench() {}

    /** Returns the median rate from connecting to the last update, and the worst metrics of any pass. Each pass has another seed. */
    static Map<String, Double> run(Path folder, Race.Plan plan) {
        int passes = plan.passes();
        try (LocalBroker broker = LocalBroker.start()) {
            EventTopic.ofJson(broker, folder.resolve("events.jsonl"));
            LongSupplier pass = () -> train(broker, 0).get("rowsTrained").asLong();
            new Race(pass.getAsLong(), plan).enter("millrace", pass).warmUp();
            List<JsonNode> results = IntStream.range(0, passes)
                    .mapToObj(seed -> train(broker, seed))
                    .toList();
            Map<String, Double> figures = new LinkedHashMap<>();
            figures.put(
                    "millrace",
                    results.stream()
                            .mapToDouble(result ->
                                    Math.rint(result.get("rowsTrained").asDouble()
                                            / result.get("seconds").asDouble()))
                            .sorted()
                            .toArray()[passes / 2]);
            figures.put(
                    "auc",
                    results.stream()
                            .mapToDouble(result -> result.get("auc").asDouble())
                            .min()
                            .orElseThrow());
            figures.put(
                    "logLoss",
                    results.stream()
                            .mapToDouble(result -> result.get("logLoss").asDouble())
                            .max()
                            .orElseThrow());
            return figures;
        }
    }

    private static JsonNode train(LocalBroker broker, int seed) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        try (ScratchFolder checkpoints = ScratchFolder.create()) {
            if (Millrace.run(
                            new PrintWriter(out),
                            new PrintWriter(err),
                            "train",
                            "kafka://" + broker.bootstrap() + "/" + EventTopic.NAME,
                            "--label=clicked",
                            "--until-end",
                            "--json",
                            "--seed=" + seed,
                            "--checkpoint=" + checkpoints.path())
                    != 0) {
                throw new IllegalStateException(err.toString());
            }
            return new ObjectMapper().readTree(out.toString());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
