package dev.millrace.internal;

import ch.randelshofer.fastdoubleparser.JavaDoubleParser;
import ch.randelshofer.fastdoubleparser.JavaFloatParser;
import java.util.stream.IntStream;

/**
 * Finds the float that is nearest to a decimal number. The caller gives its digits as a whole number and how many follow the point, with
 * {@code digits} negative if they do not fit, and also its text.
 */
public final class Decimals {
    /** So many digits always fit a long. */
    public static final int MOST_DIGITS = 18;

    private static final double[] POWERS_OF_TEN = IntStream.rangeClosed(0, MOST_DIGITS)
            .mapToDouble(n -> Math.pow(10, n))
            .toArray();

    private Decimals() {}

    /** If the type holds both operands exactly, the quotient is the nearest value. */
    public static double toDouble(long digits, int scale) {
        return (double) digits / POWERS_OF_TEN[scale];
    }

    public static double toDouble(long digits, int scale, byte[] text, int from, int to) {
        return digits >= 0 && digits < 1L << 53
                ? toDouble(digits, scale) * signOf(text[from])
                : JavaDoubleParser.parseDouble(text, from, to - from);
    }

    public static float toFloat(long digits, int scale) {
        return (float) digits / (float) POWERS_OF_TEN[scale];
    }

    public static float toFloat(long digits, int scale, byte[] text, int from, int to) {
        return digits >= 0 && digits < 1 << 24 && scale <= 10
                ? toFloat(digits, scale) * signOf(text[from])
                : JavaFloatParser.parseFloat(text, from, to - from);
    }

    /** Returns 1 for a minus, and otherwise 0. It has no branch, since the processor cannot foresee a sign. */
    public static int minusIn(int character) {
        return (((character & 0xFF) ^ '-') - 1) >>> 31;
    }

    private static int signOf(byte first) {
        return 1 - 2 * minusIn(first);
    }
}
