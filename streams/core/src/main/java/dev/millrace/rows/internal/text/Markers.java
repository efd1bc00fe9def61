package dev.millrace.rows.internal.text;

import dev.millrace.internal.Bytes;
import java.util.regex.Pattern;

/** The texts that usually stand for no value. They do so only among numbers, times or booleans: among words, NA may be Namibia. */
public final class Markers {
    private static final Pattern USUAL =
            Pattern.compile("(?i)#?n/?a|n\\.a\\.|<na>|nat|nan|null|#null!|nil|none|missing|\\\\N|[-?.\u2013\u2014]+");
    private static final int LONGEST = 12;

    private Markers() {}

    public static boolean isUsual(String text) {
        return text.length() <= LONGEST && USUAL.matcher(text.strip()).matches();
    }

    /** Takes UTF-8 with no spaces around it, and rules out most other text without making an object. */
    public static boolean isUsual(byte[] text, int from, int to) {
        return from < to
                && to - from <= LONGEST
                && (text[to - 1] < '0' || text[to - 1] > '9')
                && (text[from] < 0 || "nNmM#<\\-?.".indexOf(text[from]) >= 0)
                && isUsual(Bytes.text(text, from, to));
    }
}
