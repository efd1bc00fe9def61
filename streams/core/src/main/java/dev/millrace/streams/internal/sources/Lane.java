package dev.millrace.streams.internal.sources;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Origin;
import dev.millrace.rows.Split;
import dev.millrace.spi.Block;
import dev.millrace.spi.SplitInfo;
import dev.millrace.spi.SplitReader;
import dev.millrace.spi.SplitSource;
import dev.millrace.streams.SourceException;
import dev.millrace.streams.internal.ledger.OffsetSet;
import dev.millrace.streams.internal.ledger.SourceLedger;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Reads pieces one after another, and counts their offsets end to end. It passes over what needs no reading, and still counts that. One
 * thread at a time reads, and any may close it.
 *
 * <p>Where offsets are keys, it counts the slices that it has given, which start again from 0 in a resumed run.
 */
final class Lane<T> {
    /** To pass over fewer offsets, reading on is cheaper than opening again. */
    private static final long WORTH_A_SEEK = 16_384;

    /** In case a block takes its gaps for records. */
    private static final long MOST_SLICES = 1024;

    private final SplitSource<T> source;
    private final Iterator<Piece> pieces;
    private final SourceLedger ledger;

    /** The splits whose ends get a slice. */
    private final Set<Split> marked;

    /** About how many records a slice has where offsets are keys, and otherwise 0. */
    private final long keysInSlice;

    private long slicesGiven;
    private @Nullable Piece piece;
    private OffsetSet needless = new OffsetSet();

    /** The first offset of the piece that nothing has accounted for. */
    private long next;

    /** What to add to that for its count. */
    private long shift;

    /** Whether nothing more of the split is needed, which only a replay can know. */
    private boolean spent;

    private @Nullable SplitReader<T> reader;
    private long readTo;
    private @Nullable Block<T> held;
    private @Nullable RuntimeException failure;
    private boolean busy;
    private boolean closed;

    Lane(SplitSource<T> source, List<Piece> pieces, SourceLedger ledger, Set<Split> marked, long keysInSlice) {
        this.keysInSlice = keysInSlice;
        this.source = source;
        this.pieces = pieces.iterator();
        this.ledger = ledger;
        this.marked = marked;
        beginPiece();
    }

    boolean hasEnded() {
        return piece == null && failure == null;
    }

    /** Returns a count below which no row is left, or at the end the lane's length. */
    long position() {
        if (keysInSlice > 0) {
            return slicesGiven;
        }
        return (held == null || failure != null ? next : Math.max(next, held.from())) + shift;
    }

    boolean isBelow(long limit) {
        return failure != null || (piece != null && position() < limit);
    }

    /** Reads up to a count, or until it has this many bytes. A failure is thrown by the call after the last slice before it. */
    List<Slice<T>> readBelow(long limit, long maxBytes) {
        if (failure != null) {
            throw failure;
        }
        List<Slice<T>> slices = new ArrayList<>();
        begin();
        try {
            for (long bytes = 0; isBelow(limit) && (slices.isEmpty() || bytes < maxBytes); ) {
                Slice<T> slice = advance(requireNonNull(piece), limit);
                if (slice != null) {
                    slices.add(slice);
                    bytes += slice.bytes();
                }
            }
        } catch (SourceException | DataException e) {
            failure = e;
        } catch (Exception e) {
            failure = cannotRead(requireNonNull(piece).info(), e);
        } finally {
            end();
        }
        return slices;
    }

    static SourceException cannotRead(SplitInfo split, Exception cause) {
        return cause instanceof SourceException known
                ? known
                : new SourceException("Cannot read " + split.name() + ": " + cause, cause);
    }

    private @Nullable Slice<T> advance(Piece current, long limit) throws Exception {
        long end = Math.min(current.to(), needless.fullFrom());
        if (spent || next >= end) {
            return endPiece(current);
        }
        Block<T> block = held;
        if (block == null || block.to() <= next) {
            return read(current, end) ? null : endPiece(current);
        }
        long to = Math.min(Math.min(block.to(), end), endOfSlice(block, limit));
        slicesGiven++;
        Slice<T> slice = new Slice<>(current, next, to, block.slice(Math.max(next, block.from()), to), shift);
        moveTo(to, current);
        held = next < block.to() ? block : null;
        return slice;
    }

    private long endOfSlice(Block<T> block, long limit) {
        if (keysInSlice == 0) {
            return limit == Long.MAX_VALUE ? limit : limit - shift;
        }
        long slices = Math.min(MOST_SLICES, Math.max(0, block.count() - 1) / keysInSlice + 1);
        return Math.max(next, block.from()) + (block.to() - block.from() - 1) / slices + 1;
    }

    /** Returns false at the end of the split. */
    private boolean read(Piece current, long end) throws Exception {
        if (reader != null && current.seekPointBefore(next) > readTo + WORTH_A_SEEK) {
            closeReader();
        }
        if (reader == null) {
            reader = requireNonNull(source.open(current.info(), next, end), "the source opened null");
            readTo = 0;
        }
        Block<T> block = reader.next();
        held = block;
        if (block != null && (block.from() < readTo || block.to() < block.from() || block.to() > Origin.END)) {
            throw new SourceException("A block of %s has the offsets from %d up to %d, after one that ended at %d"
                    .formatted(current.split(), block.from(), block.to(), readTo));
        }
        readTo = block == null ? readTo : block.to();
        if (current.isCounted() && (block == null || block.from() > next)) {
            throw new SourceException("%s%d is missing, though the split has %d rows"
                    .formatted(
                            current.split().place(), next, current.info().rows().count()));
        }
        return block != null;
    }

    private @Nullable Slice<T> endPiece(Piece ended) throws Exception {
        closeReader();
        Slice<T> mark = new Slice<>(ended, next, next, null, shift);
        shift += next;
        beginPiece();
        boolean isLast = !ended.isCounted() || ended.to() == ended.info().rows().count();
        return isLast && marked.contains(ended.split()) ? mark : null;
    }

    private void beginPiece() {
        piece = pieces.hasNext() ? pieces.next() : null;
        next = 0;
        if (piece != null) {
            needless = ledger.needless(piece.split());
            shift -= piece.from();
            moveTo(piece.from(), piece);
        }
    }

    private void moveTo(long offset, Piece current) {
        long missing = needless.nextMissing(offset);
        spent = missing == Long.MAX_VALUE;
        next = Math.min(spent ? offset : missing, current.to());
    }

    private void closeReader() throws Exception {
        held = null;
        try (SplitReader<T> open = reader) {
            reader = null;
        }
    }

    private synchronized void begin() {
        if (closed) {
            throw new IllegalStateException("This epoch was ended by a later one");
        }
        busy = true;
    }

    private synchronized void end() {
        busy = false;
        if (closed) {
            close();
        }
    }

    /** If the lane is being read, that thread closes the reader, so that closing never waits. */
    synchronized void close() {
        closed = true;
        try {
            if (!busy) {
                closeReader();
            }
        } catch (Exception e) {
            LoggerFactory.getLogger(SplitSource.class).warn("Cannot close a reader of {}", source, e);
        }
    }
}
