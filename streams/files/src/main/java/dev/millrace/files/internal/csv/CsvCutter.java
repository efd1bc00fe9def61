package dev.millrace.files.internal.csv;

import dev.millrace.files.internal.DataFile;
import dev.millrace.files.internal.text.Indexer;
import dev.millrace.files.internal.text.RowCutter;
import dev.millrace.files.internal.text.TextIndex;
import dev.millrace.internal.Bytes;
import dev.millrace.streams.SourceException;
import java.nio.charset.Charset;
import org.jspecify.annotations.Nullable;

/**
 * Finds the rows of a CSV file.
 *
 * <p>A blank line is no row, except in a file of one column, where it is the only way to write a missing value. A row of bare delimiters
 * has every value missing. At the end of the file, neither is a row.
 */
final class CsvCutter extends RowCutter {
    /** The most bytes of a delimiter. */
    private static final int CHARACTER = 3;

    private final CsvDialect dialect;
    private final CsvFields fields;
    private int breaks;

    CsvCutter(
            DataFile file,
            CsvDialect dialect,
            Charset encoding,
            TextIndex.Start first,
            long endRow,
            @Nullable Indexer indexer) {
        super(file, encoding, first, endRow, indexer);
        this.dialect = dialect;
        fields = dialect.splitter();
    }

    @Override
    protected int endOfRecord(byte[] text, int from, int to, boolean last) {
        breaks = 0;
        int end = breakOr(fields.quote, text, from, to);
        if (end == to || text[end] != fields.quote) {
            return end;
        }
        end = fields.split(text, from, to);
        breaks = fields.breaks;
        if (fields.fault == CsvFields.Fault.NONE) {
            return end;
        }
        if (!last && end > to - CHARACTER) {
            return to;
        }
        checkLength(end);
        if (!dialect.options().backslashes() && Bytes.text(text, from, end).contains("\\\"")) {
            throw new SourceException(
                    "%s, line %d: a quote follows a backslash; set backslashEscapes() if that is how quotes are written here, as Spark does, or quoted(false) if they are plain text"
                            .formatted(file.path(), line));
        }
        throw new SourceException(
                "%s, line %d: the quotes do not match; inside a quoted value, a quote is written twice. Set quoted(false) if they are plain text. %s"
                        .formatted(
                                file.path(),
                                line,
                                fields.fault == CsvFields.Fault.UNCLOSED_QUOTE
                                        ? "One is never closed"
                                        : "Text follows a closing one"));
    }

    @Override
    protected int breaksInRecord() {
        return breaks;
    }

    @Override
    protected Sort sortOf(byte[] text, int from, int to) {
        if (line <= dialect.lastHeaderLine()) {
            return Sort.NOTHING;
        }
        if (fields.isPlainlyFilled(text, from, to)) {
            return Sort.ROW;
        }
        fields.split(text, from, to);
        return !fields.isEmpty()
                ? Sort.ROW
                : fields.count > 1 || dialect.positions().size() == 1 ? Sort.EMPTY_ROW : Sort.NOTHING;
    }
}
