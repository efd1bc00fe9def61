package dev.millrace.loaders;

import static java.util.Objects.requireNonNull;

import dev.millrace.loaders.InitRecord.Argument;
import dev.millrace.sampling.BatchSampler;
import dev.millrace.sampling.Divisible;
import dev.millrace.sampling.LastBatch;
import dev.millrace.sampling.Remainder;
import dev.millrace.sampling.Sampler;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives a batch sampler a rank's share: a built-in one by asking it, a user's by building it again. */
final class BatchSamplerRebuild {
    private static final Logger LOG = LoggerFactory.getLogger(Loaders.class);
    private static final Pattern LAST_BATCH_FLAG =
            Pattern.compile("(?i)(drop|keep)_?(last|remainder|incomplete|partial)(_?batch)?");

    private static final int COMPARED_BATCHES = 4;

    private final Placement placement;

    BatchSamplerRebuild(Placement placement) {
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
        InitRecord record = type.isHidden() ? null : Init.of(whole);
        int[] inner = record == null
                ? new int[0]
                : record.find(
                        argument -> argument.value() instanceof Sampler || argument.value() instanceof BatchSampler);
        if (inner.length == 0 && alone && placement.stage() == Stage.EVAL) {
            return keepingLast(whole);
        }
        if (record == null || inner.length != 1) {
            throw new RebuildException(
                    type,
                    "a sampler cannot be injected, because its constructor takes "
                            + (inner.length == 0 ? "none" : "several")
                            + "; write it as a class that draws its indices from one Sampler parameter");
        }
        if (InitRecords.get(whole) == null
                && !Arrays.deepEquals(start(whole), start((BatchSampler) record.rebuild(Map.of())))) {
            throw RebuildException.differs(type, true);
        }
        return inject(record, inner[0]);
    }

    private static long[][] start(BatchSampler sampler) {
        List<long[]> first = new ArrayList<>();
        for (Iterator<long[]> batches = sampler.batches(0); first.size() < COMPARED_BATCHES && batches.hasNext(); ) {
            first.add(batches.next().clone());
        }
        return first.toArray(long[][]::new);
    }

    /** Returns a batch sampler that already has its share, with the last batch kept if the stage needs that. */
    BatchSampler keepingLast(BatchSampler own) {
        if (placement.stage() == Stage.TRAIN || own instanceof Divisible) {
            return own instanceof Divisible builtIn
                    ? builtIn.share(Topology.SINGLE, placement.stage(), Remainder.ALL)
                    : own;
        }
        InitRecord record = own.getClass().isHidden() ? null : Init.of(own);
        Map<Integer, Object> keep = lastBatchSettings(own.getClass(), record, true);
        return record == null || keep.isEmpty() ? own : (BatchSampler) record.rebuild(keep);
    }

    private BatchSampler inject(InitRecord record, int position) {
        Class<?> type = record.constructor().getDeclaringClass();
        Argument argument = record.arguments().get(position);
        Probe probe = new Probe();
        Object share = argument.value() instanceof Sampler sampler
                ? sampler.shard(placement.topology(), placement.stage())
                : share((BatchSampler) requireNonNull(argument.value()));
        if (!argument.type().isInstance(share)) {
            throw new RebuildException(
                    type,
                    "a sampler cannot be injected into the parameter '%s', which is a %s; declare it as a Sampler"
                            .formatted(argument.name(), argument.type().getSimpleName()));
        }
        boolean wraps = share instanceof BatchSampler && !(share instanceof Sampler);
        Map<Integer, Object> replaced = new HashMap<>(lastBatchSettings(type, record, !wraps));
        Object watched =
                share instanceof Sampler sampler ? probe.around(sampler) : probe.aroundBatches((BatchSampler) share);
        if (!Probe.isSame(share, argument.value()) && argument.type().isInstance(watched)) {
            replaced.put(position, watched);
            if (!probe.isReachedFrom((BatchSampler) record.rebuild(replaced))) {
                throw new RebuildException(
                        type,
                        "the sampler injected as '" + argument.name()
                                + "' is not the one in use; draw every index from it");
            }
        }
        replaced.put(position, share);
        return (BatchSampler) record.rebuild(replaced);
    }

    /** Finds the setting by its type or its name. A boolean with any other name could mean anything. */
    private Map<Integer, Object> lastBatchSettings(Class<?> type, @Nullable InitRecord record, boolean expected) {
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
        if (keep.isEmpty() && expected) {
            LOG.warn(
                    "{} has no LastBatch or dropLast parameter, so rows may be dropped from {}",
                    RebuildException.nameOf(type),
                    placement.stage() == Stage.EVAL ? "evaluation" : "prediction");
        }
        return keep;
    }
}
