package dev.millrace.files;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Row;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.ChunkBuilder;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * A block, or a part of one, in its place.
 *
 * @param from the first offset that no earlier block has accounted for
 * @param block null for the end of a file that was passed over, which is at {@code to}
 */
record FileBlock(DataFile file, long from, long to, Table.@Nullable Block block) {
    /** Makes a chunk of the wanted offsets, and settles the others. */
    Chunk<Row> decode(LongPredicate isWanted, boolean tolerant) {
        long first = block == null ? to : block.firstRow();
        int start = (int) Math.max(0, from - first);
        int[] wanted = new int[(int) (to - first) - start];
        int count = 0;
        for (int row = start; row < to - first; row++) {
            if (isWanted.test(first + row)) {
                wanted[count++] = row;
            }
        }
        wanted = Arrays.copyOf(wanted, count);
        Map<Integer, DataException> bad = new HashMap<>();
        List<Row> rows = wanted.length == 0 ? List.of() : requireNonNull(block).decode(wanted, bad);
        if (count > 0 && count == to - from && bad.isEmpty()) {
            return Chunk.of(rows, Origins.range(file.split(), from, count));
        }
        ChunkBuilder chunk = new ChunkBuilder(wanted.length, tolerant);
        chunk.start(file.split(), from);
        int good = 0;
        for (int row : wanted) {
            DataException failure = bad.isEmpty() ? null : bad.get(row);
            if (failure == null) {
                chunk.row(first + row);
                good++;
            } else if (!chunk.bad(first + row, failure, requireNonNull(block).text(row))) {
                return chunk.build(rows.subList(0, good));
            }
        }

        chunk.skipTo(to);
        return chunk.build(rows);
    }
}
