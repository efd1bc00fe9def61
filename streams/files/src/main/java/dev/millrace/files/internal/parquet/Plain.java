package dev.millrace.files.internal.parquet;

import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.internal.storage.Buffers;
import dev.millrace.rows.internal.storage.Elements;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.TextAppender;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Values that are stored one after another, as dictionaries are too. */
final class Plain implements Values {
    private static final int INT96_BYTES = 12;

    private final Node.Leaf leaf;
    private final ByteBuffer data;
    private int booleans;

    Plain(Node.Leaf leaf, ByteBuffer data) {
        this.leaf = leaf;
        this.data = data;
    }

    /** Returns an array of the leaf's stored type. */
    static Object allocate(Node.Leaf leaf, int count) {
        ElementType element = elementOf(leaf);
        return element == null ? new Object[count] : Elements.allocate(element, count);
    }

    /** Returns null for the binary types. */
    static @Nullable ElementType elementOf(Node.Leaf leaf) {
        return switch (leaf.element().getType()) {
            case BOOLEAN -> ElementType.BOOL;
            case INT32 -> ElementType.INT32;
            case INT64 -> ElementType.INT64;
            case FLOAT -> ElementType.FLOAT32;
            case DOUBLE -> ElementType.FLOAT64;
            case INT96, BYTE_ARRAY, FIXED_LEN_BYTE_ARRAY -> null;
        };
    }

    @Override
    public Storage next(int count) {
        ElementType element = elementOf(leaf);
        need(((long) booleans + count + 7) / Byte.SIZE);
        if (element == null && leaf.conversion().equals(Conversion.UTF8)) {
            return texts(count);
        }
        Object stored = allocate(leaf, count);
        if (stored instanceof boolean[] bits) {
            for (int i = 0; i < count; i++, booleans++) {
                bits[i] = (data.get(data.position() + booleans / Byte.SIZE) >> (booleans % Byte.SIZE) & 1) == 1;
            }
        } else if (element != null) {
            copy(element, count, stored, 0);
        } else {
            for (int i = 0; i < count; i++) {
                byte[] value = new byte[nextLength()];
                data.get(value);
                ((Object[]) stored)[i] = value;
            }
        }
        return leaf.conversion().apply(stored);
    }

    @Override
    public void next(int count, Object numbers, int at) {
        ElementType element = elementOf(leaf);
        if (element != null && element != ElementType.BOOL && leaf.conversion().changesNothing()) {
            copy(element, count, numbers, at);
        } else {
            Values.super.next(count, numbers, at);
        }
    }

    private void copy(ElementType element, int count, Object numbers, int at) {
        int bytes = need((long) count * element.bytes());
        Buffers.read(element, data, numbers, at, count);
        data.position(data.position() + bytes);
    }

    @SuppressWarnings("ByteBufferBackingArray") // It wraps a whole array.
    private Storage texts(int count) {
        TextAppender texts = new TextAppender(count);
        for (int i = 0; i < count; i++) {
            int end = nextLength() + data.position();
            ParquetTexts.add(data.array(), data.position(), end, texts);
            data.position(end);
        }
        return texts.finish();
    }

    @Override
    public void skip(int count) {
        ElementType element = elementOf(leaf);
        if (element == ElementType.BOOL) {
            booleans += count;
            return;
        }
        for (int i = 0; i < (element == null ? count : 1); i++) {
            int bytes = element == null ? nextLength() : need((long) count * element.bytes());
            data.position(data.position() + bytes);
        }
    }

    private int nextLength() {
        return need(
                switch (leaf.element().getType()) {
                    case BYTE_ARRAY -> data.getInt();
                    case INT96 -> INT96_BYTES;
                    default -> leaf.element().getType_length();
                });
    }

    private int need(long bytes) {
        if (bytes < 0 || bytes > data.remaining()) {
            throw new DataException("a page is damaged: it ends before its values do");
        }
        return (int) bytes;
    }
}
