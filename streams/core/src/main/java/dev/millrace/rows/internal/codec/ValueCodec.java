package dev.millrace.rows.internal.codec;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.SparseVector;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.internal.collate.DenseValues;
import dev.millrace.rows.internal.storage.DenseStorage;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One value of a known type as little-endian bytes: a flag for whether it is there, and then its parts. */
final class ValueCodec {
    private ValueCodec() {}

    /** A buffer that grows. */
    static final class Output {
        private ByteBuffer buffer = ByteBuffer.allocate(0);

        ByteBuffer room(long bytes) {
            if (buffer.remaining() < bytes) {
                buffer = ByteBuffer.allocate(Math.toIntExact(buffer.position() + bytes + buffer.position() / 2 + 64))
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .put(buffer.flip());
            }
            return buffer;
        }

        int size() {
            return buffer.position();
        }

        ByteBuffer written() {
            return buffer.flip();
        }
    }

    static void write(Output out, ColumnType type, @Nullable Object value) {
        out.room(1).put((byte) (value == null ? 0 : 1));
        if (value == null) {
            return;
        }
        if (type.layout() != null) {
            DenseStorage one = DenseValues.build(type, new Object[] {value});
            writeNumbers(out, Tensor.wrap(one.layout.element(), new int[] {one.width}, one.array()));
        } else if (value instanceof String text) {
            // As chars, since UTF-8 would change half a surrogate pair.
            ByteBuffer room = out.room(4 + 2L * text.length()).putInt(text.length());
            text.chars().forEach(unit -> room.putChar((char) unit));
        } else if (value instanceof byte[] bytes) {
            out.room(4L + bytes.length).putInt(bytes.length).put(bytes);
        } else if (value instanceof Tensor tensor) {
            writeInts(out, tensor.shape());
            writeNumbers(out, tensor);
        } else if (value instanceof SparseVector sparse) {
            writeInts(out, sparse.indices());
            writeNumbers(out, sparse.values());
        } else if (type instanceof ColumnType.ListOf list) {
            out.room(4).putInt(((List<?>) value).size());
            ((List<?>) value).forEach(item -> write(out, list.item(), item));
        } else {
            ((ColumnType.Struct) type)
                    .fields()
                    .toMap()
                    .forEach((name, field) -> write(out, field, ((Map<?, ?>) value).get(name)));
        }
    }

    static @Nullable Object read(ByteBuffer in, ColumnType type) {
        if (in.get() == 0) {
            return null;
        }
        ColumnType.Dense layout = type.layout();
        if (layout != null) {
            return new DenseStorage(
                            type,
                            1,
                            Tensor.read(in, layout.element(), layout.width()).array(),
                            new BitSet(0))
                    .value(0);
        }
        if (type instanceof ColumnType.Struct struct) {
            Map<String, @Nullable Object> fields = new HashMap<>();
            struct.fields().toMap().forEach((name, field) -> fields.put(name, read(in, field)));
            return fields;
        }
        int count = Objects.checkIndex(in.getInt(), in.remaining() + 1);
        if (type instanceof ColumnType.ListOf list) {
            return IntStream.range(0, count)
                    .mapToObj(i -> read(in, list.item()))
                    .toList();
        }
        if (type.equals(ColumnType.STRING)) {
            String text = in.asCharBuffer().limit(count).toString();
            in.position(in.position() + 2 * count);
            return text;
        }
        if (type.equals(ColumnType.BYTES)) {
            return Tensor.read(in, ElementType.INT8, count).array();
        }
        int[] ints = (int[]) Tensor.read(in, ElementType.INT32, count).array();
        return type instanceof ColumnType.Sparse sparse
                ? SparseVector.of(
                        sparse.width(),
                        ints,
                        Tensor.read(in, sparse.element(), count).toDoubleArray())
                : Tensor.read(in, ((ColumnType.Ragged) type).element(), ints);
    }

    private static void writeInts(Output out, int[] values) {
        out.room(4).putInt(values.length);
        writeNumbers(out, Tensor.of(values));
    }

    private static void writeNumbers(Output out, Tensor tensor) {
        tensor.writeTo(out.room((long) tensor.size() * tensor.element().bytes()));
    }
}
