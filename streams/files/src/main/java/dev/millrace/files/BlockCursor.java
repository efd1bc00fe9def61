package dev.millrace.files;

import static java.util.Objects.requireNonNull;

import dev.millrace.sampling.Length;
import dev.millrace.streams.Interleaving;
import dev.millrace.streams.Ledger;
import org.jspecify.annotations.Nullable;

/** Goes through the blocks of one file, starting at its first offset that is not settled. */
final class BlockCursor implements Interleaving.Reader<FileBlock> {
    private final DataFile file;
    private final Table table;
    private final Table.Opener opener;
    private final Ledger settled;

    private Table.@Nullable Blocks<?> blocks;
    /** The block that has rows left to hand out. */
    private Table.@Nullable Block held;
    /** The first offset that nothing has accounted for. */
    private long next;

    private boolean ended;

    BlockCursor(DataFile file, Table table, Table.Opener opener, Ledger settled) {
        this.file = file;
        this.table = table;
        this.opener = opener;
        this.settled = settled;
        ended = settled.safeOffset(file.split()) == Long.MAX_VALUE;
    }

    @Override
    public @Nullable FileBlock nextBelow(long limit) {
        if (!ended && blocks == null) {
            long safe = settled.safeOffset(file.split());
            file.checkUnchanged();
            if (table.rows(file).equals(Length.of(safe))) {
                ended = true;
                return new FileBlock(file, 0, safe, null);
            }
            blocks = opener.open(file, safe);
        }
        if (!ended && held == null) {
            held = read();
            ended = held == null;
        }
        Table.Block block = held;
        if (block == null || position() >= limit) {
            return null;
        }
        long from = next;
        long end = block.firstRow() + block.size();
        next = Math.min(end, limit);
        held = next < end ? block : null;
        return new FileBlock(file, from, next, block);
    }

    private Table.@Nullable Block read() {
        try {
            return next < settled.settledFrom(file.split())
                    ? requireNonNull(blocks).next()
                    : null;
        } finally {
            file.checkUnchanged(); // A change would be the real cause of a failure.
        }
    }

    @Override
    public long position() {
        return ended ? Long.MAX_VALUE : Math.max(next, held == null ? 0 : held.firstRow());
    }

    @Override
    public void close() {
        try (Table.Blocks<?> open = blocks) {
            blocks = null;
            ended = true;
        }
    }
}
