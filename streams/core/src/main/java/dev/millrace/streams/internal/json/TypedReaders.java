package dev.millrace.streams.internal.json;

import static java.util.Objects.requireNonNull;

import dev.millrace.internal.IsoTime;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.internal.storage.Elements;
import dev.millrace.rows.internal.storage.Timestamps;
import dev.millrace.streams.SourceException;
import dev.millrace.streams.internal.records.GrowingColumn;
import dev.millrace.streams.internal.records.Irregular;
import java.lang.invoke.MethodType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** Readers for the components of Java records. Each takes the usual spelling of its type, and throws for any other, on which Jackson then rules. */
final class TypedReaders {
    private static final ColumnType NANOS = new ColumnType.Timestamp(TimeUnit.NANOSECONDS, ZoneOffset.UTC);
    private static final Set<Class<?>> ARRAYS = Set.of(float[].class, double[].class, int[].class, long[].class);

    private TypedReaders() {}

    /** {@code enclosing} has the records that this value is part of. */
    static ValueReader of(Type type, GrowingColumn column, Set<Class<?>> enclosing) {
        if (type instanceof ParameterizedType generic && generic.getRawType() == List.class) {
            return new OfList(column, of(generic.getActualTypeArguments()[0], column.items(), enclosing));
        }
        if (type instanceof Class<?> raw) {
            ElementType element =
                    Elements.typeOf(MethodType.methodType(raw).unwrap().returnType());
            if (element != null) {
                return new OfNumber(column, ColumnType.dense(element), element);
            }
            if (raw == String.class || raw == Instant.class) {
                return raw == String.class ? new OfString(column) : new OfInstant(column, new IsoTime());
            }
            if (ARRAYS.contains(raw)) {
                return new OfArray(column, requireNonNull(Elements.typeOf(raw.getComponentType())));
            }
            if (raw.isRecord() && !enclosing.contains(raw) && OfRecord.suits(raw)) {
                return new OfRecord(raw, column, enclosing);
            }
        }
        return new OfOther(column, new ExactJson<>(type));
    }

    private static long whole(JsonCursor in, ElementType element) {
        if (element == ElementType.BOOL) {
            return in.bool() ? 1 : 0;
        }
        long value = in.number().longValue();
        if (!element.holds(value)) {
            throw new Irregular();
        }
        return value;
    }

    private static double floating(JsonCursor in, ElementType element) {
        return element == ElementType.FLOAT32
                ? in.number().floatValue()
                : in.number().doubleValue();
    }

    private record OfNumber(GrowingColumn column, ColumnType type, ElementType element) implements ValueReader {
        @Override
        public Object read(JsonCursor in) {
            return switch (element) {
                case FLOAT32 -> (Object) (float) floating(in, element);
                case FLOAT64 -> (Object) floating(in, element);
                case BOOL -> (Object) in.bool();
                case INT8, UINT8 -> (Object) (byte) whole(in, element);
                case INT16 -> (Object) (short) whole(in, element);
                case INT32 -> (Object) (int) whole(in, element);
                case INT64 -> (Object) whole(in, element);
            };
        }

        @Override
        public void add(JsonCursor in, int row) {
            if (element.isFloating()) {
                column.addFloat(row, type, floating(in, element));
            } else {
                column.addWhole(row, type, whole(in, element));
            }
        }
    }

    private record OfString(GrowingColumn column) implements ValueReader {
        @Override
        public Object read(JsonCursor in) {
            return in.readString();
        }

        @Override
        public void add(JsonCursor in, int row) {
            in.string();
            column.addText(row, in.text(), in.textFrom, in.textTo);
        }
    }

    private record OfInstant(GrowingColumn column, IsoTime time) implements ValueReader {
        @Override
        public Object read(JsonCursor in) {
            parse(in);
            return Instant.ofEpochSecond(time.seconds, time.nanos);
        }

        @Override
        public void add(JsonCursor in, int row) {
            parse(in);
            if (Math.abs(time.seconds) >= Long.MAX_VALUE / 1_000_000_000) {
                throw new Irregular();
            }
            column.addWhole(row, NANOS, Timestamps.count(TimeUnit.NANOSECONDS, time.seconds, time.nanos));
        }

        private void parse(JsonCursor in) {
            in.string();
            if (!time.read(in.text(), in.textFrom, in.textTo) || !time.zoned || time.spaced) {
                throw new Irregular();
            }
        }
    }

    private record OfList(GrowingColumn column, ValueReader items) implements ValueReader {
        @Override
        public Object read(JsonCursor in) {
            return ValueReader.readList(in, items);
        }

        @Override
        public void add(JsonCursor in, int row) {
            ValueReader.addList(in, row, column, items);
        }
    }

    /** Whether arrays make a dense or a ragged column is for collation to say. */
    private static final class OfArray implements ValueReader {
        private final GrowingColumn column;
        private final ElementType element;
        private int lastLength = 16;

        OfArray(GrowingColumn column, ElementType element) {
            this.column = column;
            this.element = element;
        }

        @Override
        public Object read(JsonCursor in) {
            int capacity = Math.max(1, Math.min(lastLength, 1 << 12));
            Object values = Elements.allocate(element, capacity);
            int count = 0;
            for (boolean more = in.open('[', ']'); more; more = in.more(']'), count++) {
                if (count == capacity) {
                    capacity *= 2;
                    values = Elements.resized(values, capacity);
                }
                if (values instanceof float[] floats) {
                    floats[count] = in.number().floatValue();
                } else if (values instanceof double[] doubles) {
                    doubles[count] = floating(in, element);
                } else {
                    Elements.setLong(element, values, count, whole(in, element));
                }
            }
            lastLength = count;
            return Elements.resized(values, count);
        }

        @Override
        public void add(JsonCursor in, int row) {
            column.addObject(row, read(in));
        }
    }

    private record OfOther(GrowingColumn column, ExactJson<?> jackson) implements ValueReader {
        @Override
        public Object read(JsonCursor in) {
            int from = in.at;
            in.skipValue();
            try {
                return jackson.read(in.bytes, from, in.at);
            } catch (SourceException e) {
                throw new Irregular(); // Reading the whole record names its type.
            }
        }

        @Override
        public void add(JsonCursor in, int row) {
            column.addObject(row, read(in));
        }
    }
}
