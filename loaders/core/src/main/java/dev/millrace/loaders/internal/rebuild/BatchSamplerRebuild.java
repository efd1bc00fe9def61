package dev.millrace.loaders.internal.rebuild;

import static java.util.Objects.requireNonNull;

import dev.millrace.loaders.Construction.Argument;
import dev.millrace.loaders.Placement;
import dev.millrace.loaders.RebuildException;
import dev.millrace.sampling.BatchSampler;
import dev.millrace.sampling.LastBatch;
import dev.millrace.sampling.Length;
import dev.millrace.sampling.Sampler;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import dev.millrace.sampling.internal.Divisible;
import dev.millrace.sampling.internal.Remainder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Gives a batch sampler a rank's share: a built-in one by asking it, a user's by building it again. */
final class BatchSamplerRebuild {
    private static final Pattern LAST_BATCH_FLAG =
            Pattern.compile("(?i)(drop|keep)_?(last|remainder|incomplete|partial)(_?batch)?");

    private static final int COMPARED_BATCHES = 4;

    private final Placement placement;
    private final Length datasetRows;

    BatchSamplerRebuild(Placement placement, long datasetRows) {
        this.datasetRows = Length.of(datasetRows);
        this.placement = placement;
    }

    BatchSampler share(BatchSampler whole) {
        if (whole instanceof Divisible builtIn) {
            return builtIn.share(placement.topology(), placement.stage(), Remainder.ALL);
        }
        boolean alone = placement.topology().worldSize() == 1;
        if (alone && placement.stage() == Stage.TRAIN) {
            return whole;
        }
        Class<?> type = whole.getClass();
        Recipe record = type.isHidden() ? null : Recipe.of(whole);
        int[] inner = record == null
                ? new int[0]
                : record.find(
                        argument -> argument.value() instanceof Sampler || argument.value() instanceof BatchSampler);
        if (inner.length == 0 && alone && placement.stage() == Stage.EVAL) {
            return keepingLast(whole, datasetRows);
        }
        if (record == null || inner.length != 1) {
            throw new RebuildException(
                    type,
                    "a sampler cannot be injected, because its constructor takes "
                            + (inner.length == 0 ? "none" : "several")
                            + "; write it as a class that draws its indices from one Sampler parameter");
        }
        if (Constructions.get(whole) == null
                && !Arrays.deepEquals(start(whole), start((BatchSampler) record.rebuild(whole, Map.of())))) {
            throw Refusals.differs(type, true);
        }
        return inject(whole, record, inner[0]);
    }

    private static long[][] start(BatchSampler sampler) {
        List<long[]> first = new ArrayList<>();
        for (Iterator<long[]> batches = sampler.batches(0); first.size() < COMPARED_BATCHES && batches.hasNext(); ) {
            first.add(batches.next().clone());
        }
        return first.toArray(long[][]::new);
    }

    /** Returns a batch sampler that already has its share, with the last batch kept if the stage needs that. */
    BatchSampler keepingLast(BatchSampler own, Length rows) {
        if (placement.stage() == Stage.TRAIN || own instanceof Divisible) {
            return own instanceof Divisible builtIn
                    ? builtIn.share(Topology.SINGLE, placement.stage(), Remainder.ALL)
                    : own;
        }
        Recipe record = own.getClass().isHidden() ? null : Recipe.of(own);
        Map<Integer, Object> keep = lastBatchSettings(record);
        return record == null || keep.isEmpty() ? checkLastKept(own, rows) : (BatchSampler) record.rebuild(own, keep);
    }

    private BatchSampler inject(BatchSampler whole, Recipe record, int position) {
        Class<?> type = record.constructor().getDeclaringClass();
        Argument argument = record.arguments().get(position);
        Object share = argument.value() instanceof Sampler sampler
                ? sampler.shard(placement.topology(), placement.stage())
                : share((BatchSampler) requireNonNull(argument.value()));
        if (!argument.type().isInstance(share)) {
            throw new RebuildException(
                    type,
                    "a sampler cannot be injected into the parameter '%s', which is a %s; declare it as a Sampler"
                            .formatted(argument.name(), argument.type().getSimpleName()));
        }
        Map<Integer, Object> replaced = lastBatchSettings(record);
        boolean hasSetting = !replaced.isEmpty();
        Function<Object, BatchSampler> build = injected -> {
            replaced.put(position, injected);
            return (BatchSampler) record.rebuild(whole, replaced);
        };
        if (!Probe.isSame(share, argument.value()) && !isInUse(argument, share, build)) {
            throw new RebuildException(
                    type,
                    "the sampler injected as '" + argument.name()
                            + "' is not the one in use; draw every index from it");
        }
        BatchSampler own = build.apply(share);
        return !hasSetting && share instanceof Sampler sampler ? checkLastKept(own, sampler.length()) : own;
    }

    /** A parameter of a narrower type takes no probe, and is trusted. */
    private boolean isInUse(Argument argument, Object share, Function<Object, BatchSampler> build) {
        if (argument.value() instanceof Sampler given) {
            return !argument.type().isAssignableFrom(Sampler.class)
                    || Probe.drawsOn(build::apply, given, (Sampler) share, placement);
        }
        Probe probe = new Probe();
        return !argument.type().isAssignableFrom(BatchSampler.class)
                || probe.isReachedFrom(build.apply(probe.aroundBatches((BatchSampler) share)));
    }

    /**
     * For a batch sampler with no setting for its last batch: goes through an epoch, and refuses it if fewer rows are missing than one
     * batch holds. One that leaves out more has chosen a subset.
     */
    private BatchSampler checkLastKept(BatchSampler own, Length rows) {
        if (placement.stage() == Stage.TRAIN || !rows.isExact()) {
            return own;
        }
        long missing = rows.count();
        int largest = 0;
        for (Iterator<long[]> batches = own.batches(0); missing > 0 && batches.hasNext(); ) {
            int size = batches.next().length;
            missing -= size;
            largest = Math.max(largest, size);
        }
        if (missing > 0 && (largest == 0 || missing < largest)) {
            throw new RebuildException(
                    own.getClass(),
                    "it would leave %d of %d rows out of %s; give its constructor a LastBatch parameter, or a boolean named dropLast"
                            .formatted(
                                    missing,
                                    rows.count(),
                                    placement.stage() == Stage.EVAL ? "evaluation" : "prediction"));
        }
        return own;
    }

    /** Finds the setting by its type or its name. A boolean with any other name could mean anything. */
    private Map<Integer, Object> lastBatchSettings(@Nullable Recipe record) {
        Map<Integer, Object> keep = new HashMap<>();
        if (placement.stage() == Stage.TRAIN) {
            return keep;
        }
        List<Argument> arguments = record == null ? List.of() : record.arguments();
        for (int i = 0; i < arguments.size(); i++) {
            Matcher flag = LAST_BATCH_FLAG.matcher(arguments.get(i).name());
            if (arguments.get(i).type() == LastBatch.class) {
                keep.put(i, LastBatch.KEEP);
            } else if (Constructors.boxed(arguments.get(i).type()) == Boolean.class && flag.matches()) {
                keep.put(i, flag.group(1).equalsIgnoreCase("keep"));
            }
        }
        return keep;
    }
}
