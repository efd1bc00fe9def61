package dev.millrace.streams.internal.joined;

import akka.NotUsed;
import akka.stream.javadsl.Flow;
import akka.stream.javadsl.Source;
import dev.millrace.rows.Split;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.chunks.Place;
import dev.millrace.streams.internal.chunks.Trail;
import dev.millrace.streams.internal.ledger.Cut;
import dev.millrace.streams.internal.ledger.PartRead;
import dev.millrace.streams.internal.ledger.PartsLedger;
import dev.millrace.streams.internal.ledger.Sequence;
import dev.millrace.streams.internal.ledger.SourceLedger;
import dev.millrace.streams.internal.ledger.TrackedSplit;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** One epoch's reading of a {@link Sequence}. It counts the rows through the parts, and tells the ledger where each has ended. */
final class Parts<T> {
    private final SourceLedger whole;
    private final PartsLedger ledger;
    private final Sequence atStart;
    private volatile long rowsBefore;
    private volatile boolean areEmpty;

    Parts(SourceLedger whole, boolean repeats) {
        this.whole = whole;
        ledger = new PartsLedger(whole);
        atStart = ledger.sequence(repeats);
        rowsBefore = atStart.rows();
    }

    long firstUnfinished() {
        return atStart.finished();
    }

    /** Whether a whole part has had no row. */
    boolean areEmpty() {
        return areEmpty;
    }

    String prefixOf(long part) {
        return atStart.prefixOf(part);
    }

    SourceLedger viewOf(long part) {
        return whole.within(prefixOf(part), false);
    }

    /** Returns the parts that a replay wants rows of, in order. */
    List<Long> inReplay() {
        return whole.splits().stream()
                .map(split ->
                        Long.valueOf(split.name().substring(0, split.name().indexOf('/'))))
                .distinct()
                .sorted()
                .toList();
    }

    /** Returns the place of the end of the finished parts, in a chunk with no rows. */
    Chunk<T> start() {
        return Chunk.<T>empty().with(Trail.NONE.at(new Place.ByOffset(0, atStart.rows(), 1)));
    }

    /** Parts must be run one after another. {@code finishes} is false for one that may have more rows later, or has no position. */
    Source<Chunk<T>, NotUsed> track(
            long part, Source<Chunk<T>, NotUsed> chunks, Flow<Chunk<T>, Chunk<T>, NotUsed> adapter, boolean finishes) {
        if (whole.isReplay()) {
            return chunks.via(adapter);
        }
        Reading reading = new Reading(part, finishes);
        return chunks.map(reading::note)
                .concatLazy(Source.lazySingle(reading::end))
                .via(adapter);
    }

    private final class Reading {
        private final long part;
        private final boolean finishes;
        private final PartRead read = new PartRead();
        private final Set<Split> untracked = new LinkedHashSet<>();
        private long rows;
        private boolean placed;

        Reading(long part, boolean finishes) {
            this.part = part;
            this.finishes = finishes;
        }

        Chunk<T> note(Chunk<T> chunk) {
            if (finishes) {
                read.add(chunk.origins(), chunk.trail().skipped());
            }
            if (!chunk.isEmpty() && !(chunk.origins().split(0) instanceof TrackedSplit)) {
                untracked.add(chunk.origins().split(0));
            }
            Place place = chunk.trail().place();
            placed = place != null;
            rows = place == null ? rows + chunk.size() : place.end();
            return place == null ? chunk : chunk.with(chunk.trail().at(new Place.After(rowsBefore, place)));
        }

        /** Only a source with a position says where its splits end. */
        Chunk<T> end() {
            // A resumed part with no places may have had all its rows before.
            areEmpty = rows == 0 && (placed || part > atStart.finished());
            long all = rowsBefore + rows;
            rowsBefore = all;
            if (finishes) {
                ledger.finishOnceSettled(read, new Sequence(atStart.repeats(), part + 1, all));
            }
            Chunk<T> last = Chunks.ending(List.copyOf(untracked), Cut.Kind.END);
            return placed ? last.with(last.trail().at(new Place.ByOffset(0, all, 1))) : last;
        }
    }
}
