package dev.millrace.rows.internal.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.internal.Bytes;
import dev.millrace.internal.Decimals;
import dev.millrace.internal.Digits;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a number as people write it, under a given decimal mark. One instance is reused for many cells. */
public final class NumberText {
    private static final Pattern NOT_FINITE = Pattern.compile("(?i)[-+]?(nan|inf|infinity)");
    private static final Pattern SPACES_AROUND = Pattern.compile("^\\h+|\\h+$");
    private static final int LONGEST_DECORATED = 64;
    private static final Pattern GROUPED_WITH_POINT = grouped(',', '.');
    private static final Pattern GROUPED_WITH_COMMA = grouped('.', ',');

    /** Whether it has a decimal mark or an exponent, or is not finite. */
    public boolean floating;
    /** Whether it starts as no number is written: {@code 007}. */
    public boolean leadingZero;
    /** Whether it has any mark or grouping, so that another decimal mark might read it differently. */
    public boolean marked;

    /** Its percent or currency sign, or 0. */
    public char unit;

    /** Negative if they do not fit, or the number has an exponent. */
    private long digits;

    private int scale;
    private final Digits run = new Digits();

    // The number as Java spells it.
    private byte[] spelling = {};
    private int start;
    private int end;

    private static Pattern grouped(char group, char mark) {
        return Pattern.compile(
                "[-+]?[1-9]\\d{0,2}([" + group + "'\u2019\u00A0\u202F])\\d{3}(?:\\1\\d{3}){0,99}([" + mark + "]\\d+)?");
    }

    /** Returns whether the UTF-8, which has no spaces around it, is a number. */
    public boolean read(byte[] text, int from, int to, char mark) {
        unit = 0;
        return readBare(text, from, to, mark)
                || (mayBeDecorated(text, from, to) && readDecorated(Bytes.text(text, from, to), mark));
    }

    private boolean readBare(byte[] text, int from, int to, char mark) {
        return readPlain(text, from, to, mark)
                || (mayBeOther(text, from, to) && readOther(Bytes.text(text, from, to), mark));
    }

    private static boolean mayBeDecorated(byte[] text, int from, int to) {
        boolean signed = text[from] < '0' || text[to - 1] < '0';
        for (int at = from; signed && at < to; at++) {
            signed = text[at] <= '9';
        }
        return signed && to - from <= LONGEST_DECORATED;
    }

    /** Peels off one sign, which may be brackets or a trailing minus, and one unit, in either order. */
    private boolean readDecorated(String written, char mark) {
        String text = written.replace('\u2212', '-');
        String sign = "";
        char found = 0;
        while (text.length() > 1) {
            char first = text.charAt(0);
            char last = text.charAt(text.length() - 1);
            int start = 0;
            int end = text.length();
            if (sign.isEmpty() && (first == '-' || first == '+' || last == '-' || (first == '(' && last == ')'))) {
                sign = first == '+' ? "+" : "-";
                start = first == '-' || first == '+' || (first == '(' && last == ')') ? 1 : 0;
                end -= first == '-' || first == '+' ? 0 : 1;
            } else if (found == 0 && isCurrency(first)) {
                found = first;
                start = 1;
            } else if (found == 0 && (last == '%' || isCurrency(last))) {
                found = last;
                end--;
            } else {
                break;
            }
            text = SPACES_AROUND.matcher(text.substring(start, end)).replaceAll("");
        }
        byte[] bare = (sign + text).getBytes(UTF_8);
        boolean number = !text.isEmpty()
                && (text.charAt(0) == mark || Character.isDigit(text.charAt(0)))
                && readBare(bare, 0, bare.length, mark);
        unit = found;
        return number;
    }

    private static boolean isCurrency(char character) {
        return Character.getType(character) == Character.CURRENCY_SYMBOL;
    }

    /** Whether the number that was just read with a point is another one if a comma marks decimals, as 1,234 is. */
    public boolean differsWithComma(byte[] text, int from, int to) {
        NumberText other = new NumberText();
        return other.read(text, from, to, ',') && other.exact().compareTo(exact()) != 0;
    }

