package dev.millrace.rows.internal.storage;

import dev.millrace.internal.Bytes;
import dev.millrace.rows.ColumnType;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Builds a column of strings as UTF-8. */
public final class TextAppender extends Appender {
    private static final int USUAL_LENGTH = 12;

    /** Longer strings of a dictionary are shared as Java strings, since a copy for each row could fill the heap. */
    private static final int LONGEST_REPEATED = 64;

    private byte[] utf8;
    private int[] offsets;
    private int length;
    private int longest;

    /** Takes over at the first Java string, since one with half a surrogate pair has no UTF-8. */
    private @Nullable Appender strings;

    public TextAppender(int capacity) {
        this(capacity, USUAL_LENGTH * Math.min(capacity, 1 << 16));
    }

    /** Starts with room for so many rows, and so many bytes in all. */
    public TextAppender(int capacity, int bytes) {
        utf8 = new byte[bytes + 16];
        offsets = new int[capacity + 1];
    }

    /** Makes room for so many rows in all, if they are like those so far. */
    public void expect(int rows) {
        if (size > 0 && rows > size) {
            makeRoom(rows - size, (int) Math.min(1 << 20, (length + length / 8L) * (rows - size) / size));
        }
    }

    /** The bytes must be valid UTF-8. */
    public void add(byte[] text, int from, int to) {
        makeRoom(1, to - from);
        Bytes.copy(text, from, utf8, length, to - from);
        length += to - from;
        longest = Math.max(longest, to - from);
        offsets[++size] = length;
    }

    @Override
    public void add(Storage source, int from, int to) {
        if (strings == null && source instanceof TextStorage text) {
            int start = text.offsets()[from];
            int end = text.offsets()[to];
            makeRoom(to - from, end - start);
            noteMissing(source, from, to);
            Bytes.copy(text.utf8(), start, utf8, length, end - start);
            for (int row = from; row < to; row++) {
                offsets[++size] = length + text.offsets()[row + 1] - start;
            }
            length += end - start;
            longest = Math.max(longest, Math.min(text.longest(), end - start));
        } else if (strings == null
                && source instanceof CodedStorage coded
                && coded.dictionary().texts.longest() <= LONGEST_REPEATED) {
            for (int row = from; row < to; row++) {
                if (coded.isMissing(row)) {
                    addMissing(1);
                } else {
                    add(coded.dictionary().texts, coded.codes()[row], coded.codes()[row] + 1);
                }
            }
        } else {
            strings().add(source, from, to);
        }
    }

    private Appender strings() {
        if (strings == null) {
            Appender all = new OfObjects(ColumnType.STRING, offsets.length);
            all.add(texts(), 0, size);
            strings = all;
        }
        return strings;
    }

    @Override
    public void addMissing(int count) {
        if (strings != null) {
            strings.addMissing(count);
            return;
        }
        makeRoom(count, 0);
        missing.set(size, size + count);
        Arrays.fill(offsets, size + 1, size + 1 + count, length);
        size += count;
    }

    private void makeRoom(int rows, int bytes) {
        if (rows >= offsets.length - size) {
            offsets = Arrays.copyOf(offsets, Elements.grown(offsets.length, 1L + size + rows));
        }
        if (bytes > utf8.length - length) {
            utf8 = Arrays.copyOf(utf8, Elements.grown(utf8.length, (long) length + bytes));
        }
    }

    @Override
    public Storage finish() {
        return strings != null ? strings.finish() : texts();
    }

    /** Like {@link #finish}, where nothing but bytes was added. */
    public TextStorage texts() {
        return new TextStorage(
                utf8.length / 2 > length ? Arrays.copyOf(utf8, length) : utf8,
                (int[]) Elements.resized(offsets, size + 1),
                missing,
                longest);
    }
}
