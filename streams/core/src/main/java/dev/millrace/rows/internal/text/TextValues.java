package dev.millrace.rows.internal.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.millrace.internal.IsoTime;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.internal.storage.Appender;
import dev.millrace.rows.internal.storage.BadValue;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.Limits;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.TextStorage;
import dev.millrace.rows.internal.storage.Timestamps;
import java.io.IOException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Reads text as the type that was declared for it: exactly, or not at all. A usual {@linkplain Markers marker} is a missing value. */
public final class TextValues {
    /** Python writes a list's strings in single quotes. */
    private static final ObjectReader LISTS = JsonMapper.builder(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxNestingDepth(Limits.MAX_DEPTH)
                            .build())
                    .enable(JsonReadFeature.ALLOW_SINGLE_QUOTES, JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
                    .enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER, StreamReadFeature.STRICT_DUPLICATE_DETECTION)
                    .build())
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .build()
            .readerFor(Object.class);

    private TextValues() {}

    /** Whether a text has to be read to be a value of this type. */
    public static boolean areReadFor(ColumnType type) {
        return type instanceof ColumnType.Dense
                || type instanceof ColumnType.Timestamp
                || type instanceof ColumnType.Ragged
                || type instanceof ColumnType.ListOf;
    }

    /** Returns a value with its text read, and any other as it is. Throws a {@link BadValue} for text that the type cannot hold. */
    public static @Nullable Object read(@Nullable Object value, ColumnType type) {
        if (value instanceof List<?> items
                && !items.isEmpty()
                && (items.get(0) instanceof CharSequence || items.get(0) instanceof List)
                && (type instanceof ColumnType.Dense || type instanceof ColumnType.Ragged)) {
            ColumnType one = ColumnType.dense(
                    type instanceof ColumnType.Ragged ragged ? ragged.element() : ((ColumnType.Dense) type).element());
            return items.stream().map(item -> read(item, one)).toList();
        }
        if (!(value instanceof CharSequence written) || !areReadFor(type)) {
            return value;
        }
        String text = written.toString().strip();
        if (type instanceof ColumnType.Dense dense && dense.shape().isEmpty()) {
            return scalar(text, dense);
        }
        if (text.isEmpty() || Markers.isUsual(text)) {
            return null;
        }
        Object read = type instanceof ColumnType.Timestamp ? time(text) : json(text);
        if (read == null) {
            throw BadValue.notA(type, value);
        }
        return read;
    }

    private static @Nullable Object scalar(String text, ColumnType.Dense type) {
        if (type.element() == ElementType.BOOL && (text.equalsIgnoreCase("true") || text.equalsIgnoreCase("false"))) {
            return Boolean.valueOf(text);
        }
        NumberText number = number(text);
        if (number == null || (!type.element().isFloating() && Markers.isUsual(text))) {
            if (text.isEmpty() || Markers.isUsual(text)) {
                return null;
            }
            throw BadValue.notA(type, text);
        }
        try {
            return switch (type.element()) {
                case FLOAT32 -> (Object) number.toFloat();
                case FLOAT64 -> (Object) number.toDouble();
                default -> (Object) number.toLong();
            };
        } catch (ArithmeticException e) {
            throw BadValue.inexact(text, type);
        }
    }

    /** Returns the number that a text is, with a point for its decimals. If it is none, or may be another as 1,234 may, it returns null. */
    static @Nullable NumberText number(String text) {
        byte[] utf8 = text.getBytes(UTF_8);
        NumberText number = new NumberText();
        return utf8.length > 0
                        && number.read(utf8, 0, utf8.length, '.')
                        && (text.indexOf(',') < 0 || !number.differsWithComma(utf8, 0, utf8.length))
                ? number
                : null;
    }

    /** Returns the time that a text plainly is, or null. */
    public static @Nullable Object time(String text) {
        byte[] utf8 = text.getBytes(UTF_8);
        IsoTime iso = new IsoTime();
        if (iso.read(utf8, 0, utf8.length)) {
            return iso.zoned
                    ? Instant.ofEpochSecond(iso.seconds, iso.nanos)
                    : LocalDateTime.ofEpochSecond(iso.seconds, iso.nanos, ZoneOffset.UTC);
        }
        return Dates.mayBeDate(utf8, 0, utf8.length) ? Dates.plain(text) : null;
    }

    /** Returns the list or map that a text is in JSON, or null. */
    public static @Nullable Object json(String text) {
        try {
            return text.startsWith("[") || text.startsWith("{") ? LISTS.readValue(text) : null;
        } catch (IOException e) {
            return null;
        }
    }

    /** Returns a column of text as times, in the coarsest unit that holds them. Unless it has only times of one kind and markers, it returns null. With only markers, the type is {@code NULL}. */
    public static @Nullable Storage times(Storage texts) {
        IsoTime iso = new IsoTime();
        long[] counts = new long[texts.size()];
        int[] nanos = new int[counts.length];
        BitSet missing = new BitSet(0);
        TimeUnit unit = TimeUnit.SECONDS;
        int zoned = 0;
        for (int row = 0; row < counts.length; row++) {
            if (texts.isMissing(row)) {
                missing.set(row);
                continue;
            }
            if (!(texts instanceof TextStorage text
                    && iso.read(text.utf8(), text.offsets()[row], text.offsets()[row + 1]))) {
                String written = (String) texts.value(row);
                Object time = time(written);
                if (time == null && !Markers.isUsual(written)) {
                    return null;
                }
                if (time == null) {
                    missing.set(row);
                    continue;
                }
                Instant instant =
                        time instanceof LocalDateTime local ? local.toInstant(ZoneOffset.UTC) : (Instant) time;
                iso.seconds = instant.getEpochSecond();
                iso.nanos = instant.getNano();
                iso.zoned = time instanceof Instant;
            }
            counts[row] = iso.seconds;
            nanos[row] = iso.nanos;
            zoned += iso.zoned ? 1 : 0;
            unit = Timestamps.unitFor(iso.nanos).compareTo(unit) < 0 ? Timestamps.unitFor(iso.nanos) : unit;
        }
        int present = counts.length - missing.cardinality();
        if (present == 0 || (zoned > 0 && zoned < present)) {
            return present == 0 ? Appender.allMissing(ColumnType.NULL, counts.length) : null;
        }
        try {
            for (int row = 0; row < counts.length; row++) {
                counts[row] = Timestamps.count(unit, counts[row], nanos[row]);
            }
        } catch (ArithmeticException e) {
            return null;
        }
        return new DenseStorage(
                new ColumnType.Timestamp(unit, zoned > 0 ? ZoneOffset.UTC : null), counts.length, counts, missing);
    }
}
