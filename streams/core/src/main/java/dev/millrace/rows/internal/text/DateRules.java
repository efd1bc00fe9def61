package dev.millrace.rows.internal.text;

import org.jspecify.annotations.Nullable;

/**
 * What is settled about dates that could be read in several ways.
 *
 * @param dayFirst whether 03/04/2024 is in April, or null if that is open
 * @param firstYear the first of the hundred years that two digits stand for, or null if that is open
 * @param latestYear a two-digit year that would lie after it is in doubt
 */
public record DateRules(
        @Nullable Boolean dayFirst, @Nullable Integer firstYear, int latestYear) {
    public static final DateRules NONE = new DateRules(null, null, Integer.MAX_VALUE);
}
