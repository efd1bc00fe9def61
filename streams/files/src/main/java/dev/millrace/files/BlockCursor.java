package dev.millrace.files;

import dev.millrace.sampling.Length;
import dev.millrace.streams.Ledger;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Goes through the blocks of all files, starting each at its first offset that is not settled. */
final class BlockCursor implements AutoCloseable {
    private final Iterator<DataFile> files;
    private final Table table;
    private final Table.Opener opener;
    private final Ledger settled;

    private @Nullable DataFile file;
    private Table.@Nullable Blocks<?> blocks;
    private long next;

    BlockCursor(List<DataFile> files, Table table, Table.Opener opener, Ledger settled) {
        this.files = files.iterator();
        this.table = table;
        this.opener = opener;
        this.settled = settled;
    }

    /** Returns null after the last block. */
    @Nullable
    FileBlock next() {
        while (blocks != null || files.hasNext()) {
            if (blocks == null || file == null) {
                file = files.next();
                long safe = settled.safeOffset(file.split());
                if (safe == Long.MAX_VALUE) {
                    continue;
                }
                file.checkUnchanged();
                next = 0;
                if (table.rows(file).equals(Length.of(safe))) {
                    return new FileBlock(file, 0, safe, null);
                }
                blocks = opener.open(file, safe);
            }
            Table.Block block;
            try {
                block = next < settled.settledFrom(file.split()) ? blocks.next() : null;
            } catch (RuntimeException e) {
                file.checkUnchanged(); // A change would be the real cause.
                throw e;
            }
            file.checkUnchanged();
            if (block != null) {
                long from = next;
                next = block.firstRow() + block.size();
                return new FileBlock(file, from, next, block);
            }
            close();
        }
        return null;
    }

    @Override
    public void close() {
        try (Table.Blocks<?> open = blocks) {
            blocks = null;
        }
    }
}
