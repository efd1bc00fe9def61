package dev.millrace.files.internal.text;

import dev.millrace.files.internal.TableBlock;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import java.util.Map;

/** Rows of text, with what decodes them. */
public record TextBlock(TextRows rows, Decoder decoder) implements TableBlock {
    /** See {@link TableBlock#decode(int[], Map)}. Several threads call it at once. */
    public interface Decoder {
        Rows decode(TextRows rows, int[] wanted, Map<Integer, DataException> bad);
    }

    @Override
    public long from() {
        return rows.firstRow();
    }

    @Override
    public int size() {
        return rows.size();
    }

    @Override
    public long bytes() {
        return rows.bytes();
    }

    @Override
    public TextBlock slice(long first, long end) {
        return new TextBlock(rows.slice(first, end), decoder);
    }

    @Override
    public Rows decode(int[] wanted, Map<Integer, DataException> bad) {

        return decoder.decode(rows, wanted, bad);
    }

    @Override
    public String text(int row) {
        return rows.string(row);
    }
}
