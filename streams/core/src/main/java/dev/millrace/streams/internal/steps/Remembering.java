package dev.millrace.streams.internal.stages;

import static java.util.Objects.requireNonNull;

import akka.NotUsed;
import akka.stream.javadsl.Flow;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Origin;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Split;
import dev.millrace.spi.Emitter;
import dev.millrace.spi.StatefulStep;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Workers;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.chunks.Judge;
import dev.millrace.streams.internal.chunks.RowSteps;
import dev.millrace.streams.internal.ledger.Cut;
import dev.millrace.streams.internal.ledger.SettledOffsets;
import dev.millrace.streams.internal.ledger.Skipped;
import dev.millrace.streams.internal.ledger.TrackedSplit;
import dev.millrace.streams.internal.workers.OrderedTasks.Weighed;
import dev.millrace.streams.internal.workers.Pool;
import dev.millrace.streams.internal.workers.StageTimes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Runs one step with state: an instance for each split, several splits at once. It follows a {@link Cutting}. */
public final class Remembering<T, R> {
    private static final String NAME = "mapWithState";
    private static final int MAX_STATE_BYTES = 256 << 20;

    /** A large state is saved less often, so that saving never costs a record more than this. */
    private static final int SAVED_BYTES_A_RECORD = 64;

    private final Workers workers;
    private final StageTimes.Clock clock;
    private final Supplier<? extends StatefulStep<? super T, R>> steps;
    private final int number;
    private final Map<String, SettledOffsets> atStart;
    private final Map<Split, Instance> instances = new HashMap<>();
    private final AtomicBoolean supplierChecked = new AtomicBoolean();

    private Remembering(
            Workers workers,
            Supplier<? extends StatefulStep<? super T, R>> steps,
            int number,
            Map<String, SettledOffsets> atStart) {
        this.workers = workers;
        this.steps = steps;
        this.number = number;
        this.atStart = atStart;
        clock = Pool.timesOf(workers).of(NAME);
    }

    public static <T, R> Flow<Chunk<T>, Chunk<R>, NotUsed> stage(
            Workers workers,
            Supplier<? extends StatefulStep<? super T, R>> steps,
            int number,
            Map<String, SettledOffsets> atStart) {
        return Flow.fromGraph(new OrderedParallel<Chunk<T>, Chunk<R>>(
                        () -> new Remembering<T, R>(workers, steps, number, atStart)::start,
                        OrderedParallel.Room.of(workers)))
                .named(NAME);
    }

    private CompletableFuture<Weighed<Chunk<R>>> start(Chunk<T> input) {
        List<Cut> cuts = input.trail().skipped().cuts();
        Cut ending = cuts.stream().filter(Cut::isFinished).findFirst().orElse(null);
        Work work = new Work(ending == null ? input : withPlaceToFinish(input, ending), ending != null);
        Map<Split, IntStream.Builder> rowsOf = new LinkedHashMap<>();
        cuts.forEach(cut -> rowsOf.put(cut.split(), IntStream.builder()));
        for (int row = 0; row < work.chunk.size(); row++) {
            rowsOf.computeIfAbsent(work.chunk.origins().split(row), unused -> IntStream.builder())
                    .add(row);
        }
        List<CompletableFuture<?>> tasks = new ArrayList<>();
        rowsOf.forEach((split, rows) -> {
            Instance instance = instances.computeIfAbsent(split, Instance::new);
            instance.latest = instance.latest.thenApplyAsync(
                    going -> going
                            && clock.time(() -> instance.work(work, rows.build().toArray())),
                    workers);
            tasks.add(instance.latest);
        });
        if (ending != null && ending.kind() == Cut.Kind.END) {
            instances.remove(ending.split());
        }
        return CompletableFuture.allOf(tasks.toArray(CompletableFuture<?>[]::new))
                .thenApply(unused -> {
                    Chunk<R> result = work.result();
                    return new Weighed<>(result, Math.max(Chunks.estimate(input), Chunks.estimate(result)));
                });
    }

    /** Adds a last row that stands for finishing. Whether the end gives any rows is then up to this step again. */
    private static <T> Chunk<T> withPlaceToFinish(Chunk<T> chunk, Cut ending) {
        List<@Nullable T> values = new ArrayList<>(chunk.values());
        values.add(null);
        List<Origin> origins = IntStream.range(0, values.size())
                .mapToObj(part -> new Origin(ending.split(), Origin.END + ending.offset(), part, values.size()))
                .toList();
        Skipped skipped = chunk.trail().skipped();
        return Chunk.<T>of(Chunks.typed(values), Origins.copyOf(origins))
                .with(chunk.trail().withSkipped(new Skipped(List.of(), skipped.gaps(), skipped.bad(), skipped.cuts())));
    }

    /** What a row gave. */
    private record Outcome<R>(List<R> rows, @Nullable Throwable failure) {}

    /** One chunk, whose splits are worked on by several threads. */
    private final class Work {
        final Chunk<T> chunk;
        final boolean finishes;
        final AtomicReferenceArray<Outcome<R>> outcomes;
        final Map<Split, Cut> saved = new ConcurrentHashMap<>();

