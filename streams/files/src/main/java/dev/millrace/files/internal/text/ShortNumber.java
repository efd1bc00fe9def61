package dev.millrace.files.internal.text;

import dev.millrace.internal.Bytes;
import dev.millrace.internal.Decimals;
import dev.millrace.internal.Digits;

/**
 * Reads the commonest cell, up to eight digits and a mark after a minus or none, in one word and with no branch on its form. The number is
 * packed into a long: its digits, its scale and its sign. {@link NumberText} reads it alike, and everything else.
 */
public final class ShortNumber {
    public static final long NONE = -1;

    private ShortNumber() {}

    public static long read(byte[] text, int from, int to, char mark) {
        int minus = from < to ? Decimals.minusIn(text[from]) : 0;
        int length = to - from - minus;
        if (length < 1 || length > Long.BYTES) {
            return NONE;
        }
        long word = Bytes.word(text, from + minus);
        int whole = Math.min(length, Bytes.first(Bytes.equal(word, mark)));
        int scale = Math.max(0, length - whole - 1);
        long beforeMark = ~(-1L << (4 * whole) << (4 * whole));
        long digits = (word & beforeMark) | (word >>> Byte.SIZE & ~beforeMark);
        // A number that ends in its mark is left out, since with a scale of 0 it would pass for a whole one.
        if (whole == length - 1 || Digits.countIn(digits) < whole + scale) {
            return NONE;
        }
        return Digits.valueOf(digits, whole + scale) << 4 | scale << 1 | minus;
    }

    public static int scale(long number) {
        return (int) (number >> 1 & 7);
    }

    public static long toLong(long number) {
        return (number >> 4) * signOf(number);
    }

    public static double toDouble(long number) {
        return Decimals.toDouble(number >> 4, scale(number)) * signOf(number);
    }

    /** With decimals it has at most seven digits, which a float holds exactly. */
    public static float toFloat(long number) {
        return Decimals.toFloat(number >> 4, scale(number)) * signOf(number);
    }

    private static int signOf(long number) {
        return 1 - 2 * (int) (number & 1);
    }
}
