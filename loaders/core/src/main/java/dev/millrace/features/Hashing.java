package dev.millrace.features;

import java.nio.charset.StandardCharsets;
import org.apache.commons.codec.digest.MurmurHash3;

/** The hash behind {@link Encoding#hashed}. It is part of the stored format, and the same as scikit-learn's. */
public final class Hashing {
    private Hashing() {}

    /** Returns |h| mod {@code buckets}, where h is the 32-bit MurmurHash3, with seed 0, of a string's UTF-8 or a number's digits. */
    public static int bucket(Object value, int buckets) {
        return new Into(buckets).code(Values.key(value));
    }

    /** Returns an id's key under {@link Encoding#ids}. A whole number, or its digits with or without {@code .0}, is its own key. Other text gives the first 64 bits of the x64 128-bit MurmurHash3, with seed 104729, of its UTF-8. */
    public static long idKey(Object id) {
        return IdKeys.of(Values.key(id));
    }

    record Into(int buckets) implements Coder {
        @Override
        public int code(String text) {
            byte[] utf8 = text.getBytes(StandardCharsets.UTF_8);
            return code(utf8, 0, utf8.length);
        }

        @Override
        public int code(byte[] utf8, int from, int to) {
            return Math.abs(MurmurHash3.hash32x86(utf8, from, to - from, 0) % buckets);
        }
    }
}
