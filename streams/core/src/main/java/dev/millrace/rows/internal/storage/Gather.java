package dev.millrace.rows.internal.storage;

import static dev.millrace.rows.internal.storage.Selection.chunkAt;
import static java.util.Objects.requireNonNull;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ColumnType.Dense;
import dev.millrace.rows.ElementType;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Copies the selected rows of a dense column, or of lists of one shape, out of their chunks. Shuffled rows are rarely in the processor's cache, so
 * the loops are kept tight enough for many loads to wait for memory together.
 */
public final class Gather {
    private static final int BLOCK = 256;
    private static final int CACHE_LINE = 64;

    private final ElementType type;
    private final int width;
    private final Selection selection;
    private final ColumnView view;

    /** Null unless the rows are lists. */
    private final int @Nullable [] shapeOfLists;

    /** Lists must have passed {@link ColumnView#areListsOf}. */
    public Gather(Dense layout, ColumnView view) {
        type = layout.element();
        width = layout.width();
        this.view = view;
        selection = view.selection();
        shapeOfLists = view.type().layout() == null ? layout.dimensions() : null;
    }

    public void into(ByteBuffer buffer) {
        if (selection.size > 0
                && shapeOfLists == null
                && source(0).onlyRow() != null
                && IntStream.range(0, selection.size).allMatch(i -> source(i).onlyRow() != null)) {
            ByteBuffer rest = buffer.slice().order(buffer.order());
            IntStream.range(0, selection.size)
                    .forEach(i -> requireNonNull(source(i).onlyRow()).writeTo(rest));
        } else {
            into(Buffers.output(type, buffer));
        }
    }

    public DenseStorage copy(ColumnType columnType) {
        DenseStorage copy = DenseStorage.allocate(columnType, selection.size);
        if (isNarrow()) {
            narrowRows(arrays(), 0, selection.size, copy.array());
        } else {
            into((at, array, start, length) -> System.arraycopy(array, start, copy.array(), at, length));
        }
        for (int i = view.isComplete() ? selection.size : 0; i < selection.size; i++) {
            if (view.source(i).isMissing(selection.row(i))) {
                copy.missing.set(i);
            }
        }
        return copy;
    }

    private boolean isNarrow() {
        return width <= Elements.NARROW && !selection.isRange() && shapeOfLists == null;
    }

    private void into(Buffers.Output output) {
        if (selection.isRange() && selection.size > 0 && lazyRows(0) == null) {
            output.put(0, source(0).array(), startOf(0), selection.size * width);
            return;
        }
        Object block = isNarrow() ? Elements.allocate(type, (long) Math.min(BLOCK, selection.size) * width) : null;
        Object[] arrays = block == null ? new Object[0] : arrays();
        for (int first = 0; first < selection.size; first += BLOCK) {
            int count = Math.min(BLOCK, selection.size - first);
            if (block != null) {
                narrowRows(arrays, first, count, block);
                output.put(first * width, block, 0, count * width);
            } else {
                wideRows(first, count, output);
            }
        }
    }

    /** Returns the array of each chunk. */
    private Object[] arrays() {
        Object[] arrays =
                (Object[]) Array.newInstance(Elements.primitiveOf(type).arrayType(), selection.chunks.length);
        for (int i = 0; i < arrays.length; i++) {
            arrays[i] = ((DenseStorage) selection.chunks[i].fields[view.field()]).array();
        }
        return arrays;
    }

