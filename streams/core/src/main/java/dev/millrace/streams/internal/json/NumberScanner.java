package dev.millrace.streams.internal.json;

import com.fasterxml.jackson.core.io.NumberInput;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Reads JSON numbers straight from bytes. After it has declined one, with null or NaN, its position means nothing. */
final class NumberScanner {
    private static final float[] POWERS_OF_TEN = {1, 1e1f, 1e2f, 1e3f, 1e4f, 1e5f, 1e6f, 1e7f};
    /** A float holds this many digits exactly, so one division gives the nearest value. */
    private static final int FLOAT_DIGITS = 7;

    private static final int LONG_DIGITS = 18;
    private static final int LONGEST_NUMBER = 64;

    private final byte[] bytes;
    private final int end;
    private int at;
    /** The digits of the current number, if they fit. */
    private long digits;

    NumberScanner(ByteBuffer json) {
        bytes = json.array();
        at = json.arrayOffset() + json.position();
        end = at + json.remaining();
    }

    boolean isAtEnd() {
        skipSpaces();
        return at == end;
    }

    /** Passes this character, if it is next. */
    boolean skip(char expected) {
        skipSpaces();
        boolean found = peek() == expected;
        at += found ? 1 : 0;
        return found;
    }

    /** Passes one of these words and returns its index, or -1. */
    int skipOneOf(byte[][] words) {
        skipSpaces();
        for (int i = 0; i < words.length; i++) {
            int length = words[i].length;
            if (length <= end - at && Arrays.equals(bytes, at, at + length, words[i], 0, length)) {
                at += length;
                return i;
            }
        }
        return -1;
    }

    float @Nullable [] floats() {
        if (!skip('[')) {
            return null;
        }
        float[] values = new float[64];
        int count = 0;
        do {
            values = count < values.length ? values : Arrays.copyOf(values, 2 * count);
            values[count] = oneFloat();
            if (Float.isNaN(values[count++])) {
                return null;
            }
        } while (skip(','));
        return !skip(']') ? null : count == values.length ? values : Arrays.copyOf(values, count);
    }

    @Nullable
    Long whole() {
        skipSpaces();
        int sign = sign();
        int count = wholeDigits();
        return count == 0 || count > LONG_DIGITS ? null : sign * digits;
    }

    float oneFloat() {
        skipSpaces();
        int start = at;
        int sign = sign();
        int whole = wholeDigits();
        int decimals = 0;
        if (peek() == '.') {
            at++;
            decimals = moreDigits();
            if (decimals == 0) {
                return Float.NaN;
            }
        }
        if (whole == 0) {
            return Float.NaN;
        }
        if ((peek() | ' ') == 'e') {
            at++;
            at += peek() == '+' || peek() == '-' ? 1 : 0;
            return moreDigits() == 0 ? Float.NaN : parse(start);
        }
        if (decimals == 0) {
            return whole > FLOAT_DIGITS ? Float.NaN : (float) (sign * digits);
        }
        return whole + decimals > FLOAT_DIGITS ? parse(start) : (float) digits / POWERS_OF_TEN[decimals] * sign;
    }

    private float parse(int start) {
        float value = at - start > LONGEST_NUMBER
                ? Float.NaN
                : NumberInput.parseFloat(new String(bytes, start, at - start, StandardCharsets.ISO_8859_1), true);
        return Float.isFinite(value) ? value : Float.NaN;
    }

    /** Has no branch, since the processor cannot foresee a sign. */
    private int sign() {
        int negative = (((peek() & 0xff) ^ '-') - 1) >>> 31;
        at += negative;
        return 1 - 2 * negative;
    }

    /** Returns 0 for a leading zero, which JSON forbids. */
    private int wholeDigits() {
        digits = 0;
        int count = moreDigits();
        return count > 1 && bytes[at - count] == '0' ? 0 : count;
    }

    private int moreDigits() {
        int start = at;
        for (int digit; (digit = peek() - '0') >= 0 && digit <= 9; at++) {
            digits = 10 * digits + digit;
        }
        return at - start;
    }

    private void skipSpaces() {
        for (int next; (next = peek()) <= ' ' && (next == ' ' || next == '\n' || next == '\r' || next == '\t'); ) {
            at++;
        }
    }

    private int peek() {
        return at < end ? bytes[at] : -1;
    }
}
