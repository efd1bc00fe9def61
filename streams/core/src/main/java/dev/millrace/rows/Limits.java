package dev.millrace.rows;

import dev.millrace.Internal;
import java.lang.reflect.Array;
import java.nio.Buffer;
import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The limits on one row's size and nesting, and the measure of a Java value that they and memory bounds use. */
@Internal
public final class Limits {
    /** The deepest that lists, sets, maps and records may nest, counting the row itself. */
    public static final int MAX_DEPTH = 32;

    /** The most values in the lists, sets, maps and records of one row: 2^24. A primitive array counts as one. */
    public static final int MAX_ITEMS = 1 << 24;

    /** What a small object, or one that cannot be looked into, is taken to cost. */
    private static final int OBJECT_BYTES = 24;

    private long bytes;
    private long objects;

    private Limits() {}

    /**
     * Returns about how much memory a value takes. The result depends on the value alone.
     *
     * @throws DataException if the value is past a limit, as one that contains itself is
     */
    public static long bytesOf(@Nullable Object value) {
        if (value instanceof Row row && row.standsFor >= 0) {
            return row.standsFor;
        }
        Limits walk = new Limits();
        walk.add(value, 1);
        return walk.bytes + walk.objects * OBJECT_BYTES;
    }

    static BadValue tooDeep() {
        return new BadValue("the value nests more than " + MAX_DEPTH + " levels deep, or contains itself");
    }

    static void checkItems(long count) {
        if (count > MAX_ITEMS) {
            throw new BadValue("the lists and maps of one row hold more than " + MAX_ITEMS
                    + " values; hold the numbers in arrays, or split the row");
        }
    }

    private void add(@Nullable Object value, int depth) {
        checkItems(++objects);
        if (value == null || value instanceof Number) {
            return;
        }
        if (value instanceof CharSequence text) {
            bytes += 2L * text.length();
        } else if (value instanceof Tensor tensor) {
            bytes += (long) tensor.size() * tensor.element().bytes();
        } else if (value instanceof SparseVector sparse) {
            bytes += (long) sparse.indices.length
                    * (Integer.BYTES + sparse.values().element().bytes());
        } else if (value instanceof Row row) {
            bytes += row.bytes();
        } else if (value instanceof Object[] items) {
            addAll(Arrays.asList(items), depth);
        } else if (value.getClass().isArray()) {
            bytes += Array.getLength(value) * elementBytes(value);
        } else if (value instanceof Buffer buffer) {
            bytes += buffer.remaining() * elementBytes(value);
        } else if (value instanceof Record) {
            addAll(RecordShape.of(value.getClass()).references(value), depth);
        } else if (value instanceof Collection<?> items) {
            addAll(items, depth);
        } else if (value instanceof Map<?, ?> map) {
            objects += map.size();
            addAll(map.values(), depth);
        }
    }

    private void addAll(Iterable<?> items, int depth) {
        if (depth > MAX_DEPTH) {
            throw tooDeep();
        }
        for (Object item : items) {
            add(item, depth + 1);
        }
    }

    private static long elementBytes(Object arrayLike) {
        ElementType element = Tensors.elementOf(arrayLike.getClass());
        return element == null ? Character.BYTES : element.bytes();
    }
}
