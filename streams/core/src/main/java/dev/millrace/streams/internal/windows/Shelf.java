package dev.millrace.streams.internal.windows;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.internal.collate.ColumnBuilder;
import dev.millrace.rows.internal.storage.Appender;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.Elements;
import dev.millrace.rows.internal.storage.ListStorage;
import dev.millrace.rows.internal.storage.Overlapping;
import dev.millrace.rows.internal.storage.Storage;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * One column of the readings that keys hold. A place is written once, so windows and saved states can point into it.
 *
 * @param cells numbers of any type with a layout, and otherwise objects
 * @param absent null where a missing value is NaN or null
 */
record Shelf(ColumnType type, Object cells, boolean @Nullable [] absent) {
    static boolean holdsNumbers(ColumnType type) {
        return type instanceof ColumnType.Dense dense && dense.element() != ElementType.BOOL;
    }

    static Shelf of(ColumnType type, int places) {
        return type.layout() == null
                ? new Shelf(type, new Object[places], null)
                : new Shelf(
                        type,
                        DenseStorage.allocate(type, places).array(),
                        holdsNumbers(type) ? null : new boolean[places]);
    }

    private int width() {
        ColumnType.Dense layout = type.layout();
        return layout == null ? 1 : layout.width();
    }

    void copy(int from, Shelf target, int to, int count) {
        int width = width();
        System.arraycopy(cells, from * width, target.cells, to * width, count * width);
        if (absent != null) {
            System.arraycopy(absent, from, target.absent, to, count);
        }
    }

    /** Puts each row at its place. */
    void store(Column column, int[] places) {
        if (type.layout() == null) {
            Elements.scatter(column.view().values(), places, 1, cells);
            return;
        }
        // Of whole numbers, only times can be missing here, and those rows are not kept.
        boolean hasNaN =
                type instanceof ColumnType.Dense dense && dense.element().isFloating();
        DenseStorage values = (DenseStorage)
                (hasNaN ? column.withMissingAs(Double.NaN) : column).view().stored();
        Elements.scatter(values.array(), places, width(), cells);
        if (absent != null) {
            values.missing.stream().forEach(row -> requireNonNull(absent)[places[row]] = true);
        }
    }

    /** Returns the first so many places as a column. */
    Storage column(int count) {
        if (type.layout() == null) {
            return ColumnBuilder.convert(Arrays.copyOf((Object[]) cells, count), type);
        }
        return new DenseStorage(type, count, Elements.resized(cells, count * width()), bitsOf(absent, count));
    }

    /**
     * Returns a row for each start, with so many places from there on. Numbers become arrays, and other values lists.
     *
     * @param mayBeAbsent whether the column has ever had a missing value
     */
    Storage windows(int[] starts, int length, boolean mayBeAbsent) {
        if (type.equals(ColumnType.NULL)) {
            return Appender.allMissing(type, starts.length);
        }
        int width = width();
        int[] firstCells = width == 1
                ? starts
                : Arrays.stream(starts).map(start -> start * width).toArray();
        Overlapping values = new Overlapping(cells, firstCells, length * width);
        if (absent == null && type instanceof ColumnType.Dense dense) {
            return new DenseStorage(
                    ColumnType.dense(dense.element(), dense.stacked(length)), starts.length, values, new BitSet(0));
        }
        int count = starts.length * length;

        Storage items = absent == null
                ? ColumnBuilder.convert((Object[]) values.joined(), type)
                : new DenseStorage(
                        type,
                        count,
                        values,
                        bitsOf(
                                mayBeAbsent ? (boolean[]) new Overlapping(absent, starts, length).joined() : null,
                                count));
        return ListStorage.even(items, length);
    }

    private static BitSet bitsOf(boolean @Nullable [] flags, int count) {
        BitSet bits = new BitSet(0);
        for (int i = 0; flags != null && i < count; i++) {
            if (flags[i]) {
                bits.set(i);
            }
        }
        return bits;
    }
}
