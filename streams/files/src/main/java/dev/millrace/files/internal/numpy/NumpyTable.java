package dev.millrace.files.internal.numpy;

import static java.util.Objects.requireNonNull;

import dev.millrace.files.internal.BinaryInput;
import dev.millrace.files.internal.DataFile;
import dev.millrace.files.internal.FileOptions;
import dev.millrace.files.internal.RowsBlock;
import dev.millrace.rows.Row;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.StructStorage;
import dev.millrace.spi.Block;
import dev.millrace.spi.InputFile;
import dev.millrace.spi.SplitInfo;
import dev.millrace.spi.SplitReader;
import dev.millrace.spi.TableFormat;
import dev.millrace.streams.SourceException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** {@code .npy} files with rows of one shape. Reading can start at any row. */
public final class NumpyTable implements TableFormat.Table {
    private static final int BLOCK_BYTES = 1 << 19;
    private static final int BLOCK_ROWS = 16_384;

    /** In Fortran's order each number of a row takes a read of its own, which should be for many rows. */
    private static final int BLOCK_BYTES_BY_COLUMNS = 1 << 22;

    private final Map<InputFile, NumpyHeader> headers = new HashMap<>();
    private final Schema schema;

    public NumpyTable(List<DataFile> files, FileOptions options) {
        Schema all = Schema.empty();
        for (DataFile file : files) {
            Schema own;
            try {
                headers.put(file, NumpyHeader.of(file));
                own = headerOf(file).schema();
            } catch (IOException | RuntimeException e) {
                throw file.isNo("NumPy", e);
            }
            if (all.size() > 0 && !own.equals(all)) {
                throw new SourceException(
                        "%s has rows of %s, and %s of %s. The files of a source follow one another; to put arrays side by side, load each and join them with Rows.of"
                                .formatted(file.path(), own, files.get(0).path(), all));
            }
            all = own;
        }
        schema = options.apply(all, files.get(0));
    }

    private NumpyHeader headerOf(InputFile file) {
        return requireNonNull(headers.get(file));
    }

    @Override
    public Schema schema() {
        return schema;
    }

    @Override
    public SplitInfo describe(InputFile file, SplitInfo known) {
        return known.withRows(headerOf(file).rows()).seekable();
    }

    @Override
    public SplitReader<Row> open(InputFile file, long from, long to) throws IOException {
        return open(file, from, to, schema);
    }

    @Override
    public SplitReader<Row> open(InputFile input, long from, long to, Schema wanted) throws IOException {
        DataFile file = (DataFile) input;
        NumpyHeader header = headerOf(file);
        int most = Math.max(
                1,
                Math.min(
                        BLOCK_ROWS,
                        (header.byColumns() ? BLOCK_BYTES_BY_COLUMNS : BLOCK_BYTES) / Math.max(1, header.rowBytes())));
        BinaryInput in = new BinaryInput(file);
        return new SplitReader<>() {
            private long row = from;

            @Override
            public @Nullable Block<Row> next() {
                int size = (int) Math.min(most, Math.min(to, header.rows()) - row);
                if (size <= 0) {
                    return null;
                }
                try {
                    row += size;
                    return RowsBlock.of(file, row - size, read(in, header, row - size, size, wanted), wanted);
                } catch (IOException | RuntimeException e) {
                    throw file.isNo("NumPy", e);
                }
            }

            @Override
            public void close() throws IOException {
                in.close();
            }
        };
    }

    @SuppressWarnings("ByteBufferBackingArray") // They are whole arrays.
    private static StructStorage read(BinaryInput in, NumpyHeader header, long first, int size, Schema wanted)
            throws IOException {
        ByteBuffer rows = header.byColumns()
                ? transposed(in, header, first, size)
                : in.borrow(header.start() + first * header.rowBytes(), (long) size * header.rowBytes());
        Map<String, Storage> columns = new LinkedHashMap<>();
        for (NumpyField field : header.fields()) {
            if (wanted.has(field.name())) {
                int bytes = field.itemBytes() * field.width();
                ByteBuffer own = bytes == header.rowBytes() ? rows : ByteBuffer.allocate(size * bytes);
                for (int row = 0; bytes != header.rowBytes() && row < size; row++) {
                    System.arraycopy(
                            rows.array(), row * header.rowBytes() + field.offset(), own.array(), row * bytes, bytes);
                }
                columns.put(field.name(), field.read(own, size, wanted.type(field.name())));
            }
        }
        return StructStorage.of(columns, size, new BitSet(0));
    }

    /** In the file the first index changes fastest, and in a row the last. */
    @SuppressWarnings("ByteBufferBackingArray") // It is a whole array.
    private static ByteBuffer transposed(BinaryInput in, NumpyHeader header, long first, int size) throws IOException {
        NumpyField field = header.fields().get(0);
        int item = field.itemBytes();
        byte[] rows = new byte[size * header.rowBytes()];
        for (int stored = 0, width = field.width(); stored < width; stored++) {
            int place = 0;
            int rest = stored;
            for (int dimension : field.shape()) {
                place = place * dimension + rest % dimension;
                rest /= dimension;
            }
            byte[] column = in.borrow(header.start() + (stored * header.rows() + first) * item, (long) size * item)
                    .array();
            for (int row = 0; row < size; row++) {
                System.arraycopy(column, row * item, rows, row * header.rowBytes() + place * item, item);
            }
        }
        return ByteBuffer.wrap(rows);
    }
}
