package dev.millrace.streams.internal.records;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Split;
import dev.millrace.rows.internal.storage.Limits;
import dev.millrace.rows.internal.storage.Selection;
import dev.millrace.rows.internal.storage.StructStorage;
import dev.millrace.spi.RecordFormat;
import dev.millrace.streams.SourceException;
import dev.millrace.streams.internal.chunks.Parsed;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Decodes a block of records into columns for as long as they allow it, and otherwise into objects. */
public final class ColumnDecoder<T> implements RecordFormat.Decoder<T> {
    /** An object takes about so many times the bytes of its record. */
    private static final int OBJECT_FACTOR = 8;

    private final GrowingColumn table;
    private final RecordReader<T> reader;
    private final boolean toColumns;
    private final Originals<T> originals;

    /** The rows of the table that bad records have used up. */
    private final BitSet holes = new BitSet(0);

    private int tableRows;
    private long bytes;

    /** Null while the records go into columns. */
    private @Nullable List<T> objects;

    /** Keeps the bytes of records, and makes the object of one when any thread asks. */
    private static final class Originals<T> implements IntFunction<T> {
        private final Function<GrowingColumn, RecordReader<T>> readers;
        private final List<byte[]> arrays = new ArrayList<>();
        private final int[] places;
        private int size;
        private @Nullable RecordReader<T> reader;

        Originals(Function<GrowingColumn, RecordReader<T>> readers, int capacity) {
            this.readers = readers;
            places = new int[3 * capacity];
        }

        @SuppressWarnings("ReferenceEquality") // Neighbouring records mostly share an array.
        void add(byte[] array, int from, int to) {
            if (arrays.isEmpty() || arrays.get(arrays.size() - 1) != array) {
                arrays.add(array);
            }
            places[3 * size] = arrays.size() - 1;
            places[3 * size + 1] = from;
            places[3 * size++ + 2] = to;
        }

        @Override
        public synchronized T apply(int row) {
            reader = reader != null ? reader : readers.apply(new GrowingColumn(0));
            return reader.read(arrays.get(places[3 * row]), places[3 * row + 1], places[3 * row + 2]);
        }
    }

    /** With {@code toColumns} false, it makes only objects. */
    public ColumnDecoder(Function<GrowingColumn, RecordReader<T>> readers, int maxRecords, boolean toColumns) {
        this.toColumns = toColumns;
        table = new GrowingColumn(maxRecords);
        reader = readers.apply(table);
        originals = new Originals<>(readers, toColumns ? maxRecords : 0);
        objects = toColumns ? null : new ArrayList<>(maxRecords);
    }

    @Override
    @SuppressWarnings("ByteBufferBackingArray") // The offset is taken into account.
    public void add(ByteBuffer value) {
        int from = value.arrayOffset() + value.position();
        add(value.array(), from, from + value.remaining());
    }

    /** Throws for a bad record, which gives no row. The bytes must not change afterwards. */
    public void add(byte[] array, int from, int to) {
        if (objects == null && addRow(array, from, to)) {
            originals.add(array, from, to);
        } else {
            T object = reader.read(array, from, to);
            objects().add(object);
        }
        bytes += to - from;
    }

    private boolean addRow(byte[] array, int from, int to) {
        int row = tableRows++;
        table.allowFor(to - from);
        try {
            if (to - from < Limits.MAX_ITEMS) {
                reader.add(array, from, to, row);
                return true;
            }
        } catch (SourceException | NoRow e) {
            holes.set(row);
            throw e;
        } catch (RuntimeException e) {
            // Its object shows whether it is bad or only odd.
        }
        holes.set(row);
        return false;
    }

    /** Gives up the columns, and returns the object of each good record so far. */
    public List<T> objects() {
        if (objects == null) {
            objects = IntStream.range(0, originals.size)
                    .mapToObj(originals)
                    .collect(Collectors.toCollection(ArrayList::new));
        }
        return objects;
    }

    /** Returns the good records as a table, or null if only their {@link #objects} will do. Call it once, after the last. */
    public @Nullable StructStorage columns() {
        try {
            if (objects != null
                    || originals.size == 0
                    || !(table.finish(tableRows) instanceof StructStorage all)
                    || all.schema.size() == 0) {
                return null;
            }
            Rows rows = all.rows(Origins.range(Split.INDEXED, 0, tableRows));
            return holes.isEmpty()
                    ? all
                    : Selection.in(rows.select(IntStream.range(0, tableRows)
                                            .filter(row -> !holes.get(row))
                                            .toArray())
                                    .compact())
                            .chunk(0);
        } catch (Irregular | DataException e) {
            return null;
        }
    }

    @Override
    public List<T> rows() {
        if (!toColumns) {
            return objects();
        }
        StructStorage columns = columns();
        return columns != null
                ? Parsed.of(originals.size, columns, originals, bytes)
                : Parsed.of(objects().size(), null, objects()::get, OBJECT_FACTOR * bytes);
    }
}
