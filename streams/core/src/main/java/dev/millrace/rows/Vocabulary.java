package dev.millrace.rows;

import dev.millrace.internal.StoredJson;
import dev.millrace.rows.internal.codec.SchemaJson;
import dev.millrace.rows.internal.storage.BadValue;
import dev.millrace.rows.internal.storage.Elements;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * An immutable numbering of strings or whole numbers, from 0 in the order that they were added. A value keeps its code
 * in every vocabulary grown from this one. A frozen vocabulary refuses values that it has not seen.
 */
public final class Vocabulary {
    /** The most values in a vocabulary: 2^24. */
    public static final int MAX_SIZE = 1 << 24;

    private static final int FORMAT = 1;

    /** Shared with the vocabularies grown from this one, so that adding a value copies nothing. */
    private final Entries entries;

    private final int size;
    private final boolean frozen;

    private Vocabulary(Entries entries, int size, boolean frozen) {
        this.entries = entries;
        this.size = size;
        this.frozen = frozen;
    }

    /** Numbers these strings, whole numbers or enum constants in order. A repeated value keeps its first code. */
    public static Vocabulary of(Object... values) {
        return copyOf(Arrays.asList(values));
    }

    /** Numbers the values in their iteration order. */
    public static Vocabulary copyOf(Iterable<?> values) {
        Vocabulary vocabulary = new Vocabulary(new Entries(), 0, false);
        for (Object value : values) {
            vocabulary = vocabulary.with(value);
        }
        return vocabulary;
    }

    /** Reads a file that {@link #save} wrote. */
    public static Vocabulary load(Path file) {
        return SchemaJson.vocabulary(StoredJson.read(file, "vocabulary", FORMAT));
    }

    /** Writes this vocabulary as JSON, atomically. */
    public void save(Path file) {
        StoredJson.write(file, StoredJson.document("vocabulary", FORMAT).setAll(SchemaJson.write(this)));
    }

    public Vocabulary freeze() {
        return frozen ? this : new Vocabulary(entries, size, true);
    }

    public boolean isFrozen() {
        return frozen;
    }

    public int size() {
        return size;
    }

    /** Returns the values by code, each a {@code String} or a {@code Long}. */
    public List<Object> values() {
        return Collections.unmodifiableList(Arrays.asList(entries.values).subList(0, size));
    }

    /** Returns the value's code, or nothing if it is not in this vocabulary. */
    public OptionalInt codeOf(Object value) {
        Integer code = entries.codes.get(canonical(value));
        return code == null || code >= size ? OptionalInt.empty() : OptionalInt.of(code);
    }

    /** Returns this vocabulary with a code for the value, unless it has one or is frozen. */
    public Vocabulary with(Object value) {
        if (frozen || codeOf(value).isPresent()) {
            return this;
        }
        if (size == MAX_SIZE) {
            throw new BadValue("a vocabulary holds at most " + MAX_SIZE + " values");
        }
        return entries.put(size, canonical(value))
                ? new Vocabulary(entries, size + 1, false)
                : copyOf(values()).with(value);
    }

    /** Returns this vocabulary with the other's new values after its own. */
    public Vocabulary union(Vocabulary other) {
        if (entries == other.entries) {
            return size >= other.size ? this : other;
        }
        Vocabulary union = new Vocabulary(entries, size, false);
        for (Object value : other.values()) {
            union = union.with(value);
        }
        return frozen ? union.freeze() : union;
    }

    private static Object canonical(@Nullable Object value) {
        if (value instanceof CharSequence || value instanceof Character) {
            return value.toString();
        }
        if (value instanceof Enum<?> constant) {
            return constant.name();
        }
        if (value instanceof Number number && Elements.isWhole(value)) {
            return number.longValue();
        }
        throw BadValue.notA("a string, whole number or enum constant as a category", value);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Vocabulary that
                && size == that.size
                && frozen == that.frozen
                && (entries == that.entries || values().equals(that.values()));
    }

    @Override
    public int hashCode() {
        return size;
    }

    @Override
    public String toString() {
        return (frozen ? "frozen " : "") + "vocabulary of " + size + " values";
    }

    /** Append-only, so that readers on other threads need no lock. */
    private static final class Entries {
        final Map<Object, Integer> codes = new ConcurrentHashMap<>();
        volatile Object[] values = new Object[8];

        /** Returns false if another vocabulary has already given this code to a different value. */
        synchronized boolean put(int code, Object value) {
            if (code < codes.size()) {
                return values[code].equals(value);
            }
            Object[] array = code < values.length ? values : Arrays.copyOf(values, 2 * code);
            array[code] = value;
            values = array;
            codes.put(value, code);
            return true;
        }
    }
}
