package dev.millrace.rows;

import dev.millrace.Internal;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.Elements;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.StructStorage;
import java.util.Arrays;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One row of {@link Rows}, read by column name. Its values are those that {@link Column#get} returns. */
public final class Row {
    final StructStorage chunk;
    final int row;

    /** The size of the Java value that it stands for, or -1. */
    private final long standsFor;

    Row(StructStorage chunk, int row) {
        this(chunk, row, -1);
    }

    private Row(StructStorage chunk, int row, long standsFor) {
        this.chunk = chunk;
        this.row = row;
        this.standsFor = standsFor;
    }

    /**
     * Returns this row such that {@link #bytes()} gives it the size of the Java value that it was made from.
     *
     * @hidden
     */
    @Internal
    public Row standingFor(long bytes) {
        return new Row(chunk, row, bytes);
    }

    /** Whether it is no more than its place in a chunk. */
    boolean isPlain() {
        return standsFor < 0;
    }

    public Schema schema() {
        return chunk.schema;
    }

    /** Whether the row has no value in this column. The typed getters throw for such a one. */
    public boolean isMissing(String name) {
        return field(name).isMissing(row);
    }

    /** Returns the value, or null if it is missing. */
    public @Nullable Object get(String name) {
        return field(name).get(row);
    }

    /** Returns the value, which must be present and of this class. */
    public <T> T get(String name, Class<T> type) {
        Object value = get(name);
        if (!type.isInstance(value)) {
            throw mismatch(name, "a " + type.getSimpleName());
        }
        return type.cast(value);
    }

    /** Returns a number that must be present and whole. */
    public long getLong(String name) {
        DenseStorage vector = scalar(name);
        return Elements.getLong(vector.layout.element(), vector.array(), row);
    }

    /** Returns a number that must be present. */
    public double getDouble(String name) {
        DenseStorage vector = scalar(name);
        return Elements.getDouble(vector.layout.element(), vector.array(), row);
    }

    /** Returns a text that must be present. */
    public String getString(String name) {
        return get(name, String.class);
    }

    /** Returns an array of numbers that must be present. */
    public Tensor getTensor(String name) {
        return get(name, Tensor.class);
    }

    /** Returns a modifiable copy, with null for each missing value. */
    public Map<String, @Nullable Object> toMap() {
        return chunk.value(row);
    }

    /** Returns about how much memory the row takes. */
    public long bytes() {
        return standsFor >= 0 ? standsFor : chunk.bytes(row);
    }

    private Storage field(String name) {
        return chunk.fields[chunk.schema.positionOf(name)];
    }

    private DenseStorage scalar(String name) {
        if (field(name) instanceof DenseStorage vector && vector.layout.shape().isEmpty() && !vector.isMissing(row)) {
            return vector;
        }
        throw mismatch(name, "one number");
    }

    private DataException mismatch(String name, String wanted) {
        return new DataException(
                isMissing(name)
                        ? "Column \"" + name + "\" is missing in this row; check isMissing first"
                        : "Column \"" + name + "\" holds " + field(name).type() + ", not " + wanted);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Row that
                && schema().names().equals(that.schema().names())
                && Arrays.deepEquals(
                        toMap().values().toArray(), that.toMap().values().toArray());
    }

    @Override
    public int hashCode() {
        return Arrays.deepHashCode(toMap().values().toArray());
    }

    @Override
    public String toString() {
        return toMap().toString();
    }
}
