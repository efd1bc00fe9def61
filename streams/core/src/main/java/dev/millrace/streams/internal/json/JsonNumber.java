package dev.millrace.streams.internal.json;

import dev.millrace.internal.Bytes;
import dev.millrace.internal.Decimals;
import dev.millrace.internal.Digits;
import dev.millrace.internal.Shown;
import dev.millrace.rows.DataException;
import dev.millrace.streams.internal.records.Irregular;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;

/** One JSON number after another, and what each is as a long, a float or an object. */
final class JsonNumber {
    static final int NONE = -1;
    private static final int LONGEST = 1000;
    private static final List<String> NOT_FINITE = List.of("NaN", "Infinity", "-Infinity", "+Infinity", "-INF", "+INF");

    private final Digits run = new Digits();
    private byte[] bytes = {};
    private int from;
    private int to;

    /** Whether it has no point and no exponent. */
    boolean isWhole;

    // As Decimals takes them.
    private long digits;
    private int scale;

    /** Returns where the number ends, or {@link #NONE} if the text starts with none. It must not be empty. */
    @SuppressWarnings("ReferenceEquality") // Storing a reference costs more than comparing it.
    int read(byte[] text, int start, int end) {
        if (bytes != text) {
            bytes = text;
        }
        from = start;
        int first = start + Decimals.minusIn(text[start]);
        run.value = 0;
        int point = run.read(text, first, end);
        if (point == first || (text[first] == '0' && point > first + 1)) {
            return readNotFinite(end);
        }
        to = point < end && text[point] == '.' ? run.read(text, point + 1, end) : point;
        digits = run.value;
        scale = Math.max(0, to - point - 1);
        isWhole = to == point;
        if (to == point + 1) {
            return NONE;
        }
        return point - first + scale > Decimals.MOST_DIGITS || hasExponent(end) ? readRest(end) : to;
    }

    private boolean hasExponent(int end) {
        return to < end && (bytes[to] | ' ') == 'e';
    }

    private int readRest(int end) {
        digits = -1;
        if (hasExponent(end)) {
            int first = to + (to + 1 < end && (bytes[to + 1] == '+' || bytes[to + 1] == '-') ? 2 : 1);
            to = run.read(bytes, first, end);
            isWhole = false;
            if (to == first) {
                return NONE;
            }
        }
        if (to - from > LONGEST) {
            throw new DataException("a number is longer than the limit of " + LONGEST + " characters");
        }
        return to;
    }

    private int readNotFinite(int end) {
        String next = Bytes.text(bytes, from, Math.min(end, from + "-Infinity".length()));
        to = NOT_FINITE.stream()
                .filter(next::startsWith)
                .mapToInt(name -> from + name.length())
                .findFirst()
                .orElse(NONE);
        isWhole = false;
        digits = -1;
        return to;
    }

    private boolean isFinite() {
        return bytes[to - 1] <= '9';
    }

    /** Throws {@link Irregular} unless the number is exactly a long, and plainly so. */
    long longValue() {
        if (digits >= 0 && scale == 0) {
            return bytes[from] == '-' ? -digits : digits;
        }
        try {
            if (isWhole || digits >= 0) {
                return isWhole
                        ? Long.parseLong(spelling())
                        : BigDecimal.valueOf(bytes[from] == '-' ? -digits : digits, scale)
                                .longValueExact();
            }
        } catch (ArithmeticException | NumberFormatException e) {
            // It is no long.
        }
        throw new Irregular();
    }

    /** A whole number has no negative zero. */
    double doubleValue() {
        if (!isFinite()) {
            return bytes[from] == 'N'
                    ? Double.NaN
                    : bytes[from] == '-' ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY;
        }
        double value = Decimals.toDouble(digits, scale, bytes, from, to);
        if (Double.isInfinite(value)) {
            throw new DataException(Shown.value(spelling()) + " has no exact float64 value");
        }
        return isWhole ? value + 0.0 : value;
    }

    float floatValue() {
        float value = isFinite() ? Decimals.toFloat(digits, scale, bytes, from, to) : (float) doubleValue();
        if (Float.isInfinite(value) && isFinite()) {
            throw new DataException(Shown.value(spelling()) + " has no exact float32 value");
        }
        return isWhole ? value + 0f : value;
    }

    /** Returns the narrowest of Integer, Long and BigInteger for a whole number, and otherwise a Double. */
    Number boxedValue() {
        if (!isWhole) {
            return doubleValue();
        }
        BigInteger large = digits < 0 ? new BigInteger(spelling()) : null;
        if (large != null && large.bitLength() >= Long.SIZE) {
            return large;
        }
        long value = longValue();
        return value == (int) value ? (Number) (int) value : (Number) value;
    }

    private String spelling() {
        return Bytes.text(bytes, from, to);
    }
}
