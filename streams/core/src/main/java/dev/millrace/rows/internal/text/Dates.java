package dev.millrace.rows.internal.text;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.internal.Shown;
import dev.millrace.rows.DataException;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads dates and times as people write them, and refuses to guess between day and month. */
public final class Dates {
    private static final String MONTHS =
            "january february march april may june july august september october november december";
    private static final String TIME = "(?:(?:T|,? +)(?<hour>\\d\\d?):(?<minute>\\d\\d)"
            + "(?::(?<second>\\d\\d)(?:[.,](?<fraction>\\d{1,9}))?)?[ \u202F]?(?<half>[AaPp][Mm])?"
            + " ?(?<zone>Z|UTC|[-+]\\d\\d(?::?\\d\\d)?)?)?";
    private static final Pattern YEAR_FIRST = date("(?<year>\\d{4})([-/.])(?<a>\\d\\d?)\\2(?<b>\\d\\d?)");
    private static final Pattern YEAR_LAST =
            date("(?<a>\\d\\d?)(?<mark>[-/.])(?<b>\\d\\d?)\\k<mark>(?<year>\\d{4}|(?<=/|\\d\\d\\.\\d\\d\\.)\\d\\d)");
    private static final Pattern DAY_AND_NAME =
            date("(?<b>\\d\\d?)\\.?[- ](?<a>[A-Za-z]{3,9})\\.?[- ](?<year>\\d{4}|\\d\\d)");
    private static final Pattern NAME_AND_DAY = date("(?<a>[A-Za-z]{3,9})\\.? (?<b>\\d\\d?),? (?<year>\\d{4})");
    /** Where a century starts for two-digit years, as in POSIX. */
    public static final int USUAL_FIRST_YEAR = 1969;

    private static final int SHORTEST = 6;
    private static final int LONGEST = 48;

    private Dates() {}

    /**
     * What a text means under each order: a {@link LocalDateTime}, an {@link Instant}, or null where it is no date.
     *
     * @param shortYear whether the century is left out
     * @param dotted whether it is written as 03.04.2024, where the day comes first unless the file shows otherwise
     */
    public record Readings(
            @Nullable Object dayFirst, @Nullable Object monthFirst, boolean shortYear, boolean dotted) {
        public Object any() {
            return requireNonNull(dayFirst != null ? dayFirst : monthFirst);
        }

        /** Whether it takes knowing the order of day and month to read it. */
        public boolean needsOrder() {
            return !dotted && dayFirst != null && monthFirst != null && !dayFirst.equals(monthFirst);
        }
    }

    private static Pattern date(String date) {
        return Pattern.compile(date + TIME);
    }

    public static boolean isDate(String text) {
        return read(text) != null;
    }

    /** Rules out most other text without a pattern: a date starts with up to four digits and a mark, or with a word, and then a number. */
    public static boolean mayBeDate(byte[] text, int from, int to) {
        if (to - from < SHORTEST || to - from > LONGEST + 2) {
            return false;
        }
        int at = from;
        while (at < from + 4 && text[at] >= '0' && text[at] <= '9') {
            at++;
        }
        if (at > from) {
            return text[at] == '-' || text[at] == '/' || text[at] == '.' || text[at] == ' ';
        }
        while (at < to - 3 && (text[at] | ' ') >= 'a' && (text[at] | ' ') <= 'z') {
            at++;
        }
        at += text[at] == '.' ? 1 : 0;
        return text[at] == ' ' && text[at + 1] >= '0' && text[at + 1] <= '9';
    }

    /** Returns null for text that is no date under either order. */
    public static @Nullable Readings read(String text) {
        return read(text, USUAL_FIRST_YEAR);
    }

    /** Returns the time that a text means in any file or topic, since it has a whole year and either starts with it or names the month. Otherwise it returns null. */
    static @Nullable Object plain(String text) {
        Readings readings = YEAR_LAST.matcher(text).matches() ? null : read(text);
        return readings == null || readings.shortYear ? null : readings.any();
    }

