package dev.millrace.files.internal.csv;

import dev.millrace.files.internal.text.TextRows;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;

/** The cells of some rows. They are few enough to stay in the processor's cache while one column after another is decoded. */
final class CsvCells {
    private static final int USUAL_CELLS = 2048;
    private static final int LEAST_ROWS = 16;

    private final TextRows source;
    private final CsvFields fields;
    final int width;
    final int capacity;

    /** The block's own, or a copy once a quote had to be undoubled.  */
    byte[] text;

    /** The start and the end of each cell, row after row. */
    final int[] bounds;

    private final BitSet quotedEmpty = new BitSet();

    /** The number of fields of each row that has a wrong one. Its cells are empty. */
    final Map<Integer, Integer> miscounted = new HashMap<>();

    int rows;

    CsvCells(TextRows source, CsvDialect dialect) {
        source.checkEncoding();
        this.source = source;
        fields = dialect.splitter();
        text = source.text();
        width = dialect.positions().size();
        capacity = Math.min(source.size(), Math.max(LEAST_ROWS, USUAL_CELLS / width));
        bounds = new int[2 * width * capacity];
    }

    /** Replaces the cells by those of as many wanted rows from {@code first} on as fit. */
    void load(int[] wanted, int first) {
        rows = Math.min(capacity, wanted.length - first);
        quotedEmpty.clear();
        miscounted.clear();
        text = source.text();
        boolean doubled = false;
        for (int row = 0; row < rows; row++) {
            int from = source.start(wanted[first + row]);
            int to = source.end(wanted[first + row]);
            if (!fields.splitPlain(text, from, to, bounds, 2 * width * row)) {
                doubled |= split(from, to, row);
            }
        }
        if (doubled) {
            undouble(source.start(wanted[first]), source.end(wanted[first + rows - 1]));
        }
    }

    /** Returns whether a quote is doubled. The end of such a cell is left as its complement. */
    private boolean split(int from, int to, int row) {
        fields.split(text, from, to);
        int first = 2 * width * row;
        if (from == to || !fields.isWhole()) {
            Arrays.fill(bounds, first, first + 2 * width, from);
            if (from < to) {
                miscounted.put(row, fields.count);
            }
            return false;
        }
        boolean doubled = false;
        for (int field = 0; field < width; field++) {
            bounds[first + 2 * field] = fields.starts[field];
            bounds[first + 2 * field + 1] = fields.hasQuotes(field) ? ~fields.ends[field] : fields.ends[field];
            doubled |= fields.hasQuotes(field);
            if (fields.starts[field] == fields.ends[field] && fields.isQuoted(field)) {
                quotedEmpty.set(width * row + field);
            }
        }
        return doubled;
    }

    private void undouble(int from, int to) {
        text = Arrays.copyOfRange(text, from, to);
        for (int at = 0; at < 2 * width * rows; at += 2) {
            bounds[at] -= from;
            bounds[at + 1] = bounds[at + 1] < 0
                    ? fields.undouble(text, bounds[at], ~bounds[at + 1] - from)
                    : bounds[at + 1] - from;
        }
    }

    /** Whether an empty cell was written as two quotes, which in a text column is a value. */
    boolean isQuotedEmpty(int row, int column) {
        return quotedEmpty.get(row * width + column);
    }
}
