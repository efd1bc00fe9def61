package dev.millrace.files.internal.jsonl;

import dev.millrace.files.internal.DataFile;
import dev.millrace.files.internal.text.Indexer;
import dev.millrace.files.internal.text.RowCutter;
import dev.millrace.files.internal.text.TextIndex;
import dev.millrace.internal.Bytes;
import java.nio.charset.Charset;
import org.jspecify.annotations.Nullable;

/** Finds the rows of a JSON Lines file. Blank lines are none. */
final class JsonLines extends RowCutter {
    private final long mostRows;

    JsonLines(
            DataFile file,
            Charset encoding,
            TextIndex.Start first,
            long endRow,
            @Nullable Indexer indexer,
            long mostRows) {
        super(file, encoding, first, endRow, indexer);
        this.mostRows = mostRows;
    }

    @Override
    protected int mostRows() {
        return (int) Math.min(super.mostRows(), mostRows);
    }

    @Override
    protected int endOfRecord(byte[] text, int from, int to, boolean last) {
        return breakOr('\n', text, from, to);
    }

    @Override
    protected Sort sortOf(byte[] text, int from, int to) {
        checkIsText(text, from, to);
        return (from < to && text[from] == '{') || !Bytes.text(text, from, to).isBlank() ? Sort.ROW : Sort.NOTHING;
    }
}
