package dev.millrace.gpu.internal.tables;

import com.sun.jna.Memory;
import dev.millrace.gpu.internal.djl.HugePages;
import dev.millrace.gpu.internal.djl.Saving;
import dev.millrace.sampling.internal.Seeds;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.StreamCorruptedException;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A row of floats for each id, outside the heap, with the step at which it was last used. Rows lie end to end in pages, and a hash index
 * finds them. What it holds depends only on the calls made, and not on whether it was saved and restored between them. Not thread-safe.
 */
final class IdRows implements AutoCloseable {
    static final int ABSENT = -1;

    /** Three quarters of the entries that an index of 1 GiB has. */
    private static final int MOST_ROWS = 100_000_000;

    /** The most that the index takes for a row, just after it has doubled. */
    private static final int INDEX_BYTES = 22;

    private static final int USED_AT = Long.BYTES;
    private static final int VALUES_AT = 2 * Long.BYTES;
    private static final int LARGEST_PAGE = 8 << 20;
    private static final int AGE_BUCKETS = 4096;

    /** Stands in place of the number of rows, if only some follow. */
    private static final int CHANGES = -1;

    private final int width;
    private final int rowBytes;
    private final int pageShift;
    private final int capacity;
    private final List<Region> pages = new ArrayList<>();
    /** Each entry is 0, or the upper half of an id's hash and then its row's number plus one. */
    private Region index = new Region(1024 * Long.BYTES);

    private int size;

    private final ChangedRows changed = new ChangedRows();

    /** Keeps the compiler from dropping the loads of {@link #findAll}. */
    @SuppressWarnings("UnusedVariable")
    private long loaded;

    private static final class Region {
        final Memory memory;
        final ByteBuffer bytes;
        final FloatBuffer floats;

        Region(int length) {
            memory = new Memory(length);
            bytes = HugePages.advise(memory.getByteBuffer(0, length));
            floats = bytes.asFloatBuffer();
        }
    }

    IdRows(int width, long budget) {
        this.width = width;
        rowBytes = VALUES_AT + Float.BYTES * width;
        pageShift = Long.numberOfTrailingZeros(
                Long.highestOneBit(Math.max(1, Math.min(LARGEST_PAGE, budget / 32) / rowBytes)));
        capacity = ((int) Math.min(MOST_ROWS, budget / (rowBytes + INDEX_BYTES))) & (-1 << pageShift);
        index.memory.clear();
    }

    int size() {
        return size;
    }

    long bytes() {
        return (long) pages.size() * (rowBytes << pageShift) + index.bytes.capacity();
    }

    /** Returns each id's row. Rows keep their numbers until one is added or forgotten. */
    int[] findAll(long[] ids) {
        // Two rounds of loads that wait for memory together, where searching would wait for each in turn.
        int[] rows = new int[ids.length];
        for (int i = 0; i < ids.length; i++) {
            rows[i] = (int) entry(home(hash(ids[i]))) - 1;
        }
        long sum = 0;
        for (int i = 0; i < ids.length && size > 0; i++) {
            int row = Math.max(0, rows[i]);
            sum += id(row) + page(row).bytes.get(start(row) + rowBytes - 1);
        }
        loaded = sum;
        for (int i = 0; i < ids.length; i++) {
            rows[i] = find(ids[i]);
        }
        return rows;
    }

    int find(long id) {
        long hash = hash(id);
        for (int place = home(hash); ; place = next(place)) {
            long entry = entry(place);
            if (entry == 0 || ((entry ^ hash) >>> Integer.SIZE == 0 && id((int) entry - 1) == id)) {
                return (int) entry - 1;
            }
        }
    }

    /** Adds a row for an id that has none, for the caller to fill. If the budget is spent, the eighth that was used longest ago goes first. */
    int add(long id, long step) {
        if (size >= capacity) {
            keepNewest(capacity - capacity / 8 - 1);
        }
        makeRoom();
        page(size).bytes.putLong(start(size), id);
        use(size, step);
        return grow();
    }

    /** Counts and indexes the row after the last. */
    private int grow() {
        int row = size++;
        if (size > entries() / 4 * 3) {
            reindex();
        } else {
            enter(row);
        }
        return row;
    }

    long id(int row) {
        return page(row).bytes.getLong(start(row));
    }

    void use(int row, long step) {
        changed.add(row);
        page(row).bytes.putLong(start(row) + USED_AT, step);
    }

    /** Copies a row's first values. */
    void get(int row, float[] to, int at, int count) {
        page(row).floats.get((start(row) + VALUES_AT) / Float.BYTES, to, at, count);
    }

    void set(int row, float[] values) {
        page(row).floats.put((start(row) + VALUES_AT) / Float.BYTES, values);
    }

    /** For rows that were saved under a larger budget. */
    void keepToBudget() {
        if (size > capacity) {
            keepNewest(capacity);
        }
    }

    /** Forgets the rows that were last used before this step. */
    void forgetBefore(long step) {
        forget(step, 0);
    }

    void write(DataOutputStream out, @Nullable Saving saving) throws IOException {
        ChangedRows.Since since = saving == null ? null : changed.take(saving.series(), size);
        if (saving != null && since != null && saving.changesOnly()) {
            writeChanges(out, since);
            return;
        }
        out.writeInt(size);
        byte[] piece = piece();
        for (int row = 0; row < size; ) {
            int count = rowsInPiece(row, size, piece);
            page(row).bytes.get(start(row), piece, 0, count * rowBytes);
            out.write(piece, 0, count * rowBytes);
            row += count;
        }
    }

