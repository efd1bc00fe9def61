package dev.millrace.rows.internal.storage;

import dev.millrace.rows.ElementType;
import dev.millrace.rows.Row;
import dev.millrace.rows.SparseVector;
import dev.millrace.rows.Tensor;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Estimates the memory of rows that are Java values, one after another. What a field of a user's object shares with the row
 * before, such as a tokenizer, is no part of the row. The result depends on the values alone, so it may decide an order.
 */
public final class Weigher {
    /** What any object is taken to cost, beside its arrays and text. */
    private static final int OBJECT_BYTES = 24;

    // A user's object may lead anywhere, also in a circle, so it is only sampled.
    private static final int DEEPEST_FIELD = 8;
    private static final int MOST_VISITS = 512;
    private static final int SAMPLED_ITEMS = 8;

    private static final ClassValue<List<Field>> FIELDS = new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
            return Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass)
                    // Newer JDKs close what older ones opened, and the weight must be the same on all.
                    .filter(each -> !each.getName().startsWith("java."))
                    .flatMap(each -> Arrays.stream(each.getDeclaredFields()))
                    .filter(field -> !Modifier.isStatic(field.getModifiers()) && !field.isSynthetic())
                    .filter(field -> !field.getType().isPrimitive() && field.trySetAccessible())
                    .toList();
        }
    };

    private @Nullable Map<Field, @Nullable Object> lastSeen;
    private boolean started;
    private long objects;
    private int visitsLeft;

    /** Takes a row as the one before the next, only to learn what is shared. With null, nothing is. */
    public Weigher follow(@Nullable Object row) {
        next(row);
        started = true;
        return this;
    }

    /**
     * Returns the weight of the next row. The first has none before it, so all that its objects lead to counts as shared.
     *
     * @throws DataException if the row is past the {@link Limits}, as one that contains itself is
     */
    public long next(@Nullable Object row) {
        if (row instanceof Row view) {
            return view.bytes();
        }
        objects = 0;
        visitsLeft = MOST_VISITS;
        long bytes = data(row, 1);
        started = true;
        return bytes;
    }

    private long data(@Nullable Object value, int depth) {
        Limits.checkItems(++objects);
        long flat = flatBytes(value);
        if (value == null || flat >= 0) {
            return OBJECT_BYTES + flat;
        }
        Collection<?> items = value instanceof Record ? componentsOf(value) : itemsOf(value);
        if (items == null) {
            return object(value, 1);
        }
        if (depth > Limits.MAX_DEPTH) {
            throw Limits.tooDeep();
        }
        int keys = value instanceof Map<?, ?> map ? map.size() : 0;
        objects += keys;
        long bytes = OBJECT_BYTES * (1L + keys);
        for (Object item : items) {
            bytes += data(item, depth + 1);
        }
        return bytes;
    }

    private long object(@Nullable Object value, int depth) {
        long flat = flatBytes(value);
        if (value == null || flat >= 0 || depth > DEEPEST_FIELD || --visitsLeft < 0) {
            return OBJECT_BYTES + Math.max(0, flat);
        }
        Collection<?> items = itemsOf(value);
        long bytes = 0;
        if (items != null) {
            int sampled = 0;
            for (Iterator<?> each = items.iterator(); sampled < SAMPLED_ITEMS && each.hasNext(); sampled++) {
                bytes += object(each.next(), depth + 1);
            }
            return OBJECT_BYTES + bytes * items.size() / Math.max(1, sampled);
        }
        for (Field field : FIELDS.get(value.getClass())) {
            Object held = read(field, value);
            if (isOwn(field, held)) {
                bytes += object(held, depth + 1);
            }
        }
        return OBJECT_BYTES + bytes;
    }

    @SuppressWarnings("ReferenceEquality") // Sharing is a matter of identity.
    private boolean isOwn(Field field, @Nullable Object held) {
        lastSeen = lastSeen != null ? lastSeen : new IdentityHashMap<>();
        return lastSeen.put(field, held) != held && started;
    }

    /** Returns -1 for a value that may hold others. */
    private static long flatBytes(@Nullable Object value) {
        if (value instanceof String text) {
            return 2L * text.length(); // First, since a test for a class is far faster than one for an interface.
        }
        if (value == null || value instanceof Number || value instanceof Enum) {
            return 0;
        }
        if (value instanceof CharSequence text) {
            return 2L * text.length();
        }
        if (value instanceof Tensor tensor) {
            return (long) tensor.size() * tensor.element().bytes();
        }
        if (value instanceof SparseVector sparse) {
            return (long) sparse.values().size()
                    * (Integer.BYTES + sparse.values().element().bytes());
        }
        if (value instanceof Row row) {
            return row.bytes();
        }
        if (value instanceof Buffer buffer) {
            return (long) buffer.remaining() * elementBytes(buffer);
        }
        Class<?> component = value.getClass().getComponentType();
        if (component == null || !component.isPrimitive()) {
            return -1;
        }
        ElementType element = Elements.typeOf(component);
        return (long) Array.getLength(value) * (element == null ? Character.BYTES : element.bytes());
    }

    private static int elementBytes(Buffer buffer) {
        if (buffer instanceof LongBuffer || buffer instanceof DoubleBuffer) {
            return Long.BYTES;
        }
        if (buffer instanceof IntBuffer || buffer instanceof FloatBuffer) {
            return Integer.BYTES;
        }
        return buffer instanceof ByteBuffer ? Byte.BYTES : Short.BYTES;
    }

    private static @Nullable Collection<?> itemsOf(Object value) {
        if (value instanceof Object[] items) {
            return Arrays.asList(items);
        }
        if (value instanceof RecordMap decoded && decoded.sharedKeys() != null) {
            return decoded.valuesInOrder();
        }
        if (value instanceof Optional<?> optional) {
            return optional.stream().toList();
        }
        return value instanceof Collection<?> items ? items : value instanceof Map<?, ?> map ? map.values() : null;
    }

    private static List<@Nullable Object> componentsOf(Object record) {
        List<@Nullable Object> values = new ArrayList<>();
        for (Field field : FIELDS.get(record.getClass())) {
            values.add(read(field, record));
        }
        return values;
    }

    private static @Nullable Object read(Field field, Object owner) {
        try {
            return field.get(owner);
        } catch (IllegalAccessException e) {
            throw new LinkageError(field + " was made accessible", e);
        }
    }
}
