package dev.millrace.cli;

import static java.util.Objects.requireNonNull;

import dev.millrace.features.Features;
import dev.millrace.gpu.TrainingProgress;
import dev.millrace.loaders.Batch;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What {@code train} says of a run. The metrics cover only rows that were scored before they were ever learned. */
record TrainReport(Features features, TrainingProgress end, double seconds) {
    private static final int FEW_STEPS = 200;
    private static final List<String> OF_CLASSES = List.of("auc", "logLoss", "calibration", "precision", "recall");
    private static final List<String> OF_A_QUANTITY = List.of("rmse", "mae", "r2");

    static Map<String, Long> countClasses(Batch batch, int classes) {
        long[] rows = new long[classes];
        for (long label :
                classes == 0 ? new long[0] : batch.column(Features.LABEL).toLongArray()) {
            rows[(int) label]++;
        }
        Map<String, Long> counts = new HashMap<>();
        for (int label = 0; label < classes; label++) {
            if (rows[label] > 0) {
                counts.put("class " + label, rows[label]);
            }
        }
        return counts;
    }

    Map<String, @Nullable Object> json() {
        Map<String, @Nullable Object> json = new LinkedHashMap<>();
        json.put("rowsTrained", end.rows());
        if (features.classCount() > 0) {
            json.put(
                    "classCounts",
                    IntStream.range(0, features.classCount())
                            .mapToObj(label -> end.counters().getOrDefault("class " + label, 0L))
                            .toList());
            json.put("accuracy", end.firstPass().get("Accuracy"));
            json.put("logLoss", end.firstPass().get("loss"));
        }
        json.putAll(builtIn(end.firstPass()));
        end.best().ifPresent(best -> {
            json.put("heldOut", builtIn(best.metrics()));
            json.put("bestStep", best.step());
        });
        json.put("seconds", seconds);
        return json;
    }

    String text(String folder) {
        return Output.format("Trained on %,d rows in all, saved in %s.", end.rows(), folder)
                + (end.firstPass().isEmpty() ? "" : "\nOn rows before they were learned: " + inWords(end.firstPass()))
                + (end.best().isEmpty() && end.steps() < FEW_STEPS
                        ? Output.format(
                                "\nThat was only %d steps. On a small table, --hold-out 0.2 trains for as long as it helps.",
                                end.steps())
                        : "")
                + end.best()
                        .map(best -> Output.format(
                                "\nOn the held-out rows, at step %,d, whose model was kept: %s",
                                best.step(), inWords(best.metrics())))
                        .orElse("");
    }

    private static Map<String, Double> builtIn(Map<String, Double> metrics) {
        Map<String, Double> builtIn = new TreeMap<>(metrics);
        builtIn.keySet().removeAll(List.of("loss", "Accuracy"));
        return builtIn;
    }

    private static String inWords(Map<String, Double> metrics) {
        Stream<String> accuracy = Stream.ofNullable(metrics.getOrDefault("accuracy", metrics.get("Accuracy")))
                .map(value -> Output.format("accuracy %.3f", value)
                        + (metrics.containsKey("baselineAccuracy")
                                ? Output.format(
                                        " (%.3f by always guessing the commonest class)",
                                        metrics.get("baselineAccuracy"))
                                : ""));
        return Stream.concat(
                        accuracy,
                        Stream.of(OF_CLASSES, OF_A_QUANTITY)
                                .flatMap(List::stream)
                                .filter(metrics::containsKey)
                                .map(name -> Output.format("%s %.4g", name, requireNonNull(metrics.get(name)))))
                .collect(Collectors.joining(", "));
    }

    /** For the progress line. */
    static String lately(TrainingProgress progress) {
        OptionalLong lag = progress.loader().lag();
        return Stream.of("auc", "accuracy", "rmse")
                        .filter(progress.recent()::containsKey)
                        .findFirst()
                        .map(name -> Output.format(
                                "%s %.3f",
                                name, requireNonNull(progress.recent().get(name))))
                        .orElse("")
                + (lag.isPresent() ? Output.format("   lag %,d", lag.getAsLong()) : "");
    }
}
