package dev.millrace.streams.internal.ledger;

import dev.millrace.rows.Split;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * How far the parts of a source are finished that follow one another: those of a concatenation, or the passes over a source that repeats. A part is
 * finished once all that it gave is settled, and is then never opened again.
 *
 * @param finished the number of parts, from the first on
 * @param rows how many rows those had, as a mix counts them
 */
public record Sequence(boolean repeats, long finished, long rows) {
    /** No path has two slashes in a row. */
    private static final Pattern PASS = Pattern.compile("(?<![^/])\\d+//");

    /** Returns what stands before the names of a part's splits. */
    public String prefixOf(long part) {
        return part + (repeats ? "//" : "/");
    }

    /** Returns a split's name or lineage as it is in every pass. */
    public static String inAnyPass(String name) {
        return name.contains("//") ? PASS.matcher(name).replaceFirst("") : name;
    }

    /** Whether a split's rows have been given before, in an earlier pass. */
    public static boolean isLaterPass(Split split) {
        Matcher pass = split.name().contains("//") ? PASS.matcher(split.name()) : null;
        return pass != null && pass.find() && !pass.group().equals("0//");
    }
}
