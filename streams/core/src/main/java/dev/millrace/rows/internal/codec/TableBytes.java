package dev.millrace.rows.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.internal.StoredJson;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.internal.collate.ColumnBuilder;
import dev.millrace.rows.internal.storage.Buffers;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.ListStorage;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.StructStorage;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Whole tables as bytes, a column at a time. The layout is part of the format of saved state. */
public final class TableBytes {
    private static final String KIND = "set of tables";
    private static final int FORMAT = 1;

    private TableBytes() {}

    /** No column may hold Java objects. */
    public static byte[] write(List<StructStorage> tables) {
        ObjectNode header = StoredJson.document(KIND, FORMAT);
        ArrayNode described = header.putArray("tables");
        tables.forEach(
                table -> described.addObject().put("rows", table.size()).set("schema", SchemaJson.write(table.schema)));
        ValueCodec.Output out = new ValueCodec.Output();
        out.room(
                tables.stream().mapToLong(table -> table.bytes(0, table.size())).sum());
        writeBytes(out, StoredJson.text(header).getBytes(UTF_8));
        tables.forEach(table -> write(out, table));
        ByteBuffer written = out.written();
        byte[] bytes = new byte[written.remaining()];
        written.get(bytes);
        return bytes;
    }

    public static List<StructStorage> read(byte[] bytes) {
        ByteBuffer in = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        List<StructStorage> tables = new ArrayList<>();
        for (JsonNode table :
                StoredJson.parse(new String(readBytes(in), UTF_8), KIND, FORMAT).required("tables")) {
            ColumnType type = new ColumnType.Struct(SchemaJson.schema(table.required("schema")));
            tables.add((StructStorage) read(in, type, table.required("rows").intValue()));
        }
        return tables;
    }

    private static void write(ValueCodec.Output out, Storage column) {
        if (column instanceof DenseStorage dense) {
            writeBytes(out, dense.missing.toByteArray());
            writeNumbers(out, dense.layout.element(), dense.array(), dense.size() * dense.width);
        } else if (column instanceof ListStorage list) {
            writeBytes(out, list.missing().toByteArray());
            out.room(Integer.BYTES).putInt(list.items().size());
            writeNumbers(out, ElementType.INT32, list.offsets(), list.size() + 1);
            write(out, list.items());
        } else if (column instanceof StructStorage struct) {
            writeBytes(out, struct.missing.toByteArray());
            Arrays.stream(struct.fields).forEach(field -> write(out, field));
        } else {
            IntStream.range(0, column.size()).forEach(row -> ValueCodec.write(out, column.type(), column.get(row)));
        }
    }

    private static Storage read(ByteBuffer in, ColumnType type, int size) {
        ColumnType.Dense layout = type.layout();
        if (layout != null) {
            BitSet missing = BitSet.valueOf(readBytes(in));
            return new DenseStorage(
                    type,
                    size,
                    Tensor.read(in, layout.element(), size * layout.width()).array(),
                    missing);
        }
        if (type instanceof ColumnType.ListOf list) {
            BitSet missing = BitSet.valueOf(readBytes(in));
            int items = in.getInt();
            return new ListStorage(
                    (int[]) Tensor.read(in, ElementType.INT32, size + 1).array(),
                    read(in, list.item(), items),
                    missing);
        }
        if (type instanceof ColumnType.Struct struct) {
            BitSet missing = BitSet.valueOf(readBytes(in));
            Storage[] fields = new Storage[struct.fields().size()];
            Arrays.setAll(fields, field -> read(in, struct.fields().types().get(field), size));
            return new StructStorage(struct.fields(), fields, size, missing);
        }
        @Nullable Object[] values = new Object[size];
        Arrays.setAll(values, row -> ValueCodec.read(in, type));
        return ColumnBuilder.convert(values, type);
    }

    private static void writeNumbers(ValueCodec.Output out, ElementType element, Object array, int count) {
        ByteBuffer room = out.room((long) count * element.bytes());
        Buffers.output(element, room).put(0, array, 0, count);
        room.position(room.position() + count * element.bytes());
    }

    private static void writeBytes(ValueCodec.Output out, byte[] bytes) {
        out.room(4L + bytes.length).putInt(bytes.length).put(bytes);
    }

    private static byte[] readBytes(ByteBuffer in) {
        return (byte[]) Tensor.read(in, ElementType.INT8, in.getInt()).array();
    }
}
