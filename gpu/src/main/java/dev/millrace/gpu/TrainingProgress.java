package dev.millrace.gpu;

import dev.millrace.loaders.LoaderStats;
import java.util.Map;

/**
 * Where training stands. All but {@code loader} count over every run in the checkpoint folder.
 *
 * @param running each metric's mean over all rows, each scored before it was learned: {@code "loss"}, and the evaluators by name
 * @param recent the same over the last steps
 */
public record TrainingProgress(
        long steps,
        long rows,
        Map<String, Double> running,
        Map<String, Double> recent,
        Map<String, Long> counters,
        LoaderStats loader) {}
