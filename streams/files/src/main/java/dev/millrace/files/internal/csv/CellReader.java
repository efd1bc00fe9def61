package dev.millrace.files.internal.csv;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Steps through one column of a block, trimming each cell and recognising missing ones. */
final class CellReader {
    final CsvCells cells;
    private final int column;
    private final Set<String> markers;
    int row;
    int from;
    int to;

    CellReader(CsvCells cells, int column, Set<String> markers) {
        this.cells = cells;
        this.column = column;
        this.markers = markers;
    }

    /** Moves to a row, and returns whether its cell has anything but spaces or a marker. */
    boolean moveTo(int newRow) {
        row = newRow;
        from = cells.start(row, column);
        to = cells.end(row, column);
        while (from < to && isSpace(cells.text[from])) {
            from++;
        }
        while (from < to && isSpace(cells.text[to - 1])) {
            to--;
        }
        return from < to && (markers.isEmpty() || !markers.contains(trimmed()));
    }

    String trimmed() {
        return new String(cells.text, from, to - from);
    }

    /** Returns the cell as it was written, or null if it is missing even as a text. */
    @Nullable
    String written() {
        String text = cells.string(row, column);
        return (text.isEmpty() && !cells.isQuotedEmpty(row, column))
                        || (!markers.isEmpty() && markers.contains(trimmed()))
                ? null
                : text;
    }

    private static boolean isSpace(char c) {
        return c == ' ' || c == '\t' || c == '\u00A0';
    }
}
