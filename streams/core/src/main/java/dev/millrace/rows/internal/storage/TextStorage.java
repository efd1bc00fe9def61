package dev.millrace.rows.internal.storage;

import dev.millrace.internal.Bytes;
import dev.millrace.rows.ColumnType;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Strings as valid UTF-8, end to end: row {@code r} runs from {@code offsets[r]} to {@code offsets[r + 1]}. A missing row is empty.
 *
 * @param longest at least the bytes of any row
 */
public record TextStorage(byte[] utf8, int[] offsets, BitSet missing, int longest) implements Storage {
    /** A string weighs its UTF-8 and at least this, in every storage: weights decide where a shuffle window ends. */
    static final int LEAST_BYTES = 48;

    static long bytesOf(@Nullable String text) {
        long bytes = 0;
        for (int i = 0; text != null && i < text.length(); i++) {
            char c = text.charAt(i);
            bytes += c < 0x80 ? 1 : c < 0x800 || Character.isSurrogate(c) ? 2 : 3;
        }
        return Math.max(LEAST_BYTES, bytes);
    }

    @Override
    public ColumnType type() {
        return ColumnType.STRING;
    }

    @Override
    public int size() {
        return offsets.length - 1;
    }

    @Override
    public boolean isMissing(int row) {
        return missing.get(row);
    }

    @Override
    public boolean hasMissing() {
        return !missing.isEmpty();
    }

    @Override
    public String value(int row) {
        return Bytes.text(utf8, offsets[row], offsets[row + 1]);
    }

    @Override
    public long bytes(int row) {
        return Math.max(LEAST_BYTES, offsets[row + 1] - offsets[row]);
    }

    @Override
    public long bytesOfEach() {
        return longest <= LEAST_BYTES ? LEAST_BYTES : -1;
    }
}
