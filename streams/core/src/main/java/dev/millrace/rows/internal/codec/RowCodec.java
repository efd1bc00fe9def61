package dev.millrace.rows.internal.codec;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.Split;
import dev.millrace.rows.internal.collate.ColumnBuilder;
import dev.millrace.rows.internal.storage.Buffers;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.StructStorage;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Rows of one schema as bytes, each row by itself, so that any can be read without the others. The layout is part of the cache's
 * format: a flag for each dense column that is missing, the dense columns as {@link PackedRows}, and then the other values.
 */
public final class RowCodec {
    private final Schema schema;
    private final List<String> dense;
    private final List<String> others;
    private final @Nullable PackedRows packed;

    /** Throws a {@link DataException} if there is an object column. */
    public RowCodec(Schema schema) {
        this.schema = schema;
        schema.toMap().forEach((name, type) -> {
            if (ColumnType.contains(type, ColumnType.OBJECT::equals)) {
                throw new DataException("Column \"" + name
                        + "\" holds Java objects, which cannot be stored or sent; convert it in a map");
            }
        });
        dense = schema.names().stream()
                .filter(name -> schema.type(name).layout() != null)
                .toList();
        others = schema.names().stream()
                .filter(name -> schema.type(name).layout() == null)
                .toList();
        Map<String, ColumnType> layouts = new LinkedHashMap<>();
        dense.forEach(name -> layouts.put(name, requireNonNull(schema.type(name).layout())));
        packed = dense.isEmpty() ? null : new PackedRows(Schema.of(layouts));
    }

    /** Returns a buffer for each row. */
    public List<ByteBuffer> encode(Rows rows) {
        List<DenseStorage> vectors = dense.stream()
                .map(name -> (DenseStorage) rows.column(name).view().stored())
                .toList();
        int fixed = Math.toIntExact(dense.size()
                + vectors.stream().mapToLong(vector -> vector.bytes(0)).sum());
        List<ByteBuffer> encoded = new ArrayList<>(rows.size());
        for (int row = 0; row < rows.size(); row++) {
            ValueCodec.Output rest = new ValueCodec.Output();
            for (String name : others) {
                ValueCodec.write(rest, schema.type(name), rows.get(row).get(name));
            }
            ByteBuffer bytes = ByteBuffer.allocate(Math.addExact(fixed, rest.size()))
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .position(dense.size());
            for (int i = 0; i < vectors.size(); i++) {
                DenseStorage vector = vectors.get(i);
                bytes.put(i, (byte) (vector.isMissing(row) ? 1 : 0));
                Buffers.output(vector.layout.element(), bytes).put(0, vector.array(), row * vector.width, vector.width);
                bytes.position(bytes.position() + (int) vector.bytes(0));
            }
            encoded.add(bytes.put(rest.written()).flip());
        }
        return encoded;
    }

    /** Reads each row from its buffer's position, and moves that. */
    public Rows decode(List<ByteBuffer> rows) {
        BitSet[] missing =
                Stream.generate(() -> new BitSet(0)).limit(dense.size()).toArray(BitSet[]::new);
        for (int row = 0; row < rows.size(); row++) {
            ByteBuffer bytes = rows.get(row).order(ByteOrder.LITTLE_ENDIAN);
            for (BitSet flags : missing) {
                if (bytes.get() != 0) {
                    flags.set(row);
                }
            }
        }
        Storage[] fields = new Storage[schema.size()];
        if (packed != null) {
            Rows numbers = packed.unpack(rows);
            for (int i = 0; i < missing.length; i++) {
                String name = dense.get(i);
                fields[schema.positionOf(name)] = new DenseStorage(
                        schema.type(name),
                        rows.size(),
                        ((DenseStorage) numbers.column(name).view().stored()).array(),
                        missing[i]);
            }
            for (ByteBuffer bytes : rows) {
                bytes.position(bytes.position() + packed.rowBytes);
            }
        }
        for (String name : others) {
            ColumnType type = schema.type(name);
            fields[schema.positionOf(name)] = ColumnBuilder.convert(
                    rows.stream().map(bytes -> ValueCodec.read(bytes, type)).toArray(), type);
        }
        return new StructStorage(schema, fields, rows.size(), new BitSet(0))
                .rows(Origins.range(Split.INDEXED, 0, rows.size()));
    }
}
