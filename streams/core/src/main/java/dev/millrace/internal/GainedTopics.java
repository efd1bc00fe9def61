package dev.millrace.internal;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Tells whether a source's identity differs from a saved one only by more topics, whose partitions are then simply new. */
public final class GainedTopics {
    private static final Pattern NAMED = Pattern.compile("(\\{source=)?topics? ([\\w., -]+)}?");

    private GainedTopics() {}

    /** With several ranks, another topic would move partitions from the rank that has their position. */
    public static boolean between(String saved, String now, int worldSize) {
        Matcher before = NAMED.matcher(saved);
        Matcher after = NAMED.matcher(now);
        return worldSize == 1
                && before.matches()
                && after.matches()
                && List.of(after.group(2).split(", ", -1))
                        .containsAll(List.of(before.group(2).split(", ", -1)));
    }
}
