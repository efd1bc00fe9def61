package dev.millrace.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Searches and checks text as bytes, eight at a time. */
public final class Bytes {
    public static final long HIGH_BITS = 0x8080808080808080L;
    private static final long ONES = 0x0101010101010101L;
    private static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private Bytes() {}

    /** Returns eight bytes, the first in the lowest bits, with zeros for those past the array's end. */
    public static long word(byte[] bytes, int at) {
        return at <= bytes.length - Long.BYTES ? (long) WORDS.get(bytes, at) : lastWord(bytes, at);
    }

    private static long lastWord(byte[] bytes, int at) {
        long word = 0;
        for (int i = bytes.length - 1; i >= at; i--) {
            word = word << Byte.SIZE | (bytes[i] & 0xFF);
        }
        return word;
    }

    /** Like {@link System#arraycopy}, and faster for the few bytes of an id. It may overwrite 16 bytes of the target from {@code at} on. */
    public static void copy(byte[] source, int from, byte[] target, int at, int length) {
        if (length <= 2 * Long.BYTES
                && from <= source.length - 2 * Long.BYTES
                && at <= target.length - 2 * Long.BYTES) {
            WORDS.set(target, at, (long) WORDS.get(source, from));
            WORDS.set(target, at + Long.BYTES, (long) WORDS.get(source, from + Long.BYTES));
        } else {
            System.arraycopy(source, from, target, at, length);
        }
    }

    /** Marks the bytes of a word that have this value. Only the {@link #first} mark can be trusted. */
    public static long equal(long word, int value) {
        return below(word ^ (ONES * (value & 0xFF)), 1);
    }

    /** Like {@link #equal}, with a little more work for marks that can all be trusted. */
    public static long everyEqual(long word, int value) {
        long differences = word ^ (ONES * (value & 0xFF));
        return ~(((differences & ~HIGH_BITS) + ~HIGH_BITS) | differences) & HIGH_BITS;
    }

    /** Like {@link #equal}, for the bytes below an ASCII character. */
    public static long below(long word, int limit) {
        return (word - ONES * limit) & ~word & HIGH_BITS;
    }

    /** Returns the place of the first marked byte in its word. */
    public static int first(long marks) {
        return Long.numberOfTrailingZeros(marks) >>> 3;
    }

    /** Returns {@code to} if the value is not there. */
    public static int indexOf(byte[] bytes, int from, int to, int value) {
        for (int at = from; at < to; at += Long.BYTES) {
            long marks = equal(word(bytes, at), value);
            if (marks != 0) {
                return Math.min(to, at + first(marks));
            }
        }
        return to;
    }

    public static boolean isUtf8(byte[] bytes, int from, int to) {
        for (int at = from; at < to; ) {
            long marks = word(bytes, at) & HIGH_BITS;
            at += marks == 0 ? Long.BYTES : first(marks);
            while (marks != 0 && at < to && bytes[at] < 0) {
                int length = lengthOfCharacter(bytes, at, to);
                if (length == 0) {
                    return false;
                }
                at += length;
            }
        }
        return true;
    }

    /** Returns the bytes of a character beyond ASCII, or 0 if they are not UTF-8. */
    public static int lengthOfCharacter(byte[] bytes, int at, int to) {
        int lead = bytes[at] & 0xFF;
        int length = lead < 0xC2 || lead > 0xF4 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
        if (length == 0 || length > to - at) {
            return 0;
        }
        // The second byte also rules out longer spellings, surrogates, and what lies beyond Unicode.
        int second = bytes[at + 1] & 0xFF;
        boolean valid = second >= (lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80)
                && second <= (lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF)
                && (length < 3 || isContinuation(bytes[at + 2]))
                && (length < 4 || isContinuation(bytes[at + 3]));
        return valid ? length : 0;
    }

    public static boolean isContinuation(byte value) {
        return value < (byte) 0xC0;
    }

    public static int lengthOfByteOrderMark(byte[] utf8, int from, int to) {
        return to - from >= 3 && (word(utf8, from) & 0xFFFFFF) == 0xBFBBEF ? 3 : 0;
    }

    public static String text(byte[] utf8, int from, int to) {
        return new String(utf8, from, to - from, UTF_8);
    }
}
