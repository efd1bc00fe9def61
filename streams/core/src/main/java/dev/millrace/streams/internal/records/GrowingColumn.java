package dev.millrace.streams.internal.records;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Schema;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.internal.collate.ColumnBuilder;
import dev.millrace.rows.internal.storage.Appender;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.ListStorage;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.StructStorage;
import dev.millrace.rows.internal.storage.TextAppender;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A column that takes its type from the values that are written to it, as collation would from their objects. Rows come in order, and those
 * that are left out are missing. Whatever would need more thought is {@link Irregular}.
 */
@SuppressWarnings("ReferenceEquality") // Only saves comparing types, for every value.
public final class GrowingColumn {
    private static final ColumnType LIST = new ColumnType.ListOf(ColumnType.NULL);
    private static final ColumnType STRUCT = new ColumnType.Struct(Schema.empty());
    private static final long LARGEST_EXACT = 1L << 53;
    private static final int FIRST_CAPACITY = 256;

    /** Every key has a place in every row, so open-ended keys are stopped before they fill the heap. */
    private static final class Room {
        long places = 1 << 20;
        int keys = Schema.MAX_COLUMNS;
    }

    private final Room room;
    private final int expectedRows;
    private final BitSet missing = new BitSet(0);
    private ColumnType type = ColumnType.NULL;
    private int size;
    private int capacity;

    // The type says which of these are in use. Lists have their starts as the offsets.
    private long[] wholes = {};
    private double[] doubles = {};
    private int[] offsets = {};
    private @Nullable Object[] objects = {};
    private @Nullable TextAppender texts;
    private @Nullable GrowingColumn items;
    private int itemCount;
    private @Nullable Map<String, GrowingColumn> fields;

    /** Makes the struct that is a whole table. */
    public GrowingColumn(int expectedRows) {
        this(new Room(), expectedRows);
    }

    private GrowingColumn(Room room, int expectedRows) {
        this.room = room;
        this.expectedRows = expectedRows;
    }

    /** Allows as many places as records of so many bytes can fill. */
    public void allowFor(int bytes) {
        room.places += 4L * bytes;
    }

    /** Returns whether a reader may remember one more key. */
    public boolean takeKey() {
        room.keys = Math.max(-1, room.keys - 1);
        room.places = room.keys < 0 ? Long.MIN_VALUE / 2 : room.places;
        return room.keys >= 0;
    }

    /** Takes a boolean, a whole number of any width, or the count of a time. */
    public void addWhole(int row, ColumnType of, long value) {
        if (type == ColumnType.FLOAT64 && of == ColumnType.INT64) {
            addFloat(row, type, exactly(value));
        } else {
            place(row, of);
            wholes[row] = value;
        }
    }

    public void addFloat(int row, ColumnType of, double value) {
        if (type == ColumnType.INT64 && of == ColumnType.FLOAT64) {
            double[] widened = new double[capacity];
            for (int i = 0; i < size; i++) {
                widened[i] = exactly(wholes[i]);
            }
            doubles = widened;
            type = of;
        }
        place(row, of);
        doubles[row] = value;
    }

    /** The bytes must be valid UTF-8. */
    public void addText(int row, byte[] utf8, int from, int to) {
        int gap = row - size;
        place(row, ColumnType.STRING);
        TextAppender all = requireNonNull(texts);
        if (gap > 0) {
            all.addMissing(gap);
        }
        all.add(utf8, from, to);
    }

    /** The text must have no half of a surrogate pair. */
    public void addText(int row, String text) {
        byte[] utf8 = text.getBytes(UTF_8);
        addText(row, utf8, 0, utf8.length);
    }

    /** Takes a value that has been made an object, as the method for its kind would. */
    public void addValue(int row, @Nullable Object value) {
        if (value instanceof String text) {
            addText(row, text);
        } else if (value instanceof Long || value instanceof Integer) {
            addWhole(row, ColumnType.INT64, ((Number) value).longValue());
        } else if (value instanceof Double || value instanceof Float) {
            addFloat(
                    row,
                    value instanceof Float ? ColumnType.FLOAT32 : ColumnType.FLOAT64,
                    ((Number) value).doubleValue());
        } else if (value instanceof Boolean flag) {
            addWhole(row, ColumnType.BOOL, flag ? 1 : 0);
        } else if (value != null) {
            addObject(row, value);
        }
    }

    /** Takes a value whose type collation is to find. */
    public void addObject(int row, Object value) {
        place(row, ColumnType.OBJECT);
        objects[row] = value;
    }

    /** Its values then go to the same row of each {@link #field}. */
    public void addStruct(int row) {
        place(row, STRUCT);
    }

