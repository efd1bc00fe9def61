package dev.millrace.loaders.internal.plan;

import dev.millrace.features.Features;
import dev.millrace.loaders.DataLoader;
import dev.millrace.rows.OffsetRange;
import dev.millrace.rows.internal.storage.Paths;
import dev.millrace.sampling.Length;
import dev.millrace.streams.BadRecords;
import dev.millrace.streams.RowUse;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A loader: where its rows come from, and what is done to them. */
public record Plan(
        Input input,
        List<Operator> rowSteps,
        CollateOperator collate,
        List<Operator> batchSteps,
        @Nullable Features features,
        BadRecords badRecords,
        Tuning tuning,
        @Nullable RemoteWorkers remote,
        List<OffsetRange> skipped) {
    /** Returns everything that happens between the input and the trainer, in order. */
    public List<Operator> operators() {
        List<Operator> all = new ArrayList<>(remote == null ? onRows() : List.of(new RemoteOperator(remote, onRows())));

        all.addAll(0, skipping());
        if (features != null
                && features.hasLabel()
                && input.loading().isEmpty()
                && collate.function() == null
                && batchSteps.isEmpty()) {
            all.add(new VanishedColumns(features));
        }
        if (features != null && features.keptNegatives() < 1) {
            all.add(RowDraws.negatives(features));
        }
        all.addAll(input.grouping());
        all.addAll(onBatches());
        return all;
    }

    /** Returns the operators whose results depend on no batch, and so can be made again from origins. */
    public List<Operator> onRows() {
        return Stream.concat(input.loading().stream(), rowSteps.stream()).toList();
    }

    public List<Operator> onBatches() {
        List<Operator> all = new ArrayList<>(List.of(collate));
        all.addAll(batchSteps);
        if (features != null) {
            all.add(new EncodeOperator(features));
        }
        return all;
    }

    public boolean has(Operator.Trait trait) {
        return operators().stream().anyMatch(operator -> operator.has(trait));
    }

    /** Returns what the operators need of the input's rows. */
    public RowUse rowUse() {
        if (!onRows().isEmpty() && remote == null) {
            RowUse use = onRows().get(0).use();
            return isTolerant() ? new RowUse(use.onlyCollated(), null) : use;
        }
        if (collate.function() != null || remote != null) {
            return RowUse.WHOLE;
        }
        // A handler of bad records is given whole rows, and a declared type is checked. In rows to predict for, an
        // unknown key shows a misspelt one.
        if (features == null
                || !features.hasLabel()
                || !batchSteps.isEmpty()
                || isTolerant()
                || collate.collation().closed()) {
            return new RowUse(true, null);
        }
        Set<String> used = new HashSet<>(features.columns());
        used.add(features.labelColumn());
        features.weightColumn().ifPresent(used::add);
        used.addAll(used.stream().flatMap(Paths::above).toList());
        used.addAll(collate.collation().declared().names());
        return new RowUse(true, used);
    }

    public List<DataLoader.StageInfo> describe() {
        List<DataLoader.StageInfo> stages = new ArrayList<>(List.of(input.describe()));
        operators().forEach(operator -> stages.addAll(operator.describe()));
        stages.add(new DataLoader.StageInfo("prefetch", tuning.prefetch() + " batches"));
        return List.copyOf(stages);
    }

    public Fingerprint fingerprint() {
        Fingerprint fingerprint = new Fingerprint(input.isRepeatable());
        fingerprint.put("stage", input.placement().stage().name());
        input.identify(fingerprint);
        operators().forEach(operator -> operator.identify(fingerprint));
        return fingerprint;
    }

    /** Returns the number of batches in this rank's epoch. */
    public Length length() {
        Length length = input.length();
        // The input counts equal shares, and a step with state gets whole splits.
        boolean mayHaveRows = length.isExact() && (length.count() > 0 || has(Operator.Trait.SAVED_MEMORY));
        return mayHaveRows && has(Operator.Trait.CHANGES_ROW_COUNT) ? Length.UNKNOWN : length;
    }

    public boolean isTolerant() {
        return !badRecords.equals(BadRecords.FAIL);
    }

    /** Whether starting an epoch early gives the same batches, and does nothing that would matter if it were never asked for. */
    public boolean canLookAhead() {
        return (tuning.prefetchesEpochs() || !(input.callsUsersCode() || has(Operator.Trait.USERS_CODE)))
                && input.isRepeatable()
                && !isTolerant()
                && !has(Operator.Trait.SERIAL);
    }

    public Plan with(Input other) {
        return new Plan(other, rowSteps, collate, batchSteps, features, badRecords, tuning, remote, skipped);
    }

    public Plan skipping(List<OffsetRange> ranges) {
        return new Plan(input, rowSteps, collate, batchSteps, features, badRecords, tuning, remote, ranges);
    }

    /** Returns what drops the skipped rows before any step sees them. A saved position does not depend on it. */
    public List<Operator> skipping() {
        return skipped.isEmpty() ? List.of() : List.of(new SkipOperator(skipped));
    }

    public Plan with(RemoteWorkers other) {
        return new Plan(input, rowSteps, collate, batchSteps, features, badRecords, tuning, other, skipped);
    }

    public Plan encoding(@Nullable Features other) {
        if (other != null && other.keptNegatives() < 1 && (collate.function() != null || !batchSteps.isEmpty())) {
            throw new IllegalArgumentException(
                    "Negatives are dropped before rows are collated, so keepingNegatives needs a loader with no functions on batches; use map on the rows");
        }
        return new Plan(input, rowSteps, collate, batchSteps, other, badRecords, tuning, remote, skipped);
    }

    /** Returns this plan for fitting, which is given text as encoding will be. */
    public Plan forFitting() {
        return new Plan(
                        input,
                        rowSteps.stream()
                                .filter(step -> !step.has(Operator.Trait.REPLAYS))
                                .toList(),
                        new CollateOperator(collate.collation(), collate.function(), true),
                        batchSteps,
                        null,
                        badRecords,
                        tuning,
                        remote,
                        skipped)
                .forLooking();
    }

    /** Returns this plan for a look at rows whose bad records are handled, and counted, when they are read again. */
    public Plan forLooking() {
        return new Plan(
                input,
                rowSteps,
                collate,
                batchSteps,
                features,
                isTolerant() ? BadRecords.IGNORE : badRecords,
                tuning,
                remote,
                skipped);
    }

    /** Refuses what needs a step to go on from the middle, if one would start with an empty memory. */
    public void requireSavedMemory(String purpose) {
        List<Operator> steps = rowSteps();
        for (int i = 0; i < steps.size(); i++) {
            if (steps.get(i).has(Operator.Trait.UNSAVED_MEMORY)) {
                throw new IllegalArgumentException(
                        "Cannot %s: what %s (row step %d) remembers was not saved. Write it as a StatefulStep for mapWithState, or use mapOnOneThread if it remembers nothing and is merely not thread-safe"
                                .formatted(purpose, steps.get(i).name(), i + 1));
            }
        }
    }
}
