package dev.millrace.rows.internal.storage;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Named vectors of one size: a struct column, or all the columns of a chunk. */
public final class StructStorage implements Storage {
    public final Schema schema;
    public final Storage[] fields;
    /** Whether all fields are dense, so that every row has the same size. */
    final boolean dense;

    /** Whether no field has a missing value. */
    final boolean complete;

    private final int size;
    public final BitSet missing;
    private final long denseBytes;
    private final Storage[] varying;

    /** What fitted features make of the rows from {@code first} on. It is worked out while they are in the processor's cache. */
    public record Encoded(StructStorage rows, int first) {}

    public final @Nullable Encoded encoded;

    public StructStorage(Schema schema, Storage[] fields, int size, BitSet missing) {
        this(schema, fields, size, missing, null);
    }

    private StructStorage(Schema schema, Storage[] fields, int size, BitSet missing, @Nullable Encoded encoded) {
        this.encoded = encoded;
        this.schema = schema;
        this.fields = fields;
        this.size = size;
        this.missing = missing;
        boolean anyMissing = false;
 long bytes = 0; List<Storage> others = new ArrayList<>();
        for (Storage field : fields) {
 anyMissing |= field.hasMissing();
            if (field instanceof DenseStorage) {
                bytes += field.bytes(0);
            } else {
                others.add(field);
            }
        }
        denseBytes = bytes;
        varying = others.toArray(Storage[]::new);
        dense = others.isEmpty();
        complete = !anyMissing;
    }

    /** Takes the fields in the map's order. */
    public static StructStorage of(Map<String, Storage> fields, int size, BitSet missing) {
        Map<String, ColumnType> types = new LinkedHashMap<>();
        fields.forEach((name, field) -> types.put(name, field.type()));
        return new StructStorage(Schema.of(types), fields.values().toArray(Storage[]::new), size, missing);
    }

    @Override
    public ColumnType type() {
        return new ColumnType.Struct(schema);
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public boolean isMissing(int row) {
        return missing.get(row);
    }

    @Override
    public boolean hasMissing() {
        return !missing.isEmpty();
    }

    @Override
    public Map<String, @Nullable Object> value(int row) {
        Map<String, @Nullable Object> values = new LinkedHashMap<>();
        for (int i = 0; i < fields.length; i++) {
            values.put(schema.names().get(i), fields[i].get(row));
        }
        return values;
    }

    @Override
    public long bytes(int row) {
        long bytes = denseBytes;
        for (Storage field : varying) {
            bytes += field.bytes(row);
        }
        return bytes;
    }

    @Override
    public long bytes(int from, int to) {
        long bytes = denseBytes * (to - from);
        for (Storage field : varying) {
            bytes += field.bytes(from, to);
        }
        return bytes;
    }

    public StructStorage with(@Nullable Encoded other) {
        return new StructStorage(schema, fields, size, missing, other);
    }

    /** Returns this as a table. */
    public Rows rows(Origins origins) {
        return new Rows(schema, new Selection(this), origins);
    }
}
