package dev.millrace.files.internal;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.spi.Block;
import dev.millrace.spi.InputFile;
import dev.millrace.spi.SplitInfo;
import dev.millrace.spi.SplitReader;
import dev.millrace.spi.TableFormat;
import java.util.Arrays;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A table whose rows are made from those of another, block by block. */
public abstract class DerivedTable implements TableFormat.Table {
    protected final TableFormat.Table stored;

    protected DerivedTable(TableFormat.Table stored) {
        this.stored = stored;
    }

    /** Returns the columns as the files themselves have them, which is what saved state names. */
    static Schema storedSchemaOf(TableFormat.Table table) {
        return table instanceof DerivedTable derived ? storedSchemaOf(derived.stored) : table.schema();
    }

    /** Returns the wanted columns of a file's rows. A {@link DataException} with an origin makes that row a bad one. */
    protected abstract Rows derive(DataFile file, Rows rows, Schema wanted);

    /** Returns the types in which these columns are read from the other table. */
    protected Schema storedFor(Schema wanted) {
        Map<String, ColumnType> types = stored.schema().toMap();
        types.keySet().retainAll(wanted.names());
        return types.isEmpty() ? stored.schema() : Schema.of(types);
    }

    @Override
    public final SplitInfo describe(InputFile file, SplitInfo known) {
        return stored.describe(file, known);
    }

    @Override
    public final SplitInfo measure(InputFile file, SplitInfo known) throws Exception {
        return stored.measure(file, known);
    }

    @Override
    public final long bytesToOpen() {
        return stored.bytesToOpen();
    }

    @Override
    public final SplitReader<Row> open(InputFile file, long from, long to) throws Exception {
        return open(file, from, to, schema());
    }

    @Override
    public final SplitReader<Row> open(InputFile input, long from, long to, Schema wanted) throws Exception {
        DataFile file = (DataFile) input;
        SplitReader<Row> reader = stored.open(file, from, to, storedFor(wanted));
        return new SplitReader<>() {
            @Override
            public @Nullable Block<Row> next() throws Exception {
                TableBlock block = (TableBlock) reader.next();
                return block == null ? null : new Derived(block, file, rows -> derive(file, rows, wanted));
            }

            @Override
            public void close() throws Exception {
                reader.close();
            }
        };
    }

    private record Derived(TableBlock block, DataFile file, UnaryOperator<Rows> change) implements TableBlock {
        @Override
        public long from() {
            return block.from();
        }

        @Override
        public int size() {
            return block.size();
        }

        @Override
        public long bytes() {
            return block.bytes();
        }

        @Override
        public String text(int row) {
            return block.text(row);
        }

        @Override
        public TableBlock slice(long first, long end) {
            return new Derived(block.slice(first, end), file, change);
        }

        @Override
        public Rows decode(int[] wanted, Map<Integer, DataException> bad) {
            Rows rows = block.decode(wanted, bad);
            int[] good = bad.isEmpty()
                    ? wanted
                    : Arrays.stream(wanted).filter(row -> !bad.containsKey(row)).toArray();
            return TableBlock.convert(
                    rows.withOrigins(Origins.range(file.split(), from(), size()).select(good)), from(), bad, change);
        }
    }
}
