package dev.millrace.loaders.internal.rebuild;

import static java.util.Objects.requireNonNull;

import dev.millrace.loaders.Construction;
import dev.millrace.loaders.Construction.Argument;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Placement;
import dev.millrace.loaders.RebuildException;
import dev.millrace.loaders.ReportingBatchSampler;
import dev.millrace.loaders.internal.inputs.IndexedInput;
import dev.millrace.loaders.internal.inputs.SettingsConflict;
import dev.millrace.loaders.internal.inputs.StreamedInput;
import dev.millrace.loaders.internal.plan.Blueprint;
import dev.millrace.sampling.BatchSampler;
import dev.millrace.sampling.Sampler;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import dev.millrace.sampling.internal.Divisible;
import dev.millrace.sampling.internal.FixedBatches;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;

/** Builds a loader again for one placement, and checks that the copy differs in nothing but its share of the rows. */
public final class LoaderRebuild {
    private final DataLoader original;
    private final Placement placement;
    private final Class<?> type;
    private final Map<Integer, BatchSampler> ofRanks = new ConcurrentHashMap<>();

    public LoaderRebuild(DataLoader original, Placement placement) {
        this.original = original;
        this.placement = placement;
        type = original.getClass();
    }

    public DataLoader result() {
        if (placement.topology().worldSize() > 1) {
            checkVocabulariesFrozen();
        }
        if (type != DataLoader.class
                && !Blueprint.planOf(copy(Map.of()))
                        .fingerprint()
                        .toMap()
                        .equals(Blueprint.planOf(original).fingerprint().toMap())) {
            throw Refusals.differs(type, Recipe.of(original).isInferred());
        }
        return Blueprint.planOf(original).input() instanceof IndexedInput indexed
                ? indexed(indexed)
                : streamed((StreamedInput) Blueprint.planOf(original).input());
    }

    private DataLoader streamed(StreamedInput input) {
        if (placement.topology().worldSize() > 1 && !input.source().isShardable() && !input.alreadySharded()) {
            throw new IllegalArgumentException(
                    "This source cannot be shared between ranks, so each would get all of its rows; if every rank's source has its own, say so with alreadySharded()");
        }
        DataLoader copy = copy(Map.of());
        return Blueprint.place(
                copy, original, ((StreamedInput) Blueprint.planOf(copy).input()).placed(placement));
    }

    private DataLoader indexed(IndexedInput input) {
        if (input.supplied() && placement.batchSamplerBan() != null) {
            throw new IllegalArgumentException(
                    "%s may not be given a batch sampler here: %s. Use batchSize with shuffle or sampler instead"
                            .formatted(type.getSimpleName(), placement.batchSamplerBan()));
        }
        BatchSampler whole = input.batchSampler();
        int batchSamplerAt = parameter(argument -> argument.value() instanceof BatchSampler);
        int samplerAt = parameter(argument -> argument.type() == Sampler.class || argument.value() instanceof Sampler);
        // Buckets are formed over all rows, so their sampler stays whole.
        boolean dealsBatches = whole instanceof Divisible && !(whole instanceof FixedBatches);
        Placed placed = batchSamplerAt >= 0
                ? withBatchSampler(batchSamplerAt, whole)
                : samplerAt >= 0 && !dealsBatches ? withSampler(samplerAt, whole) : withNeither();
        BatchSampler own = placement.stage() == Stage.PREDICT ? new ReportingBatchSampler(placed.own) : placed.own;
        IndexedInput.BatchShare share =
                new IndexedInput.BatchShare(placement, whole, placed.divided, this::batchSamplerOfRank);
        return Blueprint.place(placed.copy, original, inputOf(placed.copy).shared(own, share));
    }

    /** A copy, its batch sampler, and whether that is just the share that a built-in batch sampler gives the rank. */
    private record Placed(DataLoader copy, BatchSampler own, boolean divided) {}

    private Placed withNeither() {
        DataLoader copy = copy(Map.of());
        BatchSampler whole = inputOf(copy).batchSampler();
        return new Placed(copy, batchSamplers().share(whole), whole instanceof Divisible);
    }

    private Placed withBatchSampler(int position, BatchSampler whole) {
        Argument argument = argument(position);
        BatchSamplerRebuild rebuild = batchSamplers();
        BatchSampler share = rebuild.share((BatchSampler) requireNonNull(argument.value()));
        DataLoader copy = inject(position, share);
        BatchSampler own = inputOf(copy).batchSampler();
        if (!Probe.isSame(own, share)
                && (argument.source() == Construction.Source.LOADER || !drivenBy(position, share))) {
            throw notInUse(argument);
        }
        return new Placed(copy, own, Probe.isSame(own, share) && whole instanceof Divisible);
    }

    /** For a constructor that wraps its batch sampler: builds one more copy, to see that the wrapper calls it. */
    private boolean drivenBy(int position, BatchSampler share) {
        Probe probe = new Probe();
        return argument(position).type() == BatchSampler.class
                && probe.isReachedFrom(
                        inputOf(inject(position, probe.aroundBatches(share))).batchSampler());
    }

