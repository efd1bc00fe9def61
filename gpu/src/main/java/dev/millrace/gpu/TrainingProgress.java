package dev.millrace.gpu;

import dev.millrace.loaders.LoaderStats;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Where training stands. All but {@code loader} count over every run in the checkpoint folder.
 *
 * @param running each metric over the rows of all epochs, each batch scored just before its step: {@code "loss"}, the evaluators by name, and those that suit the label, such as {@code "auc"}
 * @param firstPass the same over only the rows that the model had never learned, which estimates how it does on new data
 * @param recent the same over the last steps
 * @param validation the latest
 * @param best the best validation so far
 * @param isLast whether training has ended, and this repeats the last step
 */
public record TrainingProgress(
        long steps,
        long rows,
        Map<String, Double> running,
        Map<String, Double> firstPass,
        Map<String, Double> recent,
        Optional<Validation.Result> validation,
        Optional<Validation.Result> best,
        Map<String, Long> counters,
        LoaderStats loader,
        boolean isLast) {
    @Override
    public String toString() {
        return recent.entrySet().stream()
                .map(metric -> String.format(Locale.ROOT, "%s %.4f", metric.getKey(), metric.getValue()))
                .collect(Collectors.joining(", ", steps + " steps, " + rows + " rows; recently ", ""));
    }
}