    private void narrowRows(Object[] arrays, int first, int count, Object block) {
        long[] places = requireNonNull(selection.places);
        if (block instanceof long[] to && arrays instanceof long[][] from && width == 1) {
            for (int i = 0; i < count; i++) {
                to[i] = from[chunkAt(places[first + i])][(int) places[first + i]];
            }
        } else if (block instanceof double[] to && arrays instanceof double[][] from && width == 1) {
            for (int i = 0; i < count; i++) {
                to[i] = from[chunkAt(places[first + i])][(int) places[first + i]];
            }
        } else if (block instanceof int[] to && arrays instanceof int[][] from && width == 1) {
            for (int i = 0; i < count; i++) {
                to[i] = from[chunkAt(places[first + i])][(int) places[first + i]];
            }
        } else if (block instanceof float[] to && arrays instanceof float[][] from) {
            for (int column = 0; column < width; column++) {
                for (int i = 0; i < count; i++) {
                    to[i * width + column] = from[chunkAt(places[first + i])][(int) places[first + i] * width + column];
                }
            }
        } else {
            for (int i = 0; i < count; i++) {
                System.arraycopy(
                        arrays[chunkAt(places[first + i])], (int) places[first + i] * width, block, i * width, width);
            }
        }
    }

    private void wideRows(int first, int count, Buffers.Output output) {
        Object[] arrays = new Object[count];
        int[] starts = new int[count];
        if (locate(first, arrays, starts)) {
            if (type == ElementType.FLOAT32) {
                warm(arrays, starts);
            }
            for (int i = 0; i < count; i++) {
                output.put((first + i) * width, arrays[i], starts[i], width);
            }
            return;
        }
        Object row = Elements.allocate(type, width);
        for (int i = 0; i < count; i++) {
            if (arrays[i] instanceof LazyNumbers lazy) {
                lazy.write(selection.row(first + i), row, 0);
                output.put((first + i) * width, row, 0, width);
            } else {
                output.put((first + i) * width, arrays[i], starts[i], width);
            }
        }
    }

    /** Finds each row's array and start, or else the {@link LazyNumbers} that write it. Returns whether all rows lie in arrays. */
    private boolean locate(int first, Object[] arrays, int[] starts) {
        long[] places = selection.places;
        boolean allLie = true;
        Object[] arrayOfChunk = new Object[selection.chunks.length];
        int[][] startsOfChunk = new int[arrayOfChunk.length][];
        for (int i = 0; i < arrays.length; i++) {
            int chunk = places == null ? 0 : chunkAt(places[first + i]);
            if (arrayOfChunk[chunk] == null) {
                LazyNumbers lazy = lazyRows(first + i);
                arrayOfChunk[chunk] = lazy instanceof Overlapping windows
                        ? windows.source
                        : lazy != null ? lazy : source(first + i).array();
                if (lazy instanceof Overlapping windows) {
                    startsOfChunk[chunk] = windows.starts;
                }
                allLie &= lazy == null || lazy instanceof Overlapping;
            }
            arrays[i] = arrayOfChunk[chunk];
            starts[i] =
                    startsOfChunk[chunk] != null ? startsOfChunk[chunk][selection.row(first + i)] : startOf(first + i);
        }
        return allLie;
    }

    /** Loads the first five cache lines of each row, which halves the time. The hardware follows longer rows. */
    private void warm(Object[] arrays, int[] starts) {
        int line = CACHE_LINE / Float.BYTES;
        int second = Math.min(line, width - 1);
        int third = Math.min(2 * line, width - 1);
        int fourth = Math.min(3 * line, width - 1);
        int fifth = Math.min(4 * line, width - 1);
        int bits = 0;
        for (int i = 0; i < starts.length; i++) {
            float[] row = (float[]) arrays[i];
            int at = starts[i];
            bits += Float.floatToRawIntBits(
                    row[at] + row[at + second] + row[at + third] + row[at + fourth] + row[at + fifth]);
        }
        if (bits == 1) {
            Thread.onSpinWait(); // Harmless, and it keeps the compiler from dropping the loads.
        }
    }

    private int startOf(int i) {
        return shapeOfLists == null
                ? selection.row(i) * width
                : ((ListStorage) view.source(i)).startOf(selection.row(i), shapeOfLists);
    }

    private @Nullable LazyNumbers lazyRows(int i) {
        return shapeOfLists == null ? source(i).lazyRows() : null;
    }

    private DenseStorage source(int i) {
        Storage source = view.source(i);
        return source instanceof DenseStorage dense ? dense : requireNonNull(((ListStorage) source).numbers());
    }
}
