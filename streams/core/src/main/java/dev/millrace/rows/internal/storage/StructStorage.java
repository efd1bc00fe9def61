package dev.millrace.rows.internal.storage;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.Split;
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

    /** Whether no field has a missing value. */
    final boolean complete;

    private final int size;
    public final BitSet missing;
    private final long evenBytes;
    private final Storage[] varying;

    public StructStorage(Schema schema, Storage[] fields, int size, BitSet missing) {

        this.schema = schema;
        this.fields = fields;
        this.size = size;
        this.missing = missing;
        boolean anyMissing = false;
        long bytes = 0;
        List<Storage> others = new ArrayList<>();
        for (Storage field : fields) {
            anyMissing |= field.hasMissing();
            if (field.bytesOfEach() >= 0) {
                bytes += field.bytesOfEach();
            } else {
                others.add(field);
            }
        }
        evenBytes = bytes;
        varying = others.toArray(Storage[]::new);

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
        long bytes = evenBytes;
        for (Storage field : varying) {
            bytes += field.bytes(row);
        }
        return bytes;
    }

    @Override
    public long bytes(int from, int to) {
        long bytes = evenBytes * (to - from);
        for (Storage field : varying) {
            bytes += field.bytes(from, to);
        }
        return bytes;
    }

    @Override
    public long bytesOfEach() {
        return varying.length == 0 ? evenBytes : -1;
    }

    /** Returns a table's columns in storage of their own. */
    public static StructStorage of(Rows table) {
        Storage[] fields = table.schema().names().stream()
                .map(name -> table.column(name).view().stored())
                .toArray(Storage[]::new);
        return new StructStorage(table.schema(), fields, table.size(), new BitSet(0));
    }

    /** Returns this as a table that counts its rows from 0. */
    public Rows rows() {
        return rows(Origins.range(Split.INDEXED, 0, size));
    }

    /** Returns the array of a field that has a layout. */
    public Object numbers(String field) {
        return ((DenseStorage) fields[schema.positionOf(field)]).array();
    }

    /** Returns this as a table. */
    public Rows rows(Origins origins) {
        return new Rows(schema, new Selection(this), origins);
    }
}
