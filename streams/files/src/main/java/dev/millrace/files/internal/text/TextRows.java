package dev.millrace.files.internal.text;

import dev.millrace.files.internal.DataFile;
import dev.millrace.internal.Bytes;
import dev.millrace.rows.DataException;
import java.nio.charset.Charset;
import org.jspecify.annotations.Nullable;

/**
 * Neighbouring rows of a text file, as UTF-8 that has not been checked.
 *
 * @param places the start, the end and the line of each row, counted from {@code firstLine}. Other blocks may share this and the text
 */
public record TextRows(
        DataFile file,
        Charset encoding,
        byte[] text,
        long firstRow,
        long firstLine,
        int[] places,
        int first,
        int size) {
    static final int PLACES_IN_ROW = 3;

    public int start(int row) {
        return places[PLACES_IN_ROW * (first + row)];
    }

    public int end(int row) {
        return places[PLACES_IN_ROW * (first + row) + 1];
    }

    public long line(int row) {
        return firstLine + places[PLACES_IN_ROW * (first + row) + 2];
    }

    public String string(int row) {
        return Bytes.text(text, start(row), end(row));
    }

    public TextRows slice(long from, long to) {
        return new TextRows(
                file, encoding, text, from, firstLine, places, first + (int) (from - firstRow), (int) (to - from));
    }

    public long bytes() {
        return end(size - 1) - start(0) + (long) PLACES_IN_ROW * Integer.BYTES * size;
    }

    public void checkEncoding() {
        if (!Bytes.isUtf8(text, start(0), end(size - 1))) {
            throw TextInput.wrongEncoding(file, encoding);
        }
    }

    public DataException badRow(int row, String problem, @Nullable Throwable cause) {
        return file.badRow(firstRow + row, line(row), problem, cause);
    }
}
