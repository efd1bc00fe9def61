package dev.millrace.files.internal.csv;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.internal.Bytes;
import java.util.Arrays;
import java.util.Set;

/** One column's field in the current record, trimmed and with its markers for a missing value. */
final class Cell {
    final CsvFields record;
    final int field;
    private final byte[][] markers;
    int from;
    int to;

    Cell(CsvFields record, int field, Set<String> markers) {
        this.record = record;
        this.field = field;
        this.markers = markers.stream().map(marker -> marker.getBytes(UTF_8)).toArray(byte[][]::new);
    }

    /** Trims the field, and returns whether it has anything but spaces or a marker. */
    boolean hasValue() {
        trim();
        return from < to && !isMarker();
    }

    /** Whether the field as it was written is a text. Two quotes are an empty one. */
    boolean hasText() {
        if (markers.length > 0) {
            trim();
        }
        return (record.starts[field] < record.ends[field] || record.isQuoted(field)) && !isMarker();
    }

    String trimmed() {
        return Bytes.text(record.text, from, to);
    }

    String written() {
        return Bytes.text(record.text, record.starts[field], record.ends[field]);
    }

    private void trim() {
        byte[] text = record.text;
        from = record.starts[field];
        to = record.ends[field];
        while (from < to && text[from] <= ' ' && (isSpace(text[from]) || isNoBreakSpace(text, from))) {
            from += text[from] < 0 ? 2 : 1;
        }
        while (from < to && text[to - 1] <= ' ' && (isSpace(text[to - 1]) || (to - from > 1 && isNoBreakSpace(text, to - 2)))) {
            to -= text[to - 1] < 0 ? 2 : 1;
        }
    }

    private boolean isMarker() {
        for (byte[] marker : markers) {
            if (marker.length == to - from && Arrays.equals(record.text, from, to, marker, 0, marker.length)) {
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
