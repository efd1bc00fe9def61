package dev.millrace.gpu;

import ai.djl.Model;
import ai.djl.training.TrainingConfig;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.Checkpoints;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;

/** What a {@link TrainerBuilder} collected. */
record TrainerSettings(
        Model model,
        TrainingConfig config,
        List<String> inputs,
        List<String> labels,
        DeviceOptions options,
        int accumulate,
        long seed,
        long everySteps,
        Duration everyTime,
        Checkpoints.Retention retention,
        int metricWindow,
        Function<Batch, Map<String, Long>> counters,
        Optional<Consumer<TrainingProgress>> listener,
        boolean independentRanks) {}
