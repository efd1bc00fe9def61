package dev.millrace.streams.internal.chunks;

import dev.millrace.rows.Split;

/**
 * The split of a dataset's row that a sampler may draw several times in an epoch. It equals {@link Split#INDEXED}, and says which draw
 * this is, so that each has randomness of its own.
 */
public class Draw extends Split {
    private static final String MARK = INDEXED.name() + "#";

    private final long number;

    public Draw(long number) {
        super(INDEXED.name(), INDEXED.place());
        this.number = number;
    }

    /** Returns a split's name, with the number of a draw unless that is negative. */
    public static String keyOf(Split split) {
        return split instanceof Draw draw && draw.number >= 0 ? MARK + draw.number : split.name();
    }

    /** Returns the draw that has this key, or else a split of that name. */
    public static Split ofKey(String key, String place) {
        return key.startsWith(MARK) && key.substring(MARK.length()).matches("\\d{1,18}")
                ? new Draw(Long.parseLong(key.substring(MARK.length())))
                : new Split(key, place);
    }
}
