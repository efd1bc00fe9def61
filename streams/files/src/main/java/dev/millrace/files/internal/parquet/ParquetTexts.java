package dev.millrace.files.internal.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.NumberOutput;
import dev.millrace.files.internal.StoredValues;
import dev.millrace.internal.Bytes;
import dev.millrace.internal.Shown;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.internal.storage.TextAppender;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;

/** Parquet's values as text, written as SQL does. */
final class ParquetTexts {
    private ParquetTexts() {}

    static String utf8(byte[] bytes) {
        check(bytes, 0, bytes.length);
        return new String(bytes, UTF_8);
    }

    static void add(byte[] bytes, int from, int to, TextAppender texts) {
        check(bytes, from, to);
        texts.add(bytes, from, to);
    }

    private static void check(byte[] bytes, int from, int to) {
        if (!Bytes.isUtf8(bytes, from, to)) {
            throw new DataException(Shown.quoted(Bytes.text(bytes, from, to)) + " is not UTF-8");
        }
    }

    static String of(ColumnType type, Object number, boolean isDate) {
        if (type instanceof ColumnType.Timestamp timestamp) {
            LocalDateTime time = (LocalDateTime) new ColumnType.Timestamp(timestamp.unit(), null).value((Long) number);
            return time.toLocalDate()
                    + (isDate
                            ? ""
                            : " " + StoredValues.timeOfDay(time.toLocalTime().toNanoOfDay())
                                    + (timestamp.zone() == null ? "" : "+00"));
        }
        if (!(number instanceof Float || number instanceof Double)) {
            return number.toString();
        }
        double value = ((Number) number).doubleValue();
        if (!Double.isFinite(value)) {
            return Double.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
        }
        // Jackson's digits are the shortest on every JDK.
        String digits = number instanceof Float single
                ? NumberOutput.toString(single, true)
                : NumberOutput.toString(value, true);
        BigDecimal exact = new BigDecimal(digits).stripTrailingZeros();
        int exponent = exact.precision() - exact.scale() - 1;
        if (value == 0 || (exponent >= -4 && exponent < 16)) {
            return value == 0
                    ? digits
                    : exact.setScale(Math.max(1, exact.scale())).toPlainString();
        }
        return String.format(
                Locale.ROOT, "%se%+03d", exact.scaleByPowerOfTen(-exponent).toPlainString(), exponent);
    }

    /** It is stored as months, days and milliseconds. */
    static String interval(ByteBuffer stored) {
        int months = stored.getInt();
        List<String> parts = new ArrayList<>();
        add(parts, months / 12, "year");
        add(parts, months % 12, "month");
        add(parts, stored.getInt(), "day");
        long millis = Integer.toUnsignedLong(stored.getInt());
        if (millis != 0 || parts.isEmpty()) {
            parts.add(StoredValues.timeOfDay(TimeUnit.MILLISECONDS.toNanos(millis)));
        }
        return String.join(" ", parts);
    }

    private static void add(List<String> parts, int count, String unit) {
        if (count != 0) {
            parts.add(count + " " + unit + (Math.abs(count) == 1 ? "" : "s"));
        }
    }
}
