package dev.millrace.internal;

import java.util.Collection;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Makes text from data fit for a message: short, and unable to forge a line of a log or to steer a terminal. */
public final class Shown {
    private static final int LONGEST_VALUE = 60;
    private static final int MOST_NAMES = 40;
    private static final int MESSAGE_START = 600;
    private static final int MESSAGE_END = 300;
    /** Control characters, line separators, and the marks that reverse the direction of text. */
    private static final Pattern UNSAFE = Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}\\u202A-\\u202E\\u2066-\\u2069]");

    private Shown() {}

    /** Returns the start of a value. */
    public static String value(@Nullable Object value) {
        String text = String.valueOf(value);
        return escaped(text.length() <= LONGEST_VALUE ? text : text.substring(0, cutAt(text, LONGEST_VALUE)) + "...");
    }

    /** Returns a message that may quote anything. A long one loses its middle, since the remedy comes last. */
    public static String message(@Nullable String message) {
        String text = escaped(String.valueOf(message));
        if (text.length() <= MESSAGE_START + MESSAGE_END + 100) {
            return text;
        }
        int from = cutAt(text, MESSAGE_START);
        int to = cutAt(text, text.length() - MESSAGE_END);
        return text.substring(0, from) + "... (" + (to - from) + " more characters) ..." + text.substring(to);
    }

    private static int cutAt(String text, int index) {
        return Character.isLowSurrogate(text.charAt(index)) ? index - 1 : index;
    }

    private static String escaped(String text) {
        return UNSAFE.matcher(text).replaceAll(found -> {
            int unsafe = found.group().charAt(0);
            return Matcher.quoteReplacement(
                    unsafe == '\n' ? "\\n" : unsafe > 0xFF ? "\\u%04x".formatted(unsafe) : "\\x%02x".formatted(unsafe));
        });
    }

    /** Returns the start of a text, in quotes. */
    public static String quoted(String text) {
        return '"' + value(text) + '"';
    }

    /** Returns the first of some names, each in quotes. */
    public static String names(Collection<String> names) {
        return names.stream()
                .limit(MOST_NAMES)
                .map(Shown::quoted)
                .collect(Collectors.joining(", ", "", names.size() > MOST_NAMES ? ", ..." : ""));
    }
}