    private Placed withSampler(int position, BatchSampler whole) {
        Argument argument = argument(position);
        Sampler given = argument.value() instanceof Sampler sampler
                ? sampler
                : whole instanceof FixedBatches fixed ? fixed.sampler() : null;
        if (given == null) {
            return withNeither();
        }
        Sampler share = given.shard(placement.topology(), placement.stage());
        DataLoader copy = inject(position, share);
        BatchSampler own = inputOf(copy).batchSampler();
        boolean direct = own instanceof FixedBatches fixed && Probe.isSame(fixed.sampler(), share);
        if (!direct
                && !Probe.isSame(given, share)
                && (argument.source() == Construction.Source.LOADER
                        || !Probe.drawsOn(
                                sampler -> inputOf(inject(position, sampler)).batchSampler(),
                                given,
                                share,
                                placement))) {
            throw notInUse(argument);
        }
        return new Placed(copy, batchSamplers().keepingLast(own, share.length()), direct);
    }

    private BatchSamplerRebuild batchSamplers() {
        return new BatchSamplerRebuild(placement, inputOf(original).dataset().size());
    }

    private DataLoader inject(int position, Object share) {
        Argument argument = argument(position);
        if (!argument.type().isInstance(share)) {
            throw new RebuildException(
                    type,
                    "a rank's sampler cannot be injected into the parameter '%s', which is a %s; declare it as a %s"
                            .formatted(
                                    argument.name(),
                                    argument.type().getSimpleName(),
                                    share instanceof Sampler ? "Sampler" : "BatchSampler"));
        }
        try {
            return copy(Map.of(position, share));
        } catch (RebuildException e) {
            throw e.getCause() instanceof SettingsConflict ? notInUse(argument) : e;
        }
    }

    private DataLoader copy(Map<Integer, Object> replaced) {
        if (type == DataLoader.class) {
            return new DataLoader(Blueprint.planOf(original));
        }
        Recipe record = Recipe.of(original);
        DataLoader copy = (DataLoader) record.rebuild(original, replaced);
        for (int i : record.find(argument -> argument.source() == Construction.Source.LOADER)) {
            Argument argument = record.arguments().get(i);
            Object now = Blueprint.planOf(copy).input().setting(argument.type(), argument.name(), true);
            if (!replaced.containsKey(i)
                    && !Probe.isSame(now, argument.value())
                    && !(now instanceof Integer size && size.equals(argument.value()))) {
                throw collision(argument, "is not passed on unchanged");
            }
        }
        return copy;
    }

    private RebuildException notInUse(Argument argument) {
        if (argument.source() == Construction.Source.LOADER) {
            return collision(argument, "is not passed on unchanged");
        }
        List<Argument> flags = Recipe.of(original).arguments().stream()
                .filter(other -> other.name().matches("(?i).*(shuffle|seed).*") || Boolean.TRUE.equals(other.value()))
                .toList();
        return new RebuildException(
                type,
                "the sampler injected as '%s' is not the one in use%s; have the constructor pass it to the builder, and call shuffle only when it is null"
                        .formatted(
                                argument.name(),
                                flags.isEmpty()
                                        ? ""
                                        : ", because it collides with the parameter '"
                                                + flags.get(0).name() + "'"));
    }

    private RebuildException collision(Argument argument, String problem) {
        return new RebuildException(
                type,
                "the parameter '%s' (%s) %s, so it collides with the loader's own; keep it in a field, or %s"
                        .formatted(argument.name(), argument.type().getSimpleName(), problem, Refusals.recordIt(type)));
    }

    /** Returns the position of the one such parameter, or -1 if there is none. */
    private int parameter(Predicate<Argument> test) {
        int[] found =
                type == DataLoader.class ? new int[0] : Recipe.of(original).find(test);
        if (found.length > 1) {
            throw new RebuildException(
                    type,
                    "both '%s' and '%s' could take the rank's sampler; combine them before they are passed"
                            .formatted(
                                    argument(found[0]).name(),
                                    argument(found[1]).name()));
        }
        return found.length == 0 ? -1 : found[0];
    }

    private Argument argument(int position) {
        return Recipe.of(original).arguments().get(position);
    }

    private BatchSampler batchSamplerOfRank(int rank) {
        return ofRanks.computeIfAbsent(
                rank,
                unused -> inputOf(new LoaderRebuild(
                                        original,
                                        new Placement(
                                                new Topology(
                                                        rank,
                                                        placement.topology().worldSize()),
                                                placement.stage(),
                                                placement.filler(),
                                                placement.batchSamplerBan()))
                                .result())
                        .batchSampler());
    }

    private static IndexedInput inputOf(DataLoader loader) {
        return (IndexedInput) Blueprint.planOf(loader).input();
    }

    private void checkVocabulariesFrozen() {
        List<String> growing = Blueprint.planOf(original).collate().growingCategories();
        if (!growing.isEmpty()) {
            throw new IllegalArgumentException("Each rank would give the categories of \"" + growing.get(0)
                    + "\" codes of its own; declare it with a frozen vocabulary");
        }
    }
}
