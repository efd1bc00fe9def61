package dev.millrace.rows.internal.text;

import dev.millrace.internal.Shown;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds out whether a column of text is really one of numbers, times or lists of numbers, so that a model does not get it as categories. */
public final class TextContent {
    /** Most columns are words, and after so many values there is no need to look at the rest. */
    private static final int TRIED = 200;
    /** Longer runs of digits are ids: a double would not tell them apart. */
    private static final int MOST_DIGITS = 15;

    private long texts;
    private long markers;
    private long numbers;
    private long times;
    private long lists;
    private boolean fractions;
    private boolean codes;
    private @Nullable String example;

    /** Returns the number, time or list of numbers that a text is, or null. */
    public @Nullable Object add(String written) {
        if (++texts > TRIED && 4 * (markers + numbers + times + lists) < texts) {
            return null;
        }
        String text = written.strip();
        if (text.isEmpty() || Markers.isUsual(text)) {
            markers++;
            return null;
        }
        Object value = text.startsWith("[") ? listOf(text) : numberOf(text);
        if (value == null) {
            value = TextValues.time(text);
            times += value == null ? 0 : 1;
        }
        example = example == null && value != null ? text : example;
        return value;
    }

    private @Nullable Object numberOf(String text) {
        NumberText number = TextValues.number(text);
        if (number == null) {
            return null;
        }
        codes |= number.leadingZero || (!number.floating && text.length() > MOST_DIGITS);
        try {
            double value = number.toDouble();
            numbers++;
            fractions |= number.floating;
            return value;
        } catch (ArithmeticException e) {
            return null;
        }
    }

    private @Nullable Object listOf(String text) {
        Object list = TextValues.json(text);
        if (list == null || !isNumbers(list)) {
            return null;
        }
        lists++;
        return list;
    }

    private static boolean isNumbers(@Nullable Object value) {
        return value instanceof List<?> items
                ? items.stream().allMatch(TextContent::isNumbers)
                : value instanceof Number;
    }

    /** Returns how many texts were blank or stood for no value. */
    public long markers() {
        return markers;
    }

    public boolean areTimes() {
        return isNearlyAll(times);
    }

    public boolean areLists() {
        return isNearlyAll(lists);
    }

    /** Whether most are numbers, and none is written as only a code is. */
    public boolean areMostlyNumbers() {
        return !codes && 2 * numbers > texts - markers;
    }

    public boolean haveFractions() {
        return fractions;
    }

    /** Returns the first text that was a value. */
    public String example() {
        return Shown.quoted(String.valueOf(example));
    }

    private boolean isNearlyAll(long count) {
        return count > 0 && texts - markers - count <= count / 1000;
    }
}
