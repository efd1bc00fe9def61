package dev.millrace.streams.internal.steps;

import static java.util.Objects.requireNonNull;

import akka.NotUsed;
import akka.stream.javadsl.Flow;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Split;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Workers;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.ledger.Cut;
import dev.millrace.streams.internal.ledger.Sequence;
import dev.millrace.streams.internal.ledger.SettledOffsets;
import dev.millrace.streams.internal.ledger.Skipped;
import dev.millrace.streams.internal.ledger.StepState;
import dev.millrace.streams.internal.ledger.TrackedSplit;
import dev.millrace.streams.internal.stages.OrderedParallel;
import dev.millrace.streams.internal.workers.OrderedTasks.Weighed;
import dev.millrace.streams.internal.workers.Pool;
import dev.millrace.streams.internal.workers.StageTimes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Runs one step with state: an instance for each split, several splits at once. It follows a {@link Cutting}. */
final class Remembering<T, R> {
    /** The most that the outputs of one task should take. */
    private static final long OUTPUT_BYTES = 8 << 20;

    private final Workers workers;
    private final StageTimes.Clock clock;
    private final StepKind<T, R> kind;
    private final int number;
    private final Map<String, SettledOffsets> atStart;
    private final Map<Split, Instance> instances = new HashMap<>();

    /** The latest instance to have ended in each lineage. One pass over a source that repeats replaces that of the pass before. */
    private final Map<String, Instance> legacies = new HashMap<>();

    private Remembering(Workers workers, StepKind<T, R> kind, int number, Map<String, SettledOffsets> atStart) {
        this.workers = workers;
        this.kind = kind;
        this.number = number;
        this.atStart = atStart;
        clock = Pool.timesOf(workers).of(kind.name());
    }

    static <T, R> Flow<Chunk<T>, Chunk<R>, NotUsed> stage(
            Workers workers, StepKind<T, R> kind, int number, Map<String, SettledOffsets> atStart) {
        return Flow.<Chunk<T>>create()
                .mapConcat(chunk -> kind.growth() == 1 ? List.of(chunk) : pieces(chunk, kind.growth()))
                .via(new OrderedParallel<Chunk<T>, Chunk<R>>(
                        () -> new Remembering<T, R>(workers, kind, number, atStart)::start,
                        OrderedParallel.Room.of(workers)))
                .named(kind.name());
    }

    /** The parts of one record stay together, and the cuts come after the last piece. */
    private static <T> List<Chunk<T>> pieces(Chunk<T> chunk, int growth) {
        long rows = Math.max(1, OUTPUT_BYTES / growth * chunk.size() / Math.max(1, Chunks.estimate(chunk)));
        List<Chunk<T>> pieces = new ArrayList<>();
        for (int from = 0, to; from < chunk.size(); from = to) {
            to = (int) Math.min(chunk.size(), from + rows);
            while (to < chunk.size() && chunk.origins().part(to) > 0) {
                to++;
            }
            Chunk<T> piece = Chunks.slice(chunk, from, to);
            pieces.add(piece.with(
                    to == chunk.size() ? chunk.trail() : chunk.trail().withSkipped(Skipped.NONE)));
        }
        return pieces.size() < 2 ? List.of(chunk) : pieces;
    }

    private CompletableFuture<Weighed<Chunk<R>>> start(Chunk<T> input) {
        ChunkWork<T, R> work = new ChunkWork<>(input);
        Cut ending = work.ending;
        if (ending != null && number < ending.states().size()) {
            leave(new Instance(ending.split(), null), ending); // It ended in an earlier run.
            return CompletableFuture.completedFuture(new Weighed<>(input.withValues(List.of()), 0));
        }
        List<CompletableFuture<?>> tasks = new ArrayList<>();
        for (ChunkWork<T, R>.Part part : work.parts.values()) {
            Instance instance = instances.computeIfAbsent(part.split, split -> new Instance(split, legacyFor(split)));
            instance.latest = instance.latest.thenApplyAsync(
                    going -> going && clock.time(() -> instance.work(part, input)), workers);
            tasks.add(instance.latest);
        }
        if (ending != null && ending.kind() == Cut.Kind.END) {
            leave(requireNonNull(instances.remove(ending.split())), ending);
        }
        return CompletableFuture.allOf(tasks.toArray(CompletableFuture<?>[]::new))
                .thenApply(unused -> {
                    Chunk<R> result = work.result(kind);
                    return new Weighed<>(result, Math.max(Chunks.estimate(input), Chunks.estimate(result)));
                });
    }

