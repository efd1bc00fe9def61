package dev.millrace.loaders.internal.inputs;

import static java.util.Objects.requireNonNull;

import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Placement;
import dev.millrace.loaders.internal.plan.Fingerprint;
import dev.millrace.loaders.internal.plan.Input;
import dev.millrace.loaders.internal.plan.Operator;
import dev.millrace.loaders.internal.plan.Plan;
import dev.millrace.loaders.internal.state.BatchPosition;
import dev.millrace.loaders.internal.state.RunPosition;
import dev.millrace.sampling.Length;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import dev.millrace.streams.RowUse;
import dev.millrace.streams.Shuffle;
import dev.millrace.streams.SourceContext;
import dev.millrace.streams.Step;
import dev.millrace.streams.StreamSource;
import dev.millrace.streams.Workers;
import dev.millrace.streams.internal.ledger.Merging;
import dev.millrace.streams.internal.ledger.Settled;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A stream, and how its rows become batches. */
public record StreamedInput(StreamSource<?> source, Placement placement, boolean alreadySharded, GroupOperator group)
        implements Input {
    private static final int LARGEST_CHUNK = 1024;

    public StreamedInput placed(Placement where) {
        return new StreamedInput(
                source, where, alreadySharded, where.stage() == Stage.TRAIN ? group : group.keepingLast());
    }

    /** Returns the topology that the source is opened with. */
    private Topology topology() {
        return alreadySharded ? Topology.SINGLE : placement.topology();
    }

    @Override
    public Length length() {
        return group.batchesOf(source.length(topology()));
    }

    @Override
    public boolean isEmpty() {
        return source.length(topology()).equals(Length.of(0));
    }

    @Override
    public boolean isRepeatable() {
        return group.repeatable();
    }

    @Override
    public boolean isSeekable() {
        return source.isSeekable();
    }

    @Override
    public boolean isLive() {
        return source.isLive();
    }

    @Override
    public boolean mayGrow() {
        return !source.isOrdered();
    }

    @Override
    public boolean startsAtNow() {
        return source.startsAtNow();
    }

    @Override
    public boolean callsUsersCode() {
        return source instanceof DatasetStream indices && indices.isUsersOrder();
    }

    @Override
    public List<Operator> loading() {
        return source instanceof DatasetStream indices ? List.of(new LoadOperator(indices.dataset())) : List.of();
    }

    @Override
    public Step<Object, Object> beforeState() {
        return source instanceof DatasetStream ? DatasetStream::toPositions : Step.identity();
    }

    @Override
    public Shuffle shuffleOf(long epoch) {
        return new Shuffle(group.window(), group.seed(), epoch, null, 0);
    }

    @Override
    public List<Operator> grouping() {
        return List.of(group);
    }

    @Override
    public DataLoader.StageInfo describe() {
        return new DataLoader.StageInfo(source instanceof DatasetStream ? "sample" : "decode", source.toString());
    }

    @Override
    public void identify(Fingerprint fingerprint) {} // An open source does.

    /** An endless source keeps its ledger. */
    @Override
    public Settled ledgerAfter(@Nullable Settled previous) {
        return previous == null ? new Settled() : source.length().isUnbounded() ? previous : previous.forNextEpoch();
    }

    @Override
    public RunPosition reshared(List<RunPosition> ofRanks, BatchPosition start) {
        if (alreadySharded) {
            throw new IllegalArgumentException("Each rank has a source of its own, so the world size cannot change");
        }
        return new RunPosition(
                start,
                Merging.of(ofRanks.stream()
                        .map(rank -> requireNonNull(rank.ledger()))
                        .toList()));
    }

    @Override
    public @Nullable Object setting(Class<?> type, String name, boolean onlyOfItsType) {
        if (type == int.class) {
            return name.equals("batchSize") ? (Object) group.batchSize() : null;
        }
        Object given = source instanceof DatasetStream indices ? indices.dataset() : source;
        return onlyOfItsType && type != Object.class && type.isInstance(given) ? given : null;
    }

    @Override
    public Optional<Input> sample(int rows) {
        return Optional.empty();
    }

    @Override
    public Open open(Plan plan, Workers workers) {
        Long seed = group.seed();
        Shuffle shuffle = seed == null || plan.has(Operator.Trait.UNSAVED_MEMORY)
                ? null
                : Shuffle.of(seed, 0).withWindow(group.window());
        return new OpenStream(source.open(new SourceContext(
                topology(),
                workers,
                Math.min(group.batchSize(), LARGEST_CHUNK),
                plan.isTolerant(),
                shuffle,
                plan.has(Operator.Trait.HANDS_ON)
                        ? SourceContext.SplitUse.IN_ORDER
                        : plan.has(Operator.Trait.SAVED_MEMORY)
                                ? SourceContext.SplitUse.WHOLE
                                : SourceContext.SplitUse.ANY,
                group.buckets() == null ? plan.rowUse() : RowUse.WHOLE,
                plan.tuning().memory())));
    }
}
