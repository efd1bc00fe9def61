package dev.millrace.rows.internal.storage;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ColumnType.Dense;
import dev.millrace.rows.ElementType;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * Copies the selected rows of a dense column out of their chunks. Shuffled rows are rarely in the processor's cache, so
 * the loops are kept tight enough for many loads to wait for memory together.
 */
public final class Gather {
    private static final int BLOCK = 256;
    private static final int CACHE_LINE = 64;

    private final ElementType type;
    private final int width;
    private final Selection selection;
    private final int field;

    // Where the rows of the current block are.
    private final Object[] arrays;
    private final int[] starts;
    private int count;

    public Gather(Dense layout, Selection selection, int field) {
        type = layout.element();
        width = layout.width();
        this.selection = selection;
        this.field = field;
        arrays = new Object[Math.min(BLOCK, selection.size)];
        starts = new int[arrays.length];
    }

    public void into(ByteBuffer buffer) {
        if (selection.size > 0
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
        into((at, array, start, length) -> System.arraycopy(array, start, copy.array(), at, length));
        for (int i = 0; i < selection.size && !selection.plain; i++) {
            if (source(i).isMissing(selection.row(i))) {
                copy.missing.set(i);
            }
        }
        return copy;
    }

    private void into(Buffers.Output output) {
        if (selection.isRange() && selection.size > 0) {
            output.put(0, source(0).array(), selection.row(0) * width, selection.size * width);
            return;
        }
        for (int first = 0; width > 0 && first < selection.size; first += BLOCK) {
            locate(first);
            if (width == 1) {
                output.put(first, scalars(), 0, count);
            } else {
                warm();
                copyRows(output, first);
            }
        }
    }

    private void locate(int first) {
        count = Math.min(BLOCK, selection.size - first);
        for (int i = 0; i < count; i++) {
            starts[i] = selection.row(first + i) * width;
        }
        if (selection.isOfOneChunk()) {
            Arrays.fill(arrays, source(0).array());
        } else {
            for (int i = 0; i < count; i++) {
                arrays[i] = source(first + i).array();
            }
        }
    }

    private void copyRows(Buffers.Output output, int first) {
        for (int i = 0; i < count; i++) {
            output.put((first + i) * width, arrays[i], starts[i], width);
        }
    }

    private Object scalars() {
        Object block = Elements.allocate(type, count);
        if (block instanceof long[] longs) {
            for (int i = 0; i < longs.length; i++) {
                longs[i] = ((long[]) arrays[i])[starts[i]];
            }
        } else if (block instanceof float[] floats) {
            for (int i = 0; i < floats.length; i++) {
                floats[i] = ((float[]) arrays[i])[starts[i]];
            }
        } else {
            for (int i = 0; i < count; i++) {
                System.arraycopy(arrays[i], starts[i], block, i, 1);
            }
        }
        return block;
    }

    /** Loads the first five cache lines of each float32 row, which halves the time. The hardware follows longer rows. */
    private void warm() {
        if (type != ElementType.FLOAT32) {
            return;
        }
        int line = CACHE_LINE / Float.BYTES;
        int second = Math.min(line, width - 1);
        int third = Math.min(2 * line, width - 1);
        int fourth = Math.min(3 * line, width - 1);
        int fifth = Math.min(4 * line, width - 1);
        int bits = 0;
        for (int i = 0; i < count; i++) {
            float[] row = (float[]) arrays[i];
            int at = starts[i];
            bits += Float.floatToRawIntBits(
                    row[at] + row[at + second] + row[at + third] + row[at + fourth] + row[at + fifth]);
        }
        if (bits == 1) {
            Thread.onSpinWait(); // Harmless, and it keeps the compiler from dropping the loads.
        }
    }

    private DenseStorage source(int i) {
        return (DenseStorage) selection.chunk(i).fields[field];
    }
}
