package dev.millrace.files.internal.csv;

import dev.millrace.files.internal.text.TextInput;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;

/** The text of some rows' cells, packed into one array. */
final class CsvCells {
    private static final int CACHE_LINE = 64;

    final int width;
    final long firstRow;
    char[] text = new char[TextInput.BLOCK_CHARACTERS + 4096];
    int length;
    int rows;

    /** Cell {@code i} runs from {@code bounds[i]} to {@code bounds[i + 1]}, row after row. */
    private int[] bounds;

    private long[] lines = new long[256];
    private final BitSet quoted = new BitSet();
    /** The number of fields of each row that has a wrong one. */
    final Map<Integer, Integer> miscounted = new HashMap<>();

    CsvCells(int width, long firstRow, int expectedRows) {
        this.width = width;
        this.firstRow = firstRow;
        bounds = new int[1 + expectedRows * width];
    }

    boolean isFull() {
        return TextInput.fillsBlock(rows, Math.max(length, (long) rows * width));
    }

    long bytes() {
        return 2L * text.length + (long) Integer.BYTES * bounds.length + (long) Long.BYTES * lines.length;
    }

    void append(char[] source, int from, int count) {
        if (length + count > text.length) {
            text = Arrays.copyOf(text, Math.max(length + count, text.length + text.length / 2));
        }
        System.arraycopy(source, from, text, length, count);
        length += count;
    }

    /** Adds a row whose first {@code count} cells end at {@code ends}, and whose others are empty. */
    void addRow(long line, int[] ends, int count, BitSet quotedCells) {
        int first = rows * width;
        if (first + width >= bounds.length) {
            bounds = Arrays.copyOf(bounds, 2 * (first + width) + 1);
        }
        if (rows == lines.length) {
            lines = Arrays.copyOf(lines, 2 * rows);
        }
        System.arraycopy(ends, 0, bounds, first + 1, count);
        Arrays.fill(bounds, first + 1 + count, first + 1 + width, bounds[first + count]);
        for (int cell = quotedCells.nextSetBit(0); cell >= 0 && cell < count; cell = quotedCells.nextSetBit(cell + 1)) {
            quoted.set(first + cell);
        }
        lines[rows++] = line;
    }

    /**
     * Loads some rows into the processor's cache in order. A block that has waited for its turn is no longer there, and reading it by column
     * would wait for memory at every cell.
     */
    void warm(int firstRow, int lastRow) {
        int first = firstRow * width;
        int end = (lastRow + 1) * width;
        int sum = 0;
        for (int at = bounds[first]; at < bounds[end]; at += CACHE_LINE / Character.BYTES) {
            sum += text[at];
        }
        for (int cell = first; cell < end; cell += CACHE_LINE / Integer.BYTES) {
            sum += bounds[cell];
        }
        if (sum == 1) {
            Thread.onSpinWait(); // Harmless, and it keeps the compiler from dropping the loads.
        }
    }

    int start(int row, int column) {
        return bounds[row * width + column];
    }

    int end(int row, int column) {
        return bounds[row * width + column + 1];
    }

    /** Whether an empty cell was written as two quotes, which in a text column is a value. */
    boolean isQuotedEmpty(int row, int column) {
        return quoted.get(row * width + column);
    }

    String string(int row, int column) {
        return new String(text, start(row, column), end(row, column) - start(row, column));
    }

    long line(int row) {
        return lines[row];
    }
}
