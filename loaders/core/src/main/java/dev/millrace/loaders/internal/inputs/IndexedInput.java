package dev.millrace.loaders.internal.inputs;

import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.Placement;
import dev.millrace.loaders.internal.plan.Fingerprint;
import dev.millrace.loaders.internal.plan.Input;
import dev.millrace.loaders.internal.plan.Operator;
import dev.millrace.loaders.internal.plan.Plan;
import dev.millrace.loaders.internal.state.BatchPosition;
import dev.millrace.loaders.internal.state.DrawnIndices;
import dev.millrace.loaders.internal.state.RunPosition;
import dev.millrace.sampling.BatchSampler;
import dev.millrace.sampling.Length;
import dev.millrace.sampling.Sampler;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import dev.millrace.sampling.internal.Divisible;
import dev.millrace.sampling.internal.FixedBatches;
import dev.millrace.sampling.internal.MixedSampler;
import dev.millrace.sampling.internal.Remainder;
import dev.millrace.sampling.internal.Repeats;
import dev.millrace.streams.Workers;
import dev.millrace.streams.internal.ledger.Settled;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A dataset, and the batch sampler that orders it.
 *
 * @param supplied whether the user gave the batch sampler
 * @param share null unless the loader was placed
 */
public record IndexedInput(
        Dataset<?> dataset,
        BatchSampler batchSampler,
        boolean supplied,
        boolean callsUsersCode,
        @Nullable BatchShare share)
        implements Input {
    static final String ORDER = "order";

    /**
     * How a dataset's batches were shared out.
     *
     * @param divided whether the rank's batch sampler is what {@code whole}, a built-in one, gives it
     */
    public record BatchShare(
            Placement placement, BatchSampler whole, boolean divided, IntFunction<BatchSampler> ofRank) {}

    public IndexedInput shared(BatchSampler own, BatchShare newShare) {
        return new IndexedInput(dataset, own, supplied, callsUsersCode, newShare);
    }

    /** Returns this rank's share of another order of all ranks. */
    IndexedInput reordered(Divisible other) {
        return new IndexedInput(
                dataset,
                other.share(placement().topology(), placement().stage(), Remainder.ALL),
                supplied,
                callsUsersCode,
                share == null ? null : new BatchShare(share.placement, other, share.divided, share.ofRank));
    }

    /** Returns the batch sampler of all ranks together. */
    BatchSampler whole() {
        return share == null ? batchSampler : share.whole;
    }

    /** Returns that as one that can be dealt out anew in the middle of an epoch, if it is. */
    Optional<Divisible> divisible() {
        return whole() instanceof Divisible builtIn && (share == null || share.divided)
                ? Optional.of(builtIn)
                : Optional.empty();
    }

    @Override
    public Placement placement() {
        return share == null ? Placement.of(Topology.SINGLE, Stage.TRAIN) : share.placement;
    }

    @Override
    public Length length() {
        return new RankBatches(this, Remainder.ALL).length();
    }

    @Override
    public boolean isEmpty() {
        return new RankBatches(this, Remainder.ALL).isEmpty();
    }

    @Override
    public boolean isRepeatable() {
        return true;
    }

    @Override
    public boolean isSeekable() {
        return true;
    }

    @Override
    public boolean isLive() {
        return false;
    }

    @Override
    public boolean mayGrow() {
        return false;
    }

    @Override
    public boolean startsAtNow() {
        return false;
    }

    @Override
    public List<Operator> loading() {
        return List.of(new LoadOperator(dataset));
    }

    @Override
    public List<Operator> grouping() {
        return List.of();
    }

    @Override
    public DataLoader.StageInfo describe() {
        return new DataLoader.StageInfo(
                "sample",
                SamplerIdentity.of(whole())
                        + (share == null ? "" : ", for " + placement().topology()));
    }

    @Override
    public void identify(Fingerprint fingerprint) {
        fingerprint.put(DATASET, dataset.identity());
        fingerprint.put(ORDER, SamplerIdentity.of(whole()));
        if (whole() instanceof FixedBatches batches && batches.sampler() instanceof MixedSampler mix) {
            Reweighting.identify(mix, fingerprint::put);
        }
    }

    @Override
    public @Nullable Settled ledgerAfter(@Nullable Settled previous) {
        return null;
    }

    @Override
    public RunPosition reshared(List<RunPosition> ofRanks, BatchPosition start) {
        Remainder left = left(ofRanks.stream().map(RunPosition::batch).toList());
        return new RunPosition(
                new BatchPosition(start.epoch(), 0, 0, DrawnIndices.UNKNOWN, left, 0, start.schemas()), null);
    }

    private Remainder left(List<BatchPosition> ofRanks) {
        BatchPosition first = ofRanks.get(0);
        if (ofRanks.stream().allMatch(rank -> rank.position() == 0)) {
            return first.left();
        }
        Divisible whole = divisible()
                .orElseThrow(() -> new IllegalArgumentException(
                        "With your own batch sampler, the world size can change only between epochs; resume on "
                                + ofRanks.size() + " ranks, or from a state saved after a whole epoch"));
        var unused = DrawnIndices.resume(
                whole.share(new Topology(0, ofRanks.size()), placement().stage(), first.left()), first);
        return first.left()
                .after(ofRanks.stream()
                        .mapToLong(rank -> rank.position() * whole.unitsInBatch())
                        .toArray());
    }

    @Override
    public @Nullable Object setting(Class<?> type, String name, boolean onlyOfItsType) {
        FixedBatches fixed = !supplied && batchSampler instanceof FixedBatches batches ? batches : null;
        if (type == int.class) {
            return fixed != null && name.equals("batchSize") ? (Object) fixed.batchSize() : null;
        }
        return Stream.of(dataset, supplied ? batchSampler : null, fixed == null ? null : fixed.sampler())
                .filter(value -> onlyOfItsType && type != Object.class && type.isInstance(value))
                .findFirst()
                .orElse(null);
    }

    @Override
    public Optional<Input> sample(int rows) {
        if (!(batchSampler instanceof FixedBatches all)) {
            return Optional.empty();
        }
        long size = all.sampler().length().count();
        long count = Math.min(size, rows);
        long[] indices = LongStream.range(0, count)
                .map(i -> i == count - 1 ? size - 1 : size / count * i + size % count * i / count)
                .map(position -> all.sampler().indices(0, position).nextLong())
                .toArray();
        return Optional.of(new IndexedInput(dataset, BatchSampler.of(Sampler.of(indices), rows), false, false, null));
    }

    @Override
    public Open open(Plan plan, Workers workers) {
        return new OpenDataset(this, plan.has(Operator.Trait.RANDOM) && Repeats.in(whole()));
    }
}
