package dev.millrace.features;

import java.nio.charset.StandardCharsets;
import org.apache.commons.codec.digest.MurmurHash3;

/** The hash behind {@link Encoding#hashed}. It is part of the stored format, and the same as scikit-learn's. */
public final class Hashing {
    private Hashing() {}

    /** Returns |h| mod {@code buckets}, where h is the 32-bit MurmurHash3, with seed 0, of a string's UTF-8 or a number's digits. */
    public static int bucket(Object value, int buckets) {
        byte[] bytes = Values.key(value).getBytes(StandardCharsets.UTF_8);
        return (int) (Math.abs((long) MurmurHash3.hash32x86(bytes, 0, bytes.length, 0)) % buckets);
    }
}
