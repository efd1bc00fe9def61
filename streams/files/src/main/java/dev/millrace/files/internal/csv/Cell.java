package dev.millrace.files.internal.csv;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.internal.Bytes;
import java.util.Arrays;
import java.util.Set;

/** Steps through one column of some cells, trimming each and recognising missing ones. */
final class Cell {
    final CsvCells cells;
    final int column;
    private final byte[][] markers;
    private int row;
    int from;
    int to;

    Cell(CsvCells cells, int column, Set<String> markers) {
        this.cells = cells;
        this.column = column;
        this.markers = markers.stream().map(marker -> marker.getBytes(UTF_8)).toArray(byte[][]::new);
    }

    boolean hasMarkers() {
        return markers.length > 0;
    }

    /** Moves to a row, and returns whether its cell has anything but spaces or a marker. */
    boolean moveTo(int newRow) {
        row = newRow;
        byte[] text = cells.text;
        int start = start();
        int end = end();
        while (start < end && text[start] <= ' ' && (isSpace(text[start]) || isNoBreakSpace(text, start))) {
            start += text[start] < 0 ? 2 : 1;
        }
        while (start < end
                && text[end - 1] <= ' '
                && (isSpace(text[end - 1]) || (end - start > 1 && isNoBreakSpace(text, end - 2)))) {
            end -= text[end - 1] < 0 ? 2 : 1;
        }
        from = start;
        to = end;
        return start < end && !isMarker();
    }

    /** Whether the cell as it was written is a text. */
    boolean isText() {
        return (start() < end() || cells.isQuotedEmpty(row, column)) && !isMarker();
    }

    String trimmed() {
        return Bytes.text(cells.text, from, to);
    }

    String written() {
        return Bytes.text(cells.text, start(), end());
    }

    private int start() {
        return cells.bounds[2 * (row * cells.width + column)];
    }

    private int end() {
        return cells.bounds[2 * (row * cells.width + column) + 1];
    }

    private boolean isMarker() {
        for (byte[] marker : markers) {
            if (marker.length == to - from && Arrays.equals(cells.text, from, to, marker, 0, marker.length)) {
                return true;
            }
        }
        return false;
    }

    private static boolean isSpace(byte character) {
        return character == ' ' || character == '\t';
    }

    private static boolean isNoBreakSpace(byte[] text, int at) {
        return text[at] == (byte) 0xC2 && text[at + 1] == (byte) 0xA0;
    }
}
