package dev.millrace.internal;

import java.time.LocalDate;
import java.time.Month;
import java.time.Year;

/**
 * Reads a time as programs write it, with no object made: {@code 2024-03-14}, then perhaps {@code T05:06:07} with a fraction and an offset.
 * One instance is reused for many. What it does not take may still be a time.
 */
public final class IsoTime {
    private static final int DATE = 10;
    private static final int SECONDS = 19;
    private static final int[] NANOS_IN_PLACE = {
        0, 100_000_000, 10_000_000, 1_000_000, 100_000, 10_000, 1_000, 100, 10, 1
    };

    /** Since 1970, with a local time taken as UTC. */
    public long seconds;

    public int nanos;
    public boolean zoned;

    /** Whether a space stands for the T. */
    public boolean spaced;

    // Neighbouring rows are mostly of one day.
    private int knownDate = -1;
    private long knownDay;

    public boolean read(byte[] text, int from, int to) {
        int length = to - from;
        if ((length != DATE && length < SECONDS)
                || text[from + 4] != '-'
                || text[from + 7] != '-'
                || !readDate(text, from)) {
            return false;
        }
        seconds = 86_400 * knownDay;
        nanos = 0;
        zoned = false;
        spaced = length > DATE && text[from + DATE] == ' ';
        return length == DATE || ((spaced || text[from + DATE] == 'T') && readTime(text, from + DATE + 1, to));
    }

    private boolean readDate(byte[] text, int from) {
        int century = pair(text, from);
        int year = pair(text, from + 2);
        int month = pair(text, from + 5);
        int day = pair(text, from + 8);
        if ((century | year | month | day) < 0) {
            return false;
        }
        year += 100 * century;
        int date = (year * 100 + month) * 100 + day;
        if (date != knownDate) {
            if (month < 1 || month > 12 || day < 1 || day > Month.of(month).length(Year.isLeap(year))) {
                return false;
            }
            knownDay = LocalDate.of(year, month, day).toEpochDay();
            knownDate = date;
        }
        return true;
    }

    private boolean readTime(byte[] text, int from, int to) {
        int minutes = minutes(text, from, 24);
        int second = pair(text, from + 6);
        if (minutes < 0 || text[from + 5] != ':' || second < 0 || second > 59) {
            return false;
        }
        seconds += 60L * minutes + second;
        int at = from + 8;
        if (at < to && text[at] == '.') {
            int places = 0;
            int fraction = 0;
            for (at++; at < to && places < 9 && text[at] >= '0' && text[at] <= '9'; at++, places++) {
                fraction = 10 * fraction + text[at] - '0';
            }
            if (places == 0) {
                return false;
            }
            nanos = fraction * NANOS_IN_PLACE[places];
        }
        zoned = at < to;
        if (to - at != 6) {
            return !zoned || (to - at == 1 && text[at] == 'Z');
        }
        int offset = minutes(text, at + 1, 18);
        seconds += text[at] == '-' ? 60L * offset : -60L * offset;
        return offset >= 0 && (text[at] == '-' || text[at] == '+');
    }

    /** Reads {@code 05:06}, or returns -1. */
    private static int minutes(byte[] text, int at, int hoursBelow) {
        int hour = pair(text, at);
        int minute = pair(text, at + 3);
        return (hour | minute) < 0 || text[at + 2] != ':' || hour >= hoursBelow || minute > 59
                ? -1
                : 60 * hour + minute;
    }

    private static int pair(byte[] text, int at) {
        int tens = text[at] - '0';
        int ones = text[at + 1] - '0';
        return (tens | ones | (9 - tens) | (9 - ones)) < 0 ? -1 : 10 * tens + ones;
    }
}
