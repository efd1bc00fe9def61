package dev.millrace.files.internal.text;

import com.fasterxml.jackson.core.io.NumberInput;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads a number as people write it, under a given decimal mark. One instance is reused for many cells. */
public final class NumberText {
    private static final int EXACT_DIGITS = 18;
    private static final double[] POWERS_OF_TEN = IntStream.rangeClosed(0, EXACT_DIGITS)
            .mapToDouble(n -> Math.pow(10, n))
            .toArray();
    private static final Pattern NOT_FINITE = Pattern.compile("(?i)[-+]?(nan|inf|infinity)");
    private static final Pattern GROUPED_WITH_POINT = grouped(',', '.');
    private static final Pattern GROUPED_WITH_COMMA = grouped('.', ',');

    /** Whether it has a decimal mark or an exponent, or is not finite. */
    public boolean floating;
    /** Whether it starts as no number is written: {@code 007}. */
    public boolean leadingZero;
    /** Whether it has any mark or grouping, so that another decimal mark might read it differently. */
    public boolean marked;

    private boolean negative;
    private long digits;
    private int scale;
    /** Java's spelling of it, when it does not fit {@link #digits} and {@link #scale}. */
    private @Nullable String spelled;

    private static Pattern grouped(char group, char mark) {
        return Pattern.compile(
                "[-+]?[1-9]\\d{0,2}([" + group + "'\u2019\u00A0\u202F])\\d{3}(?:\\1\\d{3}){0,99}([" + mark + "]\\d+)?");
    }

    /** Returns whether the text, which has no spaces around it, is a number. */
    public boolean read(char[] text, int from, int to, char mark) {
        return readPlain(text, from, to, mark) || readOther(text, from, to, mark);
    }

    private boolean readPlain(char[] text, int from, int to, char mark) {
        negative = text[from] == '-';
        int first = negative || text[from] == '+' ? from + 1 : from;
        int markAt = -1;
        long value = 0;
        int at = first;
        for (; at < to; at++) {
            int digit = text[at] - '0';
            if (digit >= 0 && digit <= 9) {
                value = 10 * value + digit;
            } else if (text[at] == mark && markAt < 0) {
                markAt = at;
            } else {
                break;
            }
        }
        marked = markAt >= 0;
        int count = at - first - (marked ? 1 : 0);
        if (count == 0 || (at < to && !isExponent(text, at, to))) {
            return false;
        }
        floating = marked || at < to;
        leadingZero = text[first] == '0' && (marked ? markAt : at) - first > 1;
        digits = value;
        scale = marked ? at - markAt - 1 : 0;
        spelled = at < to || count > EXACT_DIGITS ? new String(text, from, to - from).replace(mark, '.') : null;
        return true;
    }

    private static boolean isExponent(char[] text, int from, int to) {
        int first = from + 1 < to && (text[from + 1] == '-' || text[from + 1] == '+') ? from + 2 : from + 1;
        boolean valid = (text[from] == 'e' || text[from] == 'E') && first < to && to - first <= 3;
        for (int at = first; valid && at < to; at++) {
            valid = text[at] >= '0' && text[at] <= '9';
        }
        return valid;
    }

    private boolean readOther(char[] text, int from, int to, char mark) {
        if ("+-\u2212123456789nNiI".indexOf(text[from]) < 0 || to - from > 400) {
            return false;
        }
        String written = new String(text, from, to - from).replace('\u2212', '-');
        if (NOT_FINITE.matcher(written).matches()) {
            boolean nan = written.toLowerCase(Locale.ROOT).endsWith("nan");
            spelled = nan ? "NaN" : written.startsWith("-") ? "-Infinity" : "Infinity";
            floating = true;
            leadingZero = false;
            marked = false;
            return true;
        }
        Matcher grouped = (mark == '.' ? GROUPED_WITH_POINT : GROUPED_WITH_COMMA).matcher(written);
        boolean isGrouped = grouped.matches();
        char[] plain = (isGrouped ? written.replace(grouped.group(1), "") : written).toCharArray();
        boolean number = readPlain(plain, 0, plain.length, mark);
        marked |= isGrouped;
        return number;
    }

    public boolean isFinite() {
        return spelled == null || Character.isDigit(spelled.charAt(spelled.length() - 1)) || spelled.endsWith(".");
    }

    /** Whether it is written as a whole number that a long cannot hold. */
    public boolean isHuge() {
        return !floating && spelled != null && new BigInteger(spelled).bitLength() >= Long.SIZE;
    }

    /** Throws {@link ArithmeticException} if it is not exactly a long. */
    public long toLong() {
        if (spelled == null && scale == 0) {
            return negative ? -digits : digits;
        }
        if (!isFinite()) {
            throw new ArithmeticException();
        }
        return (spelled != null ? new BigDecimal(spelled) : BigDecimal.valueOf(negative ? -digits : digits, scale))
                .longValueExact();
    }

    /** Throws {@link ArithmeticException} if it is out of range, or a whole number that would change. */
    public double toDouble() {
        if (spelled == null && digits < 1L << 53) {
            // Both operands are exact, so the quotient is the nearest double.
            double value = (double) digits / POWERS_OF_TEN[scale];
            return negative ? -value : value;
        }
        double value = NumberInput.parseDouble(spelling(), true);
        if ((Double.isInfinite(value) && isFinite())
                || (!floating && new BigDecimal(value).compareTo(new BigDecimal(spelling())) != 0)) {
            throw new ArithmeticException();
        }
        return value;
    }

    /** Returns the nearest float. Throws {@link ArithmeticException} if it is out of range. */
    public float toFloat() {
        if (spelled == null && digits < 1 << 24 && scale <= 10) {
            float value = (float) digits / (float) POWERS_OF_TEN[scale];
            return negative ? -value : value;
        }
        float value = NumberInput.parseFloat(spelling(), true);
        if (Float.isInfinite(value) && isFinite()) {
            throw new ArithmeticException();
        }
        return value;
    }

    private String spelling() {
        return spelled != null ? spelled : (negative ? "-" : "") + digits + "e-" + scale;
    }
}
