package dev.millrace.files.internal.csv;

import de.siegmar.fastcsv.reader.CsvCallbackHandler;
import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.RecordType;
import dev.millrace.files.internal.DataFile;
import dev.millrace.files.internal.text.Indexer;
import dev.millrace.files.internal.text.TextIndex;
import dev.millrace.files.internal.text.TextInput;
import dev.millrace.streams.SourceException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.Charset;
import java.util.BitSet;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a CSV file into blocks of cells, making no object for a cell.
 *
 * <p>A blank line is no row, except in a file of one column, where it is the only way to write a missing value. A row of
 * bare delimiters has every value missing. At the end of the file, neither is a row.
 */
final class CsvTokenizer extends CsvCallbackHandler<Boolean> implements AutoCloseable {
    private final DataFile file;
    private final CsvDialect dialect;
    private final Charset encoding;
    private final int width;
    private final CsvReader<Boolean> reader;
    private final Iterator<Boolean> records;
    private final long linesBefore;
    private final long end;
    private final @Nullable Indexer indexer;
    private CsvCells block;
    private long emptyRows;

    // The record being read.
    private final int[] ends;
    private final BitSet quotedEmpty = new BitSet();
    private long line;
    private int start;
    private int fields;
    private int lastFilled;

    /** Reads from a row up to about the row {@code end}. */
    CsvTokenizer(
            DataFile file,
            CsvDialect dialect,
            Charset encoding,
            TextIndex.Start first,
            long end,
            @Nullable Indexer indexer) {
        linesBefore = first.line() - 1;
        this.end = end;
        this.indexer = indexer;
        this.file = file;
        this.dialect = dialect;
        this.encoding = encoding;
        width = dialect.names().size();
        ends = new int[width];
        block = new CsvCells(width, first.row(), 1);
        try {
            reader = CsvDialect.reader(dialect.delimiter(), dialect.quote(), dialect.spaced())
                    .allowUnclosedQuote(false)
                    .build(this, TextInput.open(file, encoding, first.position(), indexer));
        } catch (IOException e) {
            throw TextInput.explain(file, encoding, e);
        }
        records = reader.iterator();
    }

    /** Returns null after the last block. */
    @Nullable
    CsvCells next() {
        try {
            while (!block.isFull() && block.firstRow + block.rows < end && records.hasNext()) {
                records.next();
            }
        } catch (UncheckedIOException e) {
            throw TextInput.explain(file, encoding, e);
        } catch (CsvParseException e) {
            throw explain(e);
        }
        CsvCells full = block;
        block = new CsvCells(width, full.firstRow + full.rows, Math.min(full.rows + 16, TextInput.BLOCK_ROWS));
        return full.rows == 0 ? null : full;
    }

    private SourceException explain(CsvParseException failure) {
        Throwable cause = failure.getCause() == null ? failure : failure.getCause();
        if (cause instanceof Error error) {
            throw error;
        }
        if (cause instanceof SourceException own) {
            return own;
        }
        String problem = String.valueOf(cause.getMessage());
        return problem.contains("buffer size")
                ? TextInput.rowTooLong(file, line)
                : new SourceException(
                        "%s, line %d: the quotes do not match; inside a quoted value, a quote is written twice. Set quoted(false) if they are plain text. %s"
                                .formatted(file.path(), line, problem),
                        failure);
    }

    @Override
    protected void beginRecord(long startingLine) {
        line = linesBefore + startingLine;
        start = block.length;
        fields = 0;
        lastFilled = 0;
        quotedEmpty.clear();
    }

    @Override
    protected void addField(char[] buffer, int offset, int length, boolean quoted) {
        if (dialect.spaced() && !quoted && length > 0 && fields > 0 && buffer[offset] == ' ') {
            offset++;
            length--;
        }
        if (block.length - start + fields + length > TextInput.MAX_ROW) {
            throw TextInput.rowTooLong(file, line);
        }
        if (fields < width) {
            block.append(buffer, offset, length);
            ends[fields] = block.length;
            if (quoted && length == 0) {
                quotedEmpty.set(fields);
            }
        }
        fields++;
        if (length > 0 ? quoted || !isBlank(buffer, offset, length) : quoted && fields <= width) {
            lastFilled = fields;
        }
    }

    @Override
    protected Boolean buildRecord() {
        if (line <= dialect.lastHeaderLine() || lastFilled == 0) {
            block.length = start;
            emptyRows += line > dialect.lastHeaderLine() && (fields > 1 || width == 1) ? 1 : 0;
            return true;
        }
        for (; emptyRows > 0; emptyRows--) {
            block.addRow(line - emptyRows, ends, 0, quotedEmpty);
        }
        if (indexer != null) {
            indexer.rowStarts(block.firstRow + block.rows, line);
        }
        if (fields < width || lastFilled > width) {
            block.miscounted.put(block.rows, Math.max(lastFilled, Math.min(fields, width)));
        }
        block.addRow(line, ends, Math.min(fields, width), quotedEmpty);
        return true;
    }

    private static boolean isBlank(char[] buffer, int offset, int length) {
        for (int i = offset; i < offset + length; i++) {
            if (buffer[i] != ' ' && buffer[i] != '\t') {
                return false;
            }
        }
        return true;
    }

    @Override
    protected RecordType getRecordType() {
        return RecordType.DATA;
    }

    @Override
    protected int getFieldCount() {
        return width;
    }

    @Override
    protected void setComment(char[] buffer, int offset, int length) {}

    @Override
    protected void setEmpty() {}

    @Override
    public void close() {
        try {
            reader.close();
        } catch (IOException e) {
            throw file.cannotRead(e);
        }
    }
}
