package dev.millrace.files.internal.arrow;

import dev.millrace.files.internal.StoredValues;
import dev.millrace.internal.Bytes;
import dev.millrace.internal.Shown;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.internal.collate.ColumnBuilder;
import dev.millrace.rows.internal.storage.ObjectStorage;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.TextAppender;
import dev.millrace.rows.internal.storage.TextStorage;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.arrow.flatbuf.Decimal;
import org.apache.arrow.flatbuf.FixedSizeBinary;
import org.apache.arrow.flatbuf.Type;
import org.jspecify.annotations.Nullable;

/** Reads some rows of a field whose values are runs of bytes: text, binary values and decimals. */
record ArrowBytes(ArrowBody body, ArrowPlace place, long from, int count, BitSet missing) {
    private static final int VIEW_BYTES = 16;

    /** A view holds a value of up to so many bytes itself. */
    private static final int INLINE_BYTES = 12;

    Storage read(ColumnType declared) throws IOException {
        ArrowField field = place.field();
        TextStorage runs = runs();
        ColumnType type = field.type();
        if (field.kind() == Type.Decimal) {
            int scale = field.as(new Decimal()).scale();
            return ColumnBuilder.convert(
                    each(runs, bytes -> decimalOf(bytes, scale)), declared.equals(ColumnType.STRING) ? declared : type);
        }
        if (field.isUuid()) {
            return new ObjectStorage(type, each(runs, StoredValues::uuid));
        }
        if (type.equals(ColumnType.BYTES) && !declared.equals(ColumnType.STRING)) {
            return new ObjectStorage(type, each(runs, bytes -> bytes));
        }
        int end = runs.offsets()[count];
        boolean valid = Bytes.isUtf8(runs.utf8(), 0, end);
        for (int start : runs.offsets()) {
            valid &= start == end || !Bytes.isContinuation(runs.utf8()[start]);
        }
        if (!valid) {
            throw new DataException("column " + Shown.quoted(field.name()) + " has text that is not UTF-8");
        }
        return runs;
    }

    /** The result has not been checked to be text. */
    private TextStorage runs() throws IOException {
        ArrowField field = place.field();
        if (field.kind() == Type.Utf8View || field.kind() == Type.BinaryView) {
            return views();
        }
        boolean even = place.buffers() == 2;
        Bounds bounds = even
                ? Bounds.even(
                        from,
                        count,
                        field.kind() == Type.Decimal
                                ? field.as(new Decimal()).bitWidth() / Byte.SIZE
                                : field.as(new FixedSizeBinary()).byteWidth())
                : Bounds.read(
                        body,
                        place.buffer() + 1,
                        field.kind() == Type.LargeUtf8 || field.kind() == Type.LargeBinary,
                        from,
                        count);
        int[] offsets = bounds.offsets();
        byte[] bytes = body.copy(place.buffer() + (even ? 1 : 2), bounds.first(), offsets[count]);
        if (bounds.areEmptyIn(missing)) {
            return new TextStorage(bytes, offsets, missing, bounds.longest());
        }
        TextAppender kept = new TextAppender(count, bytes.length);
        for (int row = 0; row < count; row++) {
            if (missing.get(row)) {
                kept.addMissing(1);
            } else {
                kept.add(bytes, offsets[row], offsets[row + 1]);
            }
        }
        return kept.texts();
    }

    /** A view is a length, and then the value, or its start and which buffer has it where. */
    private TextStorage views() throws IOException {
        byte[] stored = body.copy(place.buffer() + 1, from * VIEW_BYTES, (long) count * VIEW_BYTES);
        ByteBuffer views = ByteBuffer.wrap(stored).order(ByteOrder.LITTLE_ENDIAN);
        int[] starts = new int[place.buffers() - 2];
        int[] ends = new int[starts.length];
        Arrays.fill(starts, Integer.MAX_VALUE);
        for (int row = 0, at = 0; starts.length > 0 && row < count; row++, at += VIEW_BYTES) {
            if (views.getInt(at) > INLINE_BYTES && !missing.get(row)) {
                int buffer = views.getInt(at + 8);
                starts[buffer] = Math.min(starts[buffer], views.getInt(at + 12));
                ends[buffer] = Math.max(ends[buffer], Math.addExact(views.getInt(at + 12), views.getInt(at)));
            }
        }
        byte[][] parts = new byte[starts.length][];
        for (int i = 0; i < parts.length; i++) {
            parts[i] = body.copy(place.buffer() + 2 + i, starts[i], Math.max(0, ends[i] - starts[i]));
        }
        TextAppender all = new TextAppender(count);
        for (int row = 0, at = 0; row < count; row++, at += VIEW_BYTES) {
            int length = views.getInt(at);
            if (missing.get(row)) {
                all.addMissing(1);
            } else if (length <= INLINE_BYTES) {
                all.add(stored, at + 4, at + 4 + Objects.checkIndex(length, VIEW_BYTES));
            } else {
                int buffer = views.getInt(at + 8);
                int start = views.getInt(at + 12) - starts[buffer];
                all.add(parts[buffer], start, start + length);
            }
        }
        return all.texts();
    }

    private @Nullable Object[] each(TextStorage runs, Function<byte[], Object> value) {
        return IntStream.range(0, count)
                .mapToObj(row -> missing.get(row)
                        ? null
                        : value.apply(Arrays.copyOfRange(runs.utf8(), runs.offsets()[row], runs.offsets()[row + 1])))
                .toArray();
    }

    private static BigDecimal decimalOf(byte[] littleEndian, int scale) {
        byte[] bigEndian = new byte[littleEndian.length];
        for (int i = 0; i < bigEndian.length; i++) {
            bigEndian[i] = littleEndian[bigEndian.length - 1 - i];
        }
        return new BigDecimal(new BigInteger(bigEndian), scale);
    }
}
