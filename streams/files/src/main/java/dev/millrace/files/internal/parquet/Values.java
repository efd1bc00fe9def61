package dev.millrace.files.internal.parquet;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.DataException;
import java.io.IOException;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.function.UnaryOperator;
import org.apache.parquet.bytes.ByteBufferInputStream;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ValuesType;
import org.apache.parquet.column.values.ValuesReader;
import org.apache.parquet.column.values.delta.DeltaBinaryPackingValuesReader;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.schema.PrimitiveType;
import org.jspecify.annotations.Nullable;

/** The values of a page that are not null, in order. */
interface Values {
    /** Returns the next ones, as the leaf's {@link Conversion} gives them. */
    Object next(int count);

    default void skip(int count) {
        // A few at a time, since values with a shared prefix are far larger than their page.
        for (int left = count; left > 0; left -= 16) {
            var unused = next(Math.min(left, 16));
        }
    }

    /** {@code data} has {@link Runs#PADDING} after its limit. {@code entries} counts nulls too. */
    static Values of(Encoding encoding, Node.Leaf leaf, ByteBuffer data, int entries, @Nullable Object dictionary)
            throws IOException {
        UnaryOperator<Object> convert = leaf.conversion().values();
        return switch (encoding) {
            case PLAIN -> new Plain(leaf, data);
            case PLAIN_DICTIONARY, RLE_DICTIONARY ->
                new Coded(
                        requireNonNull(dictionary, "a page has codes, and its column no dictionary"),
                        Runs.of(data, data.limit(), data.get()));
            case RLE -> {
                Runs bits = Runs.of(data.position(data.position() + Integer.BYTES), data.limit(), 1);
                yield count -> convert.apply(gather(new boolean[] {false, true}, bits.next(count)));
            }
            default -> rare(encoding, leaf, data, entries);
        };
    }

    /** Each distinct value was converted once. */
    record Coded(Object dictionary, Runs codes) implements Values {
        @Override
        public Object next(int count) {
            return gather(dictionary, codes.next(count));
        }

        @Override
        public void skip(int count) {
            codes.skip(count);
        }
    }

    private static Object gather(Object dictionary, int[] codes) {
        if (dictionary instanceof float[] values) {
            float[] picked = new float[codes.length];
            for (int i = 0; i < codes.length; i++) {
                picked[i] = values[codes[i]];
            }
            return picked;
        }
        if (dictionary instanceof long[] values) {
            long[] picked = new long[codes.length];
            for (int i = 0; i < codes.length; i++) {
                picked[i] = values[codes[i]];
            }
            return picked;
        }
        if (dictionary instanceof int[] values) {
            int[] picked = new int[codes.length];
            for (int i = 0; i < codes.length; i++) {
                picked[i] = values[codes[i]];
            }
            return picked;
        }
        if (dictionary instanceof double[] values) {
            double[] picked = new double[codes.length];
            for (int i = 0; i < codes.length; i++) {
                picked[i] = values[codes[i]];
            }
            return picked;
        }
        if (dictionary instanceof Object[] values) {
            Object[] picked = new Object[codes.length];
            for (int i = 0; i < codes.length; i++) {
                picked[i] = values[codes[i]];
            }
            return picked;
        }
        Object picked = Array.newInstance(dictionary.getClass().getComponentType(), codes.length);
        for (int i = 0; i < codes.length; i++) {
            System.arraycopy(dictionary, codes[i], picked, i, 1);
        }
        return picked;
    }

    /** The delta and byte-stream encodings go through parquet-java, a call for each value. */
    private static Values rare(Encoding encoding, Node.Leaf leaf, ByteBuffer data, int entries) throws IOException {
        checkDeltas(encoding, ByteBufferInputStream.wrap(data.slice()), entries);
        ValuesReader reader = readerOf(encoding, leaf, ValuesType.VALUES);
        reader.initFromPage(entries, ByteBufferInputStream.wrap(data.slice()));
        return count -> {
            Object stored = Plain.allocate(leaf, count);
            for (int i = 0; i < count; i++) {
                switch (leaf.element().getType()) {
                    case INT32 -> ((int[]) stored)[i] = reader.readInteger();
                    case INT64 -> ((long[]) stored)[i] = reader.readLong();
                    case FLOAT -> ((float[]) stored)[i] = reader.readFloat();
                    case DOUBLE -> ((double[]) stored)[i] = reader.readDouble();
                    default -> ((Object[]) stored)[i] = reader.readBytes().getBytes();
                }
            }
            return leaf.conversion().values().apply(stored);
        };
    }

    /** parquet-java allocates whatever a header claims. */
    private static void checkDeltas(Encoding encoding, ByteBufferInputStream in, int entries) throws IOException {
        int headers =
                encoding == Encoding.DELTA_BYTE_ARRAY ? 2 : encoding.name().startsWith("DELTA") ? 1 : 0;
        for (; headers > 0; headers--) {
            in.mark(Integer.MAX_VALUE);
            for (int most : new int[] {1 << 20, 1 << 20, entries}) {
                if (Integer.compareUnsigned(BytesUtils.readUnsignedVarInt(in), most) > 0) {
                    throw new DataException("a page is damaged: its deltas claim more values than it has");
                }
            }
            in.reset();
            if (headers > 1) {
                new DeltaBinaryPackingValuesReader().initFromPage(entries, in);
            }
        }
    }

    static ValuesReader readerOf(Encoding encoding, Node.Leaf leaf, ValuesType of) {
        String type = leaf.element().getType().name().replaceFirst("^BYTE_ARRAY$", "BINARY");
        PrimitiveType primitive = new PrimitiveType(
                org.apache.parquet.schema.Type.Repetition.REQUIRED,
                PrimitiveType.PrimitiveTypeName.valueOf(type),
                leaf.element().getType_length(),
                leaf.path());
        return org.apache.parquet.column.Encoding.valueOf(encoding.name())
                .getValuesReader(
                        new ColumnDescriptor(
                                new String[] {leaf.path()}, primitive, leaf.maxRepetition(), leaf.present()),
                        of);
    }
}