    private boolean readPlain(byte[] text, int from, int to, char mark) {
        int first = from + Decimals.minusIn(text[from]) + (text[from] == '+' ? 1 : 0);
        run.value = 0;
        int at = run.read(text, first, to);
        int markAt = at < to && text[at] == mark ? at : -1;
        at = markAt < 0 ? at : run.read(text, at + 1, to);
        marked = markAt >= 0;
        int count = at - first - (marked ? 1 : 0);
        if (count == 0 || (at < to && !isExponent(text, at, to))) {
            return false;
        }
        floating = marked || at < to;
        leadingZero = (marked ? markAt : at) - first > 1 && text[first] == '0';
        digits = at < to || count > Decimals.MOST_DIGITS ? -1 : run.value;
        scale = marked ? at - markAt - 1 : 0;
        if (marked && mark != '.') {
            spell(Arrays.copyOfRange(text, from, to), 0, to - from);
            spelling[markAt - from] = '.';
        } else {
            spell(text, from, to);
        }
        return true;
    }

    @SuppressWarnings("ReferenceEquality") // Storing a reference costs more than comparing it.
    private void spell(byte[] text, int from, int to) {
        if (spelling != text) {
            spelling = text;
        }
        start = from;
        end = to;
    }

    private static boolean isExponent(byte[] text, int from, int to) {
        int first = from + 1 < to && (text[from + 1] == '-' || text[from + 1] == '+') ? from + 2 : from + 1;
        boolean valid = (text[from] == 'e' || text[from] == 'E') && first < to && to - first <= 3;
        for (int at = first; valid && at < to; at++) {
            valid = text[at] >= '0' && text[at] <= '9';
        }
        return valid;
    }

    /** Rules out ids, times and words without a pattern. Only infinity and NaN have letters, and a second hyphen needs an exponent. */
    private static boolean mayBeOther(byte[] text, int from, int to) {
        int last = text[to - 1] | ' ';
        if (last == 'n' || last == 'f' || last == 'y') {
            return to - from <= "---infinity".length();
        }
        if (text[from] > '9' || to - from > 1200) {
            return false;
        }
        boolean isOwnMinus = text[from] < 0;
        for (int at = from + 1; at < to && !isOwnMinus; at++) {
            if (text[at] > '9' || text[at] == '-' || text[at] == '/') {
                return false;
            }
        }
        return true;
    }

    private boolean readOther(String text, char mark) {
        if ("+-\u2212123456789nNiI".indexOf(text.charAt(0)) < 0 || text.length() > 400) {
            return false;
        }
        String written = text.replace('\u2212', '-');
        if (NOT_FINITE.matcher(written).matches()) {
            boolean nan = written.toLowerCase(Locale.ROOT).endsWith("nan");
            byte[] name = (nan ? "NaN" : written.startsWith("-") ? "-Infinity" : "Infinity").getBytes(UTF_8);
            spell(name, 0, name.length);
            digits = -1;
            floating = true;
            leadingZero = false;
            marked = false;
            return true;
        }
        Matcher grouped = (mark == '.' ? GROUPED_WITH_POINT : GROUPED_WITH_COMMA).matcher(written);
        boolean isGrouped = grouped.matches();
        byte[] plain = (isGrouped ? written.replace(grouped.group(1), "") : written).getBytes(UTF_8);
        boolean number = readPlain(plain, 0, plain.length, mark);
        marked |= isGrouped;
        return number;
    }

    public boolean isFinite() {
        return spelling[end - 1] <= '9';
    }

    /** Whether it is written as a whole number that a long cannot hold. */
    public boolean isHuge() {
        return !floating && digits < 0 && exact().toBigInteger().bitLength() >= Long.SIZE;
    }

    /** Throws {@link ArithmeticException} if it is not exactly a long. */
    public long toLong() {
        if (digits >= 0 && scale == 0) {
            return digits * (1 - 2L * Decimals.minusIn(spelling[start]));
        }
        if (!isFinite()) {
            throw new ArithmeticException();
        }
        return exact().longValueExact();
    }

    /** Throws {@link ArithmeticException} if it is out of range, or a whole number that would change. */
    public double toDouble() {
        double value = Decimals.toDouble(digits, scale, spelling, start, end);
        if (Math.abs(value) >= 0x1p53
                && isFinite()
                && (Double.isInfinite(value) || (!floating && new BigDecimal(value).compareTo(exact()) != 0))) {
            throw new ArithmeticException();
        }
        return value;
    }

    /** Returns the nearest float. Throws {@link ArithmeticException} if it is out of range. */
    public float toFloat() {
        float value = Decimals.toFloat(digits, scale, spelling, start, end);
        if (Float.isInfinite(value) && isFinite()) {
            throw new ArithmeticException();
        }
        return value;
    }

    private BigDecimal exact() {
        return new BigDecimal(Bytes.text(spelling, start, end));
    }
}
