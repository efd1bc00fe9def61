package dev.millrace.files.internal;

import java.util.List;
import java.util.stream.Collectors;

/** Puts a file's own text into messages. */
public final class Texts {
    private static final int SHOWN_CHARACTERS = 60;
    private static final int SHOWN_NAMES = 40;

    private Texts() {}

    public static String quote(String text) {
        String shown = text.length() <= SHOWN_CHARACTERS ? text : text.substring(0, SHOWN_CHARACTERS) + "...";
        return '"' + shown.replaceAll("\\p{Cntrl}", "?") + '"';
    }

    public static String list(List<String> names) {
        return names.stream()
                .limit(SHOWN_NAMES)
                .map(Texts::quote)
                .collect(Collectors.joining(", ", "", names.size() > SHOWN_NAMES ? ", ..." : ""));
    }
}
