package dev.millrace.rows;

import dev.millrace.rows.internal.collate.Entries;
import dev.millrace.rows.internal.collate.Widening;
import dev.millrace.rows.internal.storage.Elements;
import dev.millrace.rows.internal.storage.Timestamps;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What a column holds in each row. Any row of any type may be missing. */
public sealed interface ColumnType {
    Dense BOOL = dense(ElementType.BOOL);
    Dense INT32 = dense(ElementType.INT32);
    Dense INT64 = dense(ElementType.INT64);
    Dense FLOAT32 = dense(ElementType.FLOAT32);
    Dense FLOAT64 = dense(ElementType.FLOAT64);
    ColumnType STRING = Plain.STRING;
    ColumnType BYTES = Plain.BYTES;
    /** Any Java objects, held as they are. */
    ColumnType OBJECT = Plain.OBJECT;
    /** The type of a column that has had only missing values. It widens to any other. */
    ColumnType NULL = Plain.NULL;

    /** Numbers of one shape in each row; with no shape, one number. */
    static Dense dense(ElementType element, int... shape) {
        Integer[] dimensions = new Integer[shape.length];
        for (int axis = 0; axis < shape.length; axis++) {
            dimensions[axis] = shape[axis];
        }
        return new Dense(element, List.of(dimensions));
    }

    /** Codes from a vocabulary that starts empty and grows in the order that batches are delivered. */
    static Category category() {
        return new Category(Vocabulary.of());
    }

    /** A map from strings to values of this type, for objects whose keys are open-ended. It is held as a list of structs with {@code key} and {@code value}. */
    static ListOf map(ColumnType valueType) {
        return Entries.typeOf(STRING, valueType);
    }

    /** Returns the narrowest type that holds the values of both, which may be {@link #OBJECT}. */
    static ColumnType widen(ColumnType a, ColumnType b) {
        return Widening.of(a, b);
    }

    /** Whether the type, or any type nested in it, passes the test. */
    static boolean contains(ColumnType type, Predicate<ColumnType> test) {
        return test.test(type)
                || (type instanceof ListOf list && contains(list.item(), test))
                || (type instanceof Struct struct
                        && struct.fields().types().stream().anyMatch(field -> contains(field, test)));
    }

    /** Returns the numbers that stand for each row, or null if rows of this type have no fixed numeric form. */
    @Nullable
    Dense layout(); // Not a default method, which would let this interface and its records deadlock on loading.

    /** The types that have no parameters. */
    enum Plain implements ColumnType {
        STRING,
        BYTES,
        OBJECT,
        NULL;

        @Override
        public @Nullable Dense layout() {
            return null;
        }

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** Numbers of the same shape in every row. */
    record Dense(ElementType element, List<Integer> shape) implements ColumnType {
        public Dense {
            shape = List.copyOf(shape);
            Elements.count(filled(new int[shape.size()], shape));
        }

        /** Returns the number of elements in a row. */
        public int width() {
            int width = 1;
            for (int i = 0; i < shape.size(); i++) {
                width *= shape.get(i);
            }
            return width;
        }

        /** Returns the shape of {@code rows} rows stacked. */
        public int[] stacked(int rows) {
            int[] stacked = filled(new int[shape.size() + 1], shape);
            stacked[0] = rows;
            return stacked;
        }

        /** Returns the shape as an array. */
        public int[] dimensions() {
            return filled(new int[shape.size()], shape);
        }

        /** Puts the shape at the end. */
        private static int[] filled(int[] dimensions, List<Integer> shape) {
            for (int axis = 0; axis < shape.size(); axis++) {
                dimensions[dimensions.length - shape.size() + axis] = shape.get(axis);
            }
            return dimensions;
        }

        @Override
        public Dense layout() {
            return this;
        }

        @Override
        public String toString() {
            return element + (shape.isEmpty() ? "" : shape.toString().replace(" ", ""));
        }
    }

    /** A {@link Tensor} of its own shape in each row. */
    record Ragged(ElementType element) implements ColumnType {
        @Override
        public @Nullable Dense layout() {
            return null;
        }

        @Override
        public String toString() {
            return "ragged<" + element + ">";
        }
    }

    /** A {@link SparseVector} of one width in each row. */
    record Sparse(ElementType element, int width) implements ColumnType {
        @Override
        public @Nullable Dense layout() {
            return null;
        }

        @Override
        public String toString() {
            return "sparse<" + element + ">[" + width + "]";
        }
    }

    /** A list of any length in each row. */
    record ListOf(ColumnType item) implements ColumnType {
        @Override
        public @Nullable Dense layout() {
            return null;
        }

        @Override
        public String toString() {
            return "list<" + item + ">";
        }
    }

    /** Named fields in each row. */
    record Struct(Schema fields) implements ColumnType {
        @Override
        public @Nullable Dense layout() {
            return null;
        }

        @Override
        public String toString() {
            return "struct<" + fields + ">";
        }
    }

    /**
     * A count of units since the start of 1970.
     *
     * @param unit seconds, milliseconds, microseconds or nanoseconds
     * @param zone null for local times, which are counted as if they were in UTC
     */
    record Timestamp(TimeUnit unit, @Nullable ZoneId zone) implements ColumnType {
        public Timestamp {
            if (!Timestamps.SYMBOLS.containsKey(unit)) {
                throw new IllegalArgumentException("A timestamp's unit must be seconds or finer, got " + unit);
            }
            zone = zone == null ? null : zone.normalized();
        }

        /** Returns the type with the coarsest unit that holds a {@code java.time} date, or date and time. */
        public static Timestamp of(Object time) {
            return Timestamps.typeOf(time);
        }

        /** Returns a time as a count of this unit, or throws a {@link DataException} if that would not be exact. */
        public long count(Object time) {
            return Timestamps.count(this, time);
        }

        /** Returns a count as {@link Column#get} would. */
        public Object value(long count) {
            return Timestamps.value(this, count);
        }

        @Override
        public Dense layout() {
            return INT64;
        }

        @Override
        public String toString() {
            String tz = zone == null ? "" : ", tz=" + (zone.equals(ZoneOffset.UTC) ? "UTC" : zone);
            return "timestamp[" + Timestamps.SYMBOLS.get(unit) + tz + "]";
        }
    }

    /** One value of a vocabulary in each row, stored as its int32 code. */
    record Category(Vocabulary vocabulary) implements ColumnType {
        @Override
        public Dense layout() {
            return INT32;
        }

        @Override
        public String toString() {
            return "category";
        }
    }

    /** A set of a vocabulary's values in each row, stored as one uint8 for each of its codes. */
    record MultiHot(Vocabulary vocabulary) implements ColumnType {
        /** Freezes the vocabulary, because its size is the width of every batch. */
        public MultiHot {
            vocabulary = vocabulary.freeze();
        }

        @Override
        public Dense layout() {
            return dense(ElementType.UINT8, vocabulary.size());
        }

        @Override
        public String toString() {
            return "multihot[" + vocabulary.size() + "]";
        }
    }
}
