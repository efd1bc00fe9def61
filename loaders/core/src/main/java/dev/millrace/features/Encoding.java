package dev.millrace.features;

/** How a column is to become numbers. {@link FeaturePlan} chooses one for each column that is given none. */
public final class Encoding {
    /** The code of filler and of a missing value, under {@link #codes} and {@link #hashedCodes}. */
    public static final long PADDING = 0;
    /** The code of a value that {@link #codes} has no place for. */
    public static final long UNKNOWN = 1;

    /** The key of filler and of a missing value, under {@link #ids}. */
    public static final long NO_ID = Long.MIN_VALUE;

    static final int MAX_WIDTH = 1 << 16;

    enum Kind {
        STANDARDIZED,
        AS_IS,
        TIME,
        ONE_HOT,
        HASHED,
        WORDS,
        CODES,
        HASHED_CODES,
        IDS,
        DROPPED
    }

    final Kind kind;
    final int size;

    private Encoding(Kind kind, int size) {
        this.kind = kind;
        this.size = size;
    }

    private static Encoding sized(Kind kind, String setting, int size, int least, int most) {
        if (size < least || size > most) {
            throw new IllegalArgumentException(setting + " must be from " + least + " to " + most + ", got " + size);
        }
        return new Encoding(kind, size);
    }

    /** Each number less its mean and divided by its standard deviation. A missing one, or NaN, takes the mean and sets a flag. */
    public static Encoding standardized() {
        return new Encoding(Kind.STANDARDIZED, 0);
    }

    /** Like {@link #standardized}, with the numbers unscaled. */
    public static Encoding asIs() {
        return new Encoding(Kind.AS_IS, 0);
    }

    /** The standardised time, and the sine and cosine of its place in the day, the week and the year. */
    public static Encoding time() {
        return new Encoding(Kind.TIME, 0);
    }

    /** A place for each of the most frequent values, one for any other, and one for none. A list sets several. */
    public static Encoding oneHot(int maxValues) {
        return sized(Kind.ONE_HOT, "maxValues", maxValues, 1, MAX_WIDTH - 2);
    }

    /** Counts a string, a whole number or a list of them into buckets, by {@link Hashing#bucket}. A map's numbers count for their keys. */
    public static Encoding hashed(int buckets) {
        return sized(Kind.HASHED, "buckets", buckets, 1, MAX_WIDTH);
    }

    /** Counts a text's lower-case words into buckets, divided by the root of their number. */
    public static Encoding words(int buckets) {
        return sized(Kind.WORDS, "buckets", buckets, 1, MAX_WIDTH);
    }

    /** An int64 column of its own, for an embedding: the most frequent values have codes from 2. Lists are padded. */
    public static Encoding codes(int maxValues) {
        return sized(Kind.CODES, "maxValues", maxValues, 1, 1 << 22);
    }

    /** Like {@link #codes}, with 1 + the value's bucket, so that there is nothing to fit or store. */
    public static Encoding hashedCodes(int buckets) {
        return sized(Kind.HASHED_CODES, "buckets", buckets, 1, Integer.MAX_VALUE - 1);
    }

    /** An int64 column of each id's {@linkplain Hashing#idKey key}, for an embedding table that grows. Lists are padded with {@link #NO_ID}. */
    public static Encoding ids() {
        return new Encoding(Kind.IDS, 0);
    }

    /** Leaves the column out. */
    public static Encoding dropped() {
        return new Encoding(Kind.DROPPED, 0);
    }
}
