package dev.millrace.internal;

import java.util.stream.LongStream;

/** Reads runs of digits eight at a time, with no branch on their length, which the processor could not foresee. */
public final class Digits {
    private static final long[] POWERS_OF_TEN =
            LongStream.iterate(1, power -> 10 * power).limit(Long.BYTES + 1).toArray();
    private static final long ZEROS = 0x3030303030303030L;

    /** All that were read since it was set to 0. Beyond 18 of them it is wrong. */
    public long value;

    /** Returns where the digits end. */
    public int read(byte[] text, int from, int to) {
        for (int at = from; ; at += Long.BYTES) {
            long word = Bytes.word(text, at);
            int count = Math.min(to - at, countIn(word));
            value = value * POWERS_OF_TEN[count] + valueOf(word, count);
            if (count < Long.BYTES) {
                return at + count;
            }
        }
    }

    /** Returns how many digits a word starts with. */
    public static int countIn(long word) {
        long values = word ^ ZEROS;
        return Bytes.first(((values + 0x7676767676767676L) | values) & Bytes.HIGH_BITS);
    }

    /** Returns the number that the first so many digits of a word spell. */
    public static long valueOf(long word, int count) {
        // In two steps, since a shift by 64 would be none.
        long digits = (word ^ ZEROS) << (4 * (Long.BYTES - count)) << (4 * (Long.BYTES - count));
        digits = (digits * 10 + (digits >>> 8)) & 0x00FF00FF00FF00FFL;
        digits = (digits * 100 + (digits >>> 16)) & 0x0000FFFF0000FFFFL;
        return (digits * 10_000 + (digits >>> 32)) & 0xFFFFFFFFL;
    }
}