    public GrowingColumn field(String name) {
        fields = fields != null ? fields : new LinkedHashMap<>();
        // Once the keys are used up, no more rows are written.
        return room.keys < 0
                ? new GrowingColumn(room, 0)
                : fields.computeIfAbsent(name, unused -> new GrowingColumn(room, expectedRows));
    }

    /** Its values then go to {@link #items}, each to the row that {@link #nextItem} gives. */
    public void addList(int row) {
        int first = size;
        place(row, LIST);
        for (int i = first; i <= row; i++) {
            offsets[i] = itemCount;
        }
    }

    public GrowingColumn items() {
        items = items != null ? items : new GrowingColumn(room, 0);
        return items;
    }

    public int nextItem() {
        return itemCount++;
    }

    private void place(int row, ColumnType of) {
        if (type != of || row != size || row >= capacity) {
            prepare(row, of);
        }
        size = row + 1;
    }

    private void prepare(int row, ColumnType of) {
        if (row < size || !(type.equals(of) || type.equals(ColumnType.NULL))) {
            throw new Irregular();
        }
        type = of;
        if (row >= capacity) {
            int grown = Math.max(
                    Math.min(FIRST_CAPACITY, Math.max(16, expectedRows)),
                    row < expectedRows ? Math.min(expectedRows, 16 * row) : 2 * row + 1);
            resize(grown);
        }
        missing.set(size, row);
    }

    private void resize(int rows) {
        take(rows - capacity);
        capacity = rows;
        if (type.equals(ColumnType.STRING)) {
            texts = texts != null ? texts : new TextAppender(rows);
            texts.expect(rows);
        } else if (type.equals(LIST)) {
            offsets = Arrays.copyOf(offsets, rows);
        } else if (type.equals(ColumnType.OBJECT)) {
            objects = Arrays.copyOf(objects, rows);
        } else if (type instanceof ColumnType.Dense dense && dense.element().isFloating()) {
            doubles = Arrays.copyOf(doubles, rows);
        } else if (type.layout() != null) {
            wholes = Arrays.copyOf(wholes, rows);
        }
    }

    private void take(int places) {
        room.places -= places;
        if (room.places < 0) {
            throw new Irregular();
        }
    }

    private static double exactly(long whole) {
        if (whole > LARGEST_EXACT || whole < -LARGEST_EXACT) {
            throw new Irregular();
        }
        return (double) whole;
    }

    /** Nothing may be added afterwards. */
    public Storage finish(int rows) {
        take(0);
        if (rows != capacity) {
            resize(rows);
        }
        missing.set(size, rows);
        if (texts != null) {
            texts.addMissing(rows - size);
            return texts.finish();
        }
        if (type.equals(LIST)) {
            int[] bounds = Arrays.copyOf(offsets, rows + 1);
            Arrays.fill(bounds, size, rows + 1, itemCount);
            return new ListStorage(bounds, items().finish(itemCount), missing);
        }
        if (type.equals(STRUCT)) {
            Map<String, Storage> finished = new LinkedHashMap<>();
            requireNonNullElse(fields, Map.<String, GrowingColumn>of())
                    .forEach((name, field) -> finished.put(name, field.finish(rows)));
            return StructStorage.of(finished, rows, missing);
        }
        if (type instanceof ColumnType.Timestamp time) {
            return new DenseStorage(coarsened(time), rows, wholes, missing);
        }
        if (type instanceof ColumnType.Dense dense) {
            Tensor wide = Tensor.of(dense.element().isFloating() ? doubles : wholes);
            return new DenseStorage(type, rows, wide.as(dense.element()).array(), missing);
        }
        return type.equals(ColumnType.OBJECT) ? ColumnBuilder.infer(objects) : Appender.allMissing(type, rows);
    }

    /** Changes the counts to the coarsest unit that holds them all. */
    private ColumnType coarsened(ColumnType.Timestamp time) {
        TimeUnit unit = time.unit();
        for (;
                unit != TimeUnit.SECONDS && Arrays.stream(wholes).allMatch(count -> count % 1000 == 0);
                unit = coarserThan(unit)) {
            Arrays.setAll(wholes, row -> wholes[row] / 1000);
        }
        return new ColumnType.Timestamp(unit, time.zone());
    }

    private static TimeUnit coarserThan(TimeUnit unit) {
        return unit == TimeUnit.NANOSECONDS
                ? TimeUnit.MICROSECONDS
                : unit == TimeUnit.MICROSECONDS ? TimeUnit.MILLISECONDS : TimeUnit.SECONDS;
    }
}
