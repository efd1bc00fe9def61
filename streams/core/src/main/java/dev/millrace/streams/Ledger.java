package dev.millrace.streams;

import dev.millrace.Internal;
import dev.millrace.streams.internal.ledger.Settled;
import dev.millrace.streams.internal.ledger.SourceLedger;

/**
 * Which origins of a stream are settled: trained, or dropped on the way. A source leaves out what it has, and commits from it.
 * Thread-safe; chunks may be settled in any order, and more than once.
 */
public final class Ledger {
    private final SourceLedger view;

    public Ledger() {
        this(SourceLedger.of(new Settled()));
    }

    /**
     * Wraps a part of a loader's ledger.
     *
     * @hidden
     */
    @Internal
    public Ledger(SourceLedger view) {
        this.view = view;
    }

    /**
     * Returns what sources and stages keep their positions in.
     *
     * @hidden
     */
    @Internal
    public SourceLedger view() {
        return view;
    }

    /** Settles a chunk's rows and the origins that it skipped. Call it once training has finished with the chunk. */
    public void settle(Chunk<?> chunk) {
        view.settled().add(chunk.origins(), chunk.trail().skipped());
    }
}
