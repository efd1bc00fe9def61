package dev.millrace.files.internal.text;

import dev.millrace.internal.Shown;
import dev.millrace.streams.SourceException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Collects what a table leaves in doubt, so that one message lists every column. */
public final class Doubts {
    private static final Pattern LAST_QUOTED = Pattern.compile("(\"[^\"]*\")[^\"]*$");

    private final Set<String> columns = new HashSet<>();

    /** For each remedy, its first column in full, and the others in short. */
    private final Map<String, List<String>> byRemedy = new LinkedHashMap<>();

    /** {@code place} is a file, with a line if one is known. {@code problem} ends in a semicolon and the remedy. A column's first doubt is kept. */
    public void add(String place, String column, String problem) {
        if (columns.add(column)) {
            int remedy = problem.lastIndexOf("; ");
            List<String> alike = byRemedy.computeIfAbsent(problem.substring(remedy), unused -> new ArrayList<>());
            Matcher value = LAST_QUOTED.matcher(problem.substring(0, remedy));
            alike.add(
                    alike.isEmpty()
                            ? place + ": column " + Shown.quoted(column) + ": " + problem
                            : Shown.quoted(column) + (value.find() ? " with " + value.group(1) : ""));
        }
    }

    public void refuseAny() {
        if (!columns.isEmpty()) {
            throw new SourceException(byRemedy.values().stream()
                    .map(alike -> alike.get(0)
                            + (alike.size() == 1
                                    ? ""
                                    : ". Likewise " + String.join(", ", alike.subList(1, alike.size()))))
                    .collect(Collectors.joining(
                            ". ",
                            "",
                            columns.size() == 1
                                    ? ""
                                    : ". To leave these " + columns.size()
                                            + " columns out, name the others with columns(...)")));
        }
    }
}
