package dev.millrace.streams.internal.stages;

import static java.util.Objects.requireNonNull;

import akka.NotUsed;
import akka.stream.javadsl.Flow;
import akka.stream.javadsl.Source;
import dev.millrace.rows.Split;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.chunks.Trail;
import dev.millrace.streams.internal.ledger.Cut;
import dev.millrace.streams.internal.ledger.SettledOffsets;
import dev.millrace.streams.internal.ledger.Skipped;
import dev.millrace.streams.internal.ledger.TrackedSplit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Stands before the first step with state, and decides for all of them where they may be saved and where they finish. Finishing gets a
 * chunk of its own.
 */
public final class Cutting<T> {
    private final Map<String, SettledOffsets> atStart;
    private final boolean isReplay;

    /** For each split whose steps have not finished, the offset after the last record that they were given. */
    private final Map<Split, Long> reached = new LinkedHashMap<>();

    private final List<Chunk<T>> out = new ArrayList<>();
    private boolean tolerant;

    private Cutting(Map<String, SettledOffsets> atStart, boolean isReplay) {
        this.atStart = atStart;
        this.isReplay = isReplay;
        atStart.values().stream()
                .flatMap(split -> split.cut().stream())
                .filter(cut -> !cut.isFinished() && !cut.states().isEmpty())
                .forEach(cut -> reached.put(cut.split(), cut.offset()));
    }

    public static <T> Flow<Chunk<T>, Chunk<T>, NotUsed> stage(Map<String, SettledOffsets> atStart, boolean isReplay) {
        // The empty element comes only if upstream completes.
        return Flow.<Chunk<T>>create()
                .map(Optional::of)
                .concatLazy(Source.single(Optional.<Chunk<T>>empty()))
                .statefulMapConcat(() -> new Cutting<T>(atStart, isReplay)::next);
    }

    private List<Chunk<T>> next(Optional<Chunk<T>> element) {
        out.clear();
        element.ifPresentOrElse(this::cut, this::complete);
        return List.copyOf(out);
    }

    private void cut(Chunk<T> chunk) {
        tolerant = chunk.trail().tolerant();
        // A source announces an end after the split's last row, so before the rows that a mix has put beside it.
        chunk.trail().skipped().cuts().forEach(end -> finish(end.split(), end.kind()));
        Trail trail = chunk.trail().withSkipped(chunk.trail().skipped().withCuts(List.of()));
        Set<Split> fed = new LinkedHashSet<>();
        int from = 0;
        for (int row = 0; row < chunk.size(); row++) {
            Split split = chunk.origins().split(row);
            if (chunk.origins().part(row) == 0 && endedInAnEarlierRun(split)) {
                emit(Chunks.slice(chunk, from, row), trail, fed);
                finish(split, Cut.Kind.END_FOR_NOW);
                trail = trail.withSkipped(Skipped.NONE);
                from = row;
            }
            fed.add(split);
            reached.put(split, chunk.origins().offset(row) + 1);
        }
        emit(from == 0 ? chunk : Chunks.slice(chunk, from, chunk.size()), trail, fed);
    }

    /** What the steps emitted there has been trained, at least in part, so they must do the same again. */
    private boolean endedInAnEarlierRun(Split split) {
        SettledOffsets settled = atStart.get(split.name());
        Long offset = settled == null ? null : reached.get(split);
        return settled != null && offset != null && settled.hasEnding(offset);
    }

    private void emit(Chunk<T> rows, Trail trail, Set<Split> fed) {
        List<Cut> cuts = fed.stream()
                .filter(TrackedSplit.class::isInstance)
                .map(split -> Cut.at(split, requireNonNull(reached.get(split)), Cut.Kind.BETWEEN_RECORDS))
                .toList();
        fed.clear();
        out.add(rows.with(trail.withSkipped(trail.skipped().withCuts(cuts))));
    }

    /** Only a source knows whether a split with a position has ended: a mix may stop before that. */
    private void complete() {
        for (Split split : List.copyOf(reached.keySet())) {
            if (!(split instanceof TrackedSplit) || (isReplay && endedInAnEarlierRun(split))) {
                finish(split, split instanceof TrackedSplit ? Cut.Kind.END_FOR_NOW : Cut.Kind.END);
            }
        }
    }

    private void finish(Split split, Cut.Kind kind) {
        Long offset = reached.remove(split);
        if (offset != null) {
            Trail trail = Trail.NONE.skipping(Skipped.NONE.withCuts(List.of(Cut.at(split, offset, kind))));
            out.add(Chunk.<T>empty().with(tolerant ? trail.tolerating() : trail));
        }
    }
}
