package dev.millrace.rows;

import dev.millrace.rows.internal.storage.Elements;
import java.util.List;

/**
 * A sparse column in compressed sparse row form. Row {@code r} has the entries from {@code offsets[r]} up to
 * {@code offsets[r + 1]}.
 *
 * @param offsets int32, one more than there are rows
 * @param indices int32, the position of each entry in its row
 */
public record Csr(int width, Tensor offsets, Tensor indices, Tensor values) {
    static Csr of(ColumnType.Sparse type, List<SparseVector> rows) {
        int[] offsets = new int[rows.size() + 1];
        for (int row = 0; row < rows.size(); row++) {
            offsets[row + 1] = Math.addExact(offsets[row], rows.get(row).indices.length);
        }
        int[] indices = new int[offsets[rows.size()]];
        Object values = Elements.allocate(type.element(), indices.length);
        for (int row = 0; row < rows.size(); row++) {
            SparseVector vector = rows.get(row);
            System.arraycopy(vector.indices, 0, indices, offsets[row], vector.indices.length);
            System.arraycopy(vector.values().array(), 0, values, offsets[row], vector.indices.length);
        }
        return new Csr(
                type.width(),
                Tensor.of(offsets),
                Tensor.of(indices),
                Tensor.wrap(type.element(), new int[] {indices.length}, values));
    }
}
