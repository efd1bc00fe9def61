package dev.millrace.gpu.internal.train;

import ai.djl.Model;
import ai.djl.ndarray.NDArray;
import ai.djl.training.TrainingConfig;
import ai.djl.training.evaluator.Evaluator;
import dev.millrace.features.Drift;
import dev.millrace.features.Features;
import dev.millrace.gpu.TrainerBuilder;
import dev.millrace.gpu.TrainerStatus;
import dev.millrace.gpu.TrainingProgress;
import dev.millrace.gpu.Validation;
import dev.millrace.gpu.internal.device.BatchOnDevice;
import dev.millrace.gpu.internal.device.CopyPlan;
import dev.millrace.gpu.internal.metrics.Scores;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a {@link TrainerBuilder} collected. */
public record TrainerSettings(
        Model model,
        TrainingConfig config,
        List<String> inputs,
        List<String> labels,
        @Nullable String weights,
        CopyPlan options,
        int accumulate,
        long seed,
        SavingSettings saving,
        int metricWindow,
        Function<Batch, Map<String, Long>> counters,
        Optional<Consumer<TrainingProgress>> listener,
        boolean independentRanks,
        @Nullable Features features,
        List<Consumer<TrainerStatus>> watchers,
        List<Consumer<Drift>> driftListeners,
        @Nullable Validation validation) {
    public DataLoader encoded(DataLoader raw) {
        return features == null ? raw : raw.encodedBy(features);
    }

    /** Returns the names of the arrays that a step uses. */
    Stream<String> arrays() {
        return Stream.concat(inputs.stream(), labels.stream());
    }

    @Nullable
    NDArray weightsOf(BatchOnDevice batch) {
        return weights == null ? null : batch.get(weights);
    }

    Scores newScores(List<Evaluator> evaluators) {
        return new Scores(config.getLossFunction(), evaluators, features, metricWindow);
    }

    public void checkRanks(DataLoader loader) {
        if (loader.placement().topology().worldSize() > 1 && !independentRanks) {
            throw new IllegalArgumentException(
                    "DJL exchanges no gradients between processes, so each rank would train a model of its own; if that is intended, set independentRanks()");
        }
    }
}
