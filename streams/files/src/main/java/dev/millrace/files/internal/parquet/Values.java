package dev.millrace.files.internal.parquet;

import dev.millrace.rows.DataException;
import dev.millrace.rows.internal.storage.Elements;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.TextAppender;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.parquet.bytes.ByteBufferInputStream;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ValuesType;
import org.apache.parquet.column.values.ValuesReader;
import org.apache.parquet.column.values.delta.DeltaBinaryPackingValuesReader;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.schema.PrimitiveType;

/** The values of a page that are not null, in order. */
interface Values {
    /** Returns the next ones, as the leaf's {@link Conversion} gives them. */
    Storage next(int count);
    /** Like {@link #next}, for numbers, into an array of their type. */
    default void next(int count, Object numbers, int at) {
        System.arraycopy(Conversion.arrayOf(next(count)), 0, numbers, at, count);
    }

    default void skip(int count) {
        // A few at a time, since values with a shared prefix are far larger than their page.
        for (int left = count; left > 0; left -= 16) {
            var unused = next(Math.min(left, 16));
        }
    }

    /** {@code data} has {@link Runs#PADDING} after its limit. {@code entries} counts nulls too. */
    static Values of(Encoding encoding, Node.Leaf leaf, ByteBuffer data, int entries) throws IOException {
        return switch (encoding) {
            case PLAIN -> new Plain(leaf, data);

            case RLE -> {
                Runs bits = Runs.of(data.position(data.position() + Integer.BYTES), data.limit(), 1);
                yield count -> leaf.conversion().apply(Elements.pick(new boolean[] {false, true}, bits.next(count)));
            }
            default -> rare(encoding, leaf, data, entries);
        };
    }

    /** {@code scratch} has room for some codes. */
    record Coded(Dictionary dictionary, Runs codes, int[] scratch) implements Values {
        @Override
        public void next(int count, Object numbers, int at) {
            dictionary.warmFor(count);
            for (int done = 0; done < count; done += scratch.length) {
                int some = Math.min(scratch.length, count - done);
                codes.next(scratch, some);
                Elements.pick(Conversion.arrayOf(dictionary.values()), scratch, some, numbers, at + done);
            }
        }

        @Override
        public Storage next(int count) {
            return dictionary.lookUp(codes.next(count));
        }

        @Override
        public void skip(int count) {
            codes.skip(count);
        }
    }

    /** The delta and byte-stream encodings go through parquet-java, a call for each value. */
    private static Values rare(Encoding encoding, Node.Leaf leaf, ByteBuffer data, int entries) throws IOException {
        checkDeltas(encoding, ByteBufferInputStream.wrap(data.slice()), entries);
        ValuesReader reader = readerOf(encoding, leaf, ValuesType.VALUES);
        reader.initFromPage(entries, ByteBufferInputStream.wrap(data.slice()));
        if (leaf.conversion().equals(Conversion.UTF8)) {
            return count -> {
                TextAppender texts = new TextAppender(count);
                for (int i = 0; i < count; i++) {
                    byte[] text = reader.readBytes().getBytesUnsafe();
                    ParquetTexts.add(text, 0, text.length, texts);
                }
                return texts.finish();
            };
        }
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
            return leaf.conversion().apply(stored);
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
