package dev.millrace.streams.internal.steps;

import akka.NotUsed;
import akka.stream.javadsl.Flow;
import akka.stream.javadsl.Source;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Split;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.chunks.Trail;
import dev.millrace.streams.internal.ledger.Cut;
import dev.millrace.streams.internal.ledger.SettledOffsets;
import dev.millrace.streams.internal.ledger.Skipped;
import dev.millrace.streams.internal.ledger.SourceLedger;
import dev.millrace.streams.internal.ledger.TrackedSplit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Stands before the first step with state, and decides for all of them where they may be saved and where they finish. Finishing gets a chunk of
 * its own.
 */
final class Cutting<T> {
    private final SourceLedger ledger;
    private final Map<String, SettledOffsets> atStart;

    /** The splits whose steps have not finished. */
    /** Each pass over a source that repeats is a lineage, and only the latest go on. */
    private static final int MOST_LINEAGES = 65_536;

    private final Map<Split, Progress> open = new LinkedHashMap<>();

    /** For each lineage, the latest split that has ended. */
    private final Map<String, String> lastEnded = new LinkedHashMap<>(16, 0.75f, true) {
        @Override
        protected boolean removeEldestEntry(Map.Entry<String, String> eldest) {
            return size() > MOST_LINEAGES;
        }
    };

    private final List<Chunk<T>> out = new ArrayList<>();
    private boolean tolerant;

    private final class Progress {
        Split split;

        /** The offset after the last record that the steps were given, or -1. */
        long reached = -1;

        Cut.@Nullable Link link;
        boolean needsCut;

        /** Null unless an earlier run let the steps finish somewhere. */
        private final @Nullable SettledOffsets endings;

        Progress(Split split) {
            this.split = split;
            SettledOffsets settled = atStart.get(split.name());
            endings = settled != null && settled.hasEndings() ? settled : null;
            ledger.settled().noteStepsBegun(split);
            TrackedSplit.Role role = TrackedSplit.roleOf(split);
            link = role.chained() ? new Cut.Link(role.lineage(), lastEnded.get(role.lineage())) : null;
        }

        /** What the steps emitted there has been trained, at least in part, so they must do the same again. */
        boolean endedInAnEarlierRun() {
            return endings != null && reached >= 0 && endings.hasEnding(reached);
        }
    }

    private Cutting(SourceLedger ledger, Map<String, SettledOffsets> atStart) {
        this.ledger = ledger;
        this.atStart = atStart;
        atStart.values().stream()
                .flatMap(split -> split.cut().stream())
                .filter(cut -> !cut.isFinished() && !cut.states().isEmpty())
                .forEach(cut -> {
                    Progress progress = open.computeIfAbsent(cut.split(), Progress::new);
                    progress.reached = cut.offset();
                    progress.link = cut.link();
                });
    }

    static <T> Flow<Chunk<T>, Chunk<T>, NotUsed> stage(SourceLedger ledger, Map<String, SettledOffsets> atStart) {
        // The empty element comes only if upstream completes.
        return Flow.<Chunk<T>>create()
                .map(Optional::of)
                .concatLazy(Source.single(Optional.<Chunk<T>>empty()))
                .statefulMapConcat(() -> new Cutting<T>(ledger, atStart)::next);
    }

    private List<Chunk<T>> next(Optional<Chunk<T>> element) {
        out.clear();
        element.ifPresentOrElse(this::cut, this::complete);
        return List.copyOf(out);
    }

    @SuppressWarnings("ReferenceEquality") // A split that was rewound equals the one before.
    private void cut(Chunk<T> chunk) {
        tolerant = chunk.trail().tolerant();
        // A source announces an end after the split's last row, so before the rows that a mix has put beside it.
        chunk.trail().skipped().cuts().forEach(end -> finish(end.split(), end.kind()));
        Trail trail = chunk.trail().withSkipped(chunk.trail().skipped().withCuts(List.of()));
        Origins origins = chunk.origins();
        List<Progress> fed = new ArrayList<>();
        Progress progress = null;
        int from = 0;
        for (int row = 0; row < origins.size(); row++) {
            Split split = origins.split(row);
            progress = progress != null && progress.split == split ? progress : progressOf(split);
            if (origins.part(row) == 0 && progress.endedInAnEarlierRun()) {
                emit(Chunks.slice(chunk, from, row), trail, fed);
                finish(split, Cut.Kind.END_FOR_NOW);
                progress = progressOf(split);
                trail = trail.withSkipped(Skipped.NONE);
                from = row;
            }
            if (!progress.needsCut) {
                progress.needsCut = true;
                fed.add(progress);
            }
            progress.reached = origins.offset(row) + 1;
        }
        emit(from == 0 ? chunk : Chunks.slice(chunk, from, chunk.size()), trail, fed);
    }

    private Progress progressOf(Split split) {
        Progress progress = open.get(split);
        if (progress == null) {
            progress = new Progress(split);
            open.put(split, progress);
        }
        progress.split = split;
        return progress;
    }

    private void emit(Chunk<T> rows, Trail trail, List<Progress> fed) {
        List<Cut> cuts = fed.stream()
                .filter(progress -> progress.split instanceof TrackedSplit)
                .map(progress -> Cut.at(progress.split, progress.reached, Cut.Kind.BETWEEN_RECORDS, progress.link))
                .toList();
        fed.forEach(progress -> progress.needsCut = false);
        fed.clear();
        out.add(rows.with(trail.withSkipped(trail.skipped().withCuts(cuts))));
    }

    /** Only a source knows whether a split with a position has ended: a mix may stop before that. */
    private void complete() {
        for (Progress progress : List.copyOf(open.values())) {
            boolean tracked = progress.split instanceof TrackedSplit;
            if (!tracked || (ledger.isReplay() && progress.endedInAnEarlierRun())) {
                finish(progress.split, tracked && progress.link == null ? Cut.Kind.END_FOR_NOW : Cut.Kind.END);
            }
        }
    }

    /** An end that an earlier run has reached is passed on as it was saved, if it has something to inherit. */
    private void finish(Split split, Cut.Kind kind) {
        Progress progress = open.remove(split);
        Cut end = progress != null
                ? Cut.at(split, progress.reached, kind, progress.link)
                : Optional.ofNullable(atStart.get(split.name()))
                        .flatMap(SettledOffsets::cut)
                        .filter(saved -> saved.kind() == Cut.Kind.END)
                        .orElse(null);
        if (end != null && end.link() != null) {
            lastEnded.put(end.link().lineage(), split.name());
        }
        if (end != null && (progress != null || end.isLegacy())) {
            Trail trail = Trail.NONE.skipping(Skipped.NONE.withCuts(List.of(end)));
            out.add(Chunk.<T>empty().with(tolerant ? trail.tolerating() : trail));
        }
    }
}