    private static @Nullable Readings read(String text, int firstYear) {
        if (text.length() < SHORTEST || text.length() > LONGEST) {
            return null;
        }
        for (Pattern fixed : List.of(YEAR_FIRST, DAY_AND_NAME, NAME_AND_DAY)) {
            Matcher date = fixed.matcher(text);
            if (date.matches()) {
                Object value = value(date, "a", "b", firstYear);
                return value == null
                        ? null
                        : new Readings(value, value, date.group("year").length() == 2, false);
            }
        }
        Matcher date = YEAR_LAST.matcher(text);
        if (!date.matches()) {
            return null;
        }
        Object dayFirst = value(date, "b", "a", firstYear);
        Object monthFirst = value(date, "a", "b", firstYear);
        return dayFirst == null && monthFirst == null
                ? null
                : new Readings(
                        dayFirst,
                        monthFirst,
                        date.group("year").length() == 2,
                        date.group("mark").equals("."));
    }

    /** Returns the one value that the text can mean, or throws a {@link DataException} that names the setting which would settle it. */
    public static Object parse(String text, DateRules rules) {
        Readings readings = read(text.strip(), requireNonNullElse(rules.firstYear(), USUAL_FIRST_YEAR));
        if (readings == null) {
            throw new DataException(Shown.quoted(text) + " is not a date");
        }
        Boolean dayFirst = rules.dayFirst();
        boolean lacksOrder = dayFirst == null && readings.needsOrder();
        boolean lacksCentury =
                readings.shortYear && (rules.firstYear() == null || yearOf(readings.any()) > rules.latestYear());
        if (lacksOrder || lacksCentury) {
            throw new DataException("the date " + Shown.quoted(text) + " is ambiguous; set "
                    + (lacksOrder ? "dateOrder(...) to say whether the day or the month comes first" : "")
                    + (lacksOrder && lacksCentury ? ", and " : "")
                    + (lacksCentury
                            ? "twoDigitYearsFrom(...) to the earliest year that its two digits may stand for"
                            : ""));
        }
        Object value = dayFirst == null ? readings.any() : dayFirst ? readings.dayFirst : readings.monthFirst;
        if (value == null) {
            throw new DataException(Shown.quoted(text) + " is not a date with the "
                    + (Boolean.TRUE.equals(dayFirst) ? "day" : "month") + " first");
        }
        return value;
    }

    public static int yearOf(Object time) {
        return (time instanceof Instant instant
                        ? LocalDateTime.ofInstant(instant, ZoneOffset.UTC)
                        : (LocalDateTime) time)
                .getYear();
    }

    private static @Nullable Object value(Matcher date, String monthGroup, String dayGroup, int firstYear) {
        int year = number(date, "year");
        if (date.group("year").length() == 2) {
            year = firstYear + Math.floorMod(year - firstYear, 100);
        }
        int hour = number(date, "hour");
        String half = date.group("half");
        if (half != null) {
            hour = hour > 12 ? -1 : hour % 12 + (half.equalsIgnoreCase("pm") ? 12 : 0);
        }
        String fraction = date.group("fraction");
        String zone = date.group("zone");
        try {
            LocalDateTime time = LocalDateTime.of(
                    year,
                    month(date.group(monthGroup)),
                    number(date, dayGroup),
                    hour,
                    number(date, "minute"),
                    number(date, "second"),
                    fraction == null ? 0 : Integer.parseInt(fraction + "0".repeat(9 - fraction.length())));
            return zone == null ? time : time.toInstant(ZoneOffset.of(zone.equals("UTC") ? "Z" : zone));
        } catch (DateTimeException e) {
            return null;
        }
    }

    private static int month(String text) {
        if (Character.isDigit(text.charAt(0))) {
            return Integer.parseInt(text);
        }
        int at = (" " + MONTHS).indexOf(" " + text.toLowerCase(Locale.ROOT));
        return at < 0 ? 0 : MONTHS.substring(0, at).split(" ", -1).length;
    }

    private static int number(Matcher date, String group) {
        return date.group(group) == null ? 0 : Integer.parseInt(date.group(group));
    }
}
