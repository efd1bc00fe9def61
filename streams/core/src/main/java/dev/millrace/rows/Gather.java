package dev.millrace.rows;

import dev.millrace.rows.ColumnType.Dense;
import java.nio.ByteBuffer;

/** Copies the selected rows of a dense column out of their chunks. This is the one copy that a value gets. */
final class Gather {
    private Gather() {}

    static void into(ByteBuffer buffer, Dense layout, Selection selection, int field) {
        int width = layout.width();
        Buffers.Output output = Buffers.output(layout.element(), buffer);
        for (int i = 0; i < selection.size; i++) {
            output.put(i * width, source(selection, field, i).array, selection.row(i) * width, width);
        }
    }

    static DenseVector copy(ColumnType type, Selection selection, int field) {
        DenseVector copy = DenseVector.allocate(type, selection.size);
        int width = copy.width;
        for (int i = 0; i < selection.size; i++) {
            DenseVector source = source(selection, field, i);
            int row = selection.row(i);
            System.arraycopy(source.array, row * width, copy.array, i * width, width);
            if (source.isMissing(row)) {
                copy.missing.set(i);
            }
        }
        return copy;
    }

    private static DenseVector source(Selection selection, int field, int i) {
        return (DenseVector) selection.chunk(i).fields[field];
    }
}