    /** Takes all the saved rows, whatever the budget. */
    void read(DataInputStream in) throws IOException {
        int saved = in.readInt();
        if (saved == CHANGES) {
            readChanges(in);
            return;
        }
        if (saved < 0 || saved > MOST_ROWS) {
            throw new StreamCorruptedException("a table of ids was expected");
        }
        byte[] piece = piece();
        size = 0;
        try {
            while (size < saved) {
                int count = rowsInPiece(size, saved, piece);
                in.readFully(piece, 0, count * rowBytes);
                makeRoom();
                page(size).bytes.put(start(size), piece, 0, count * rowBytes);
                size += count;
            }
        } finally {
            reindex();
            changed.restored(size);
        }
    }

    private void writeChanges(DataOutputStream out, ChangedRows.Since since) throws IOException {
        out.writeInt(CHANGES);
        out.writeInt(since.size());
        out.writeInt(since.rows().cardinality());
        ByteBuffer piece = ByteBuffer.allocate(piece().length + Integer.BYTES);
        for (int row = since.rows().nextSetBit(0); row >= 0; row = since.rows().nextSetBit(row + 1)) {
            if (piece.remaining() < Integer.BYTES + rowBytes) {
                out.write(piece.array(), 0, piece.position());
                piece.clear();
            }
            page(row).bytes.get(start(row), piece.array(), piece.putInt(row).position(), rowBytes);
            piece.position(piece.position() + rowBytes);
        }
        out.write(piece.array(), 0, piece.position());
    }

    /** New rows come last, and in order. */
    private void readChanges(DataInputStream in) throws IOException {
        if (in.readInt() != size) {
            throw new StreamCorruptedException(
                    "the changes to a table do not go on from its rows; read their base first");
        }
        byte[] bytes = new byte[rowBytes];
        for (int left = in.readInt(); left > 0; left--) {
            int row = in.readInt();
            in.readFully(bytes);
            if (row == size) {
                makeRoom();
            }
            page(row).bytes.put(start(row), bytes);
            if (row == size) {
                grow();
            }
        }
        changed.restored(size);
    }

    @Override
    public void close() {
        pages.forEach(page -> page.memory.close());
        index.memory.close();
    }

    private byte[] piece() {
        return new byte[rowBytes * Math.max(1, (1 << 16) / rowBytes)];
    }

    private int rowsInPiece(int row, int end, byte[] piece) {
        return Math.min(Math.min(end - row, piece.length / rowBytes), (1 << pageShift) - start(row) / rowBytes);
    }

    private void makeRoom() {
        if (size >> pageShift == pages.size()) {
            pages.add(new Region(rowBytes << pageShift));
        }
    }

    /** Narrows down, a histogram at a time, the step that divides the rows that go from those that stay. */
    private void keepNewest(int count) {
        int surplus = size - count;
        LongSummaryStatistics steps =
                IntStream.range(0, size).mapToLong(this::usedAt).summaryStatistics();
        long from = steps.getMin();
        for (long span = steps.getMax() - from + 1; span > 1; ) {
            long bucket = (span + AGE_BUCKETS - 1) / AGE_BUCKETS;
            int[] counts = new int[AGE_BUCKETS];
            for (int row = 0; row < size; row++) {
                long since = usedAt(row) - from;
                if (since >= 0 && since < span) {
                    counts[(int) (since / bucket)]++;
                }
            }
            for (int i = 0; counts[i] < surplus; i++) {
                surplus -= counts[i];
                from += bucket;
            }
            span = bucket;
        }
        forget(from, surplus);
    }

    /** Forgets the rows from before a step, and so many of that step's own. */
    private void forget(long step, int ofThatStep) {
        int kept = 0;
        float[] values = new float[width];
        for (int row = 0, left = ofThatStep; row < size; row++) {
            long used = usedAt(row);
            if (used == step && left > 0) {
                left--;
            } else if (used >= step) {
                get(row, values, 0, width);
                page(kept).bytes.putLong(start(kept), id(row));
                page(kept).bytes.putLong(start(kept) + USED_AT, used);
                set(kept++, values);
            }
        }
        if (kept < size) {
            changed.renumbered();
            size = kept;
            reindex();
        }
    }

    /** The new index is touched only after the old one is freed, so the two never add up. */
    private void reindex() {
        Region old = index;
        index = new Region(Math.max(1024, Integer.highestOneBit(size + size / 3) << 1) * Long.BYTES);
        old.memory.close();
        index.memory.clear();
        while ((long) (pages.size() - 1) << pageShift >= size) {
            pages.remove(pages.size() - 1).memory.close();
        }
        for (int row = 0; row < size; row++) {
            enter(row);
        }
    }

    private void enter(int row) {
        long hash = hash(id(row));
        int place = home(hash);
        while (entry(place) != 0) {
            place = next(place);
        }
        index.bytes.putLong(place * Long.BYTES, (hash >>> Integer.SIZE << Integer.SIZE) | (row + 1));
    }

    static long hash(long id) {
        return Seeds.mix(0, id);
    }

    private int entries() {
        return index.bytes.capacity() / Long.BYTES;
    }

    private int home(long hash) {
        return (int) hash & (entries() - 1);
    }

    private int next(int place) {
        return (place + 1) & (entries() - 1);
    }

    private long entry(int place) {
        return index.bytes.getLong(place * Long.BYTES);
    }

    private long usedAt(int row) {
        return page(row).bytes.getLong(start(row) + USED_AT);
    }

    private Region page(int row) {
        return pages.get(row >> pageShift);
    }

    private int start(int row) {
        return (row & ((1 << pageShift) - 1)) * rowBytes;
    }
}