        Work(Chunk<T> chunk, boolean finishes) {
            this.chunk = chunk;
            this.finishes = finishes;
            outcomes = new AtomicReferenceArray<>(chunk.size());
        }

        Chunk<R> result() {
            List<Cut> cuts = chunk.trail().skipped().cuts().stream()
                    .map(cut -> saved.get(cut.split()))
                    .filter(Objects::nonNull)
                    .toList();
            return RowSteps.expand(
                    chunk.with(chunk.trail().withSkipped(chunk.trail().skipped().withCuts(cuts))),
                    NAME,
                    (row, value, out) -> {
                        Outcome<R> outcome = requireNonNull(outcomes.get(row), "an earlier row of the split failed");
                        if (outcome.failure instanceof Error error) {
                            throw error;
                        }
                        if (outcome.failure instanceof Exception exception) {
                            throw exception;
                        }
                        out.addAll(outcome.rows);
                    });
        }
    }

    /** The step of one split. Its tasks run one after another. */
    private final class Instance implements Emitter<R> {
        private final Split split;

        /** Whether the split goes on after its latest task. */
        CompletableFuture<Boolean> latest = CompletableFuture.completedFuture(true);

        private @Nullable StatefulStep<? super T, R> step;
        private byte[] whenNew = {};

        /** What was emitted before a row failed has left the step's memory, so it goes out with the next row. */
        private List<R> emitted = new ArrayList<>();

        private long recordsUntilSave;

        Instance(Split split) {
            this.split = split;
        }

        @Override
        public void emit(R row) {
            if (emitted.size() == RowSteps.MAX_PARTS) {
                throw new DataException("one row may give at most " + RowSteps.MAX_PARTS + " rows");
            }
            emitted.add(row);
        }

        boolean work(Work work, int[] rows) {
            StatefulStep<? super T, R> own = step != null ? step : begin();
            step = own;
            for (int row : rows) {
                int before = emitted.size();
                boolean isEnd = work.finishes && row == work.chunk.size() - 1;
                if (isEnd) {
                    // Skipping a failure here would lose what the step holds of good records.
                    var unused = call("finishing", () -> {
                        own.finish(this);
                        return own;
                    });
                }
                try {
                    if (!isEnd) {
                        own.accept(work.chunk.values().get(row), this);
                    }
                    work.outcomes.set(row, new Outcome<>(emitted.isEmpty() ? List.of() : emitted, null));
                    emitted = emitted.isEmpty() ? emitted : new ArrayList<>();
                } catch (Throwable e) {
                    work.outcomes.set(row, new Outcome<>(List.of(), e));
                    if (emitted.size() == RowSteps.MAX_PARTS) {
                        emitted.subList(before, emitted.size()).clear();
                    }
                    if (!work.chunk.trail().tolerant() || !Judge.isRecordsFault(e)) {
                        return false;
                    }
                }
            }
            recordsUntilSave -= rows.length;
            for (Cut cut : work.chunk.trail().skipped().cuts()) {
                if (cut.split().equals(split) && (cut.isFinished() || (recordsUntilSave <= 0 && emitted.isEmpty()))) {
                    work.saved.put(split, withState(own, cut));
                }
            }
            return true;
        }

        private Cut withState(StatefulStep<? super T, R> own, Cut cut) {
            if (cut.kind() == Cut.Kind.END) {
                return cut;
            }
            byte[] state = call("saving", own::save);
            if (state.length > MAX_STATE_BYTES) {
                throw new DataException("The step with state saved %d bytes for %s, and the limit is %d"
                        .formatted(state.length, split, MAX_STATE_BYTES));
            }
            recordsUntilSave = state.length / SAVED_BYTES_A_RECORD;
            return cut.with(state.clone(), Arrays.equals(state, whenNew));
        }

        @SuppressWarnings("ReferenceEquality") // Equal steps may be separate ones.
        private StatefulStep<? super T, R> begin() {
            StatefulStep<? super T, R> own = call("making", steps::get);
            if (!supplierChecked.getAndSet(true) && own == call("making", steps::get)) {
                throw new DataException(
                        "The supplier of mapWithState gave the same step twice, and each split needs its own; have it make a new one each time");
            }
            if (split instanceof TrackedSplit) {
                whenNew = call("saving", own::save).clone();
                Optional.ofNullable(atStart.get(split.name()))
                        .flatMap(SettledOffsets::cut)
                        .filter(cut -> number < cut.states().size())
                        .ifPresent(cut -> call("restoring", () -> {
                            own.restore(cut.states().get(number).clone());
                            return own;
                        }));
            }
            return own;
        }

        /** With no origin, since no record is to blame. */
        private <V> V call(String doing, Callable<V> action) {
            try {
                return requireNonNull(action.call(), "it returned null");
            } catch (Exception e) {
                throw new DataException("%s failed %s its step for %s: %s".formatted(NAME, doing, split, e), e);
            }
        }
    }
}
