package dev.millrace.files.internal.lines;

import dev.millrace.files.internal.DataFile;
import dev.millrace.files.internal.FileOptions;
import dev.millrace.files.internal.TableBlock;
import dev.millrace.files.internal.text.IndexedTable;
import dev.millrace.files.internal.text.Indexer;
import dev.millrace.files.internal.text.RowCutter;
import dev.millrace.files.internal.text.TextBlock;
import dev.millrace.files.internal.text.TextIndex;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.storage.StructStorage;
import dev.millrace.rows.internal.storage.TextAppender;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Plain text. Every line is a row, and a blank one is an empty string. */
public final class LinesTable extends IndexedTable {
    private static final String COLUMN = "text";

    private final FileOptions options;
    private final Schema schema;
    private final Set<String> markers;

    public LinesTable(List<DataFile> files, FileOptions options) {
        super(options.encoding());
        this.options = options;
        schema = options.apply(Schema.of(COLUMN, ColumnType.STRING), files.get(0));
        markers = options.markersOf(COLUMN);
    }

    @Override
    public Schema schema() {
        return schema;
    }

    @Override
    protected RowCutter cutter(DataFile file, TextIndex.Start first, long endRow, @Nullable Indexer indexer) {
        return new RowCutter(file, options.encoding(), first, endRow, indexer) {
            @Override
            protected int endOfRecord(byte[] text, int from, int to, boolean last) {
                return breakOr('\n', text, from, to);
            }

            @Override
            protected Sort sortOf(byte[] text, int from, int to) {
                checkIsText(text, from, to);
                return Sort.ROW;
            }
        };
    }

    @Override
    protected TextBlock.Decoder decoder(DataFile file, Schema wanted) {
        return (lines, rows, bad) -> {
            lines.checkEncoding();
            TextAppender texts = new TextAppender(rows.length, lines.end(rows[rows.length - 1]) - lines.start(rows[0]));
            for (int row : rows) {
                if (!markers.isEmpty() && markers.contains(lines.string(row))) {
                    texts.addMissing(1);
                } else {
                    texts.add(lines.text(), lines.start(row), lines.end(row));
                }
            }
            Rows stored = StructStorage.of(Map.of(COLUMN, texts.finish()), rows.length, new BitSet(0))
                    .rows(Origins.range(file.split(), lines.firstRow(), lines.size())
                            .select(rows));
            return TableBlock.convert(stored, lines.firstRow(), bad, all -> all.as(wanted));
        };
    }
}