    private void leave(Instance ended, Cut end) {
        if (kind.handsOn() && end.link() != null) {
            ended.lineage = end.link().lineage();
            legacies.put(Sequence.inAnyPass(ended.lineage), ended);
        }
    }

    private @Nullable Instance legacyFor(Split heir) {
        String lineage = TrackedSplit.roleOf(heir).lineage();
        Instance ended = legacies.get(Sequence.inAnyPass(lineage));
        return ended != null && ended.lineage.equals(lineage) ? ended : null;
    }

    /** With no origin, since no record is to blame. */
    static <V> V call(String step, String doing, Split split, Callable<V> action) {
        try {
            return requireNonNull(action.call(), "it returned null");
        } catch (Exception e) {
            throw new DataException("%s failed %s its step for %s: %s".formatted(step, doing, split, e), e);
        }
    }

    /** The step of one split. Its tasks run one after another, and after those of the split that it inherits from. */
    private final class Instance {
        private final Split split;
        private @Nullable Instance ancestor;
        String lineage = "";

        /** Whether the split goes on after its latest task. */
        CompletableFuture<Boolean> latest;

        private @Nullable SplitStep<T, R> step;
        private long recordsUntilSave;

        Instance(Split split, @Nullable Instance ancestor) {
            this.split = split;
            this.ancestor = ancestor;
            latest = ancestor != null ? ancestor.latest : CompletableFuture.completedFuture(true);
        }

        boolean work(ChunkWork<T, R>.Part part, Chunk<T> input) {
            SplitStep<T, R> own = step();
            part.feed(own, input);
            Cut cut = part.cut;
            part.cut = null;
            if (part.hasFailed) {
                return false;
            }
            if (cut != null && cut.isFinished()) {
                // Skipping a failure here would lose what the step holds of good records.
                part.finishWith(call(kind.name(), "finishing", split, own::finish));
            }
            recordsUntilSave -= part.size();
            if (cut != null && (cut.isFinished() || (recordsUntilSave <= 0 && own.canSave()))) {
                part.cut = withState(own, cut);
            }
            return true;
        }

        private Cut withState(SplitStep<T, R> own, Cut cut) {
            if (cut.kind() == Cut.Kind.END && (cut.link() == null || !kind.handsOn())) {
                return cut.link() == null ? cut : cut.with(StepState.NOTHING, true);
            }
            SplitStep.Snapshot saved = call(kind.name(), "saving", split, own::save);
            recordsUntilSave = saved.pause();
            return cut.with(saved.state(), saved.fresh());
        }

        /** Synchronized, since several heirs may ask for a step that has yet to be restored. */
        synchronized SplitStep<T, R> step() {
            SplitStep<T, R> own = step != null ? step : begin();
            step = own;
            ancestor = null;
            return own;
        }

        private SplitStep<T, R> begin() {
            StepState saved = Optional.ofNullable(split instanceof TrackedSplit ? atStart.get(split.name()) : null)
                    .flatMap(SettledOffsets::cut)
                    .filter(cut -> number < cut.states().size())
                    .map(cut -> cut.states().get(number))
                    .orElse(null);
            boolean chained = TrackedSplit.roleOf(split).chained();
            if (chained && saved == null && ancestor != null) {
                return ancestor.step();
            }
            SplitStep<T, R> own = kind.steps().apply(split);
            if (saved != null) {
                var unused = call(kind.name(), "restoring", split, () -> {
                    own.restore(saved.bytes());
                    return own;
                });
            }
            if (!chained && ancestor != null) {
                own.inherit(ancestor.step(), saved != null);
            }
            return own;
        }
    }
}
