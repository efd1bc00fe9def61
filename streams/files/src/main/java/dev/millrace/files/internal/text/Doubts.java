package dev.millrace.files.internal.text;

import dev.millrace.internal.Shown;
import dev.millrace.rows.Schema;
import dev.millrace.streams.SourceException;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Collects what a table leaves in doubt, so that one message lists every column. */
public final class Doubts {
    private static final Pattern LAST_QUOTED = Pattern.compile("(\"[^\"]*\")[^\"]*$");

    private final Map<String, Doubt> byColumn = new LinkedHashMap<>();

    private record Doubt(String place, String path, String problem, boolean ofType) {
        int remedy() {
            return problem.lastIndexOf("; ");
        }

        String inShort() {
            Matcher value = LAST_QUOTED.matcher(problem.substring(0, remedy()));
            return Shown.quoted(path) + (value.find() ? " with " + value.group(1) : "");
        }
    }

    /**
     * Notes a column's first doubt.
     *
     * @param place a file, with a line if one is known
     * @param path the column, or the field of it
     * @param problem ends in a semicolon and the remedy
     * @param ofType whether the column's type is in doubt, and not just some of its values
     */
    public void add(String place, String column, String path, String problem, boolean ofType) {
        byColumn.merge(
                column,
                new Doubt(place, path, problem, ofType),
                (first, later) -> later.ofType && !first.ofType ? later : first);
    }

    /** Values in doubt do no harm until they are read. */
    public void refuseTypes() {
        if (byColumn.values().stream().anyMatch(Doubt::ofType)) {
            throw refusal(byColumn.values());
        }
    }

    /** The values of one column are blamed row by row, and that says all. */
    public void refuseSeveralAmong(Schema wanted) {
        List<Doubt> doubts = byColumn.keySet().stream()
                .filter(wanted::has)
                .map(byColumn::get)
                .toList();
        if (doubts.size() > 1) {
            throw refusal(doubts);
        }
    }

    /** For each remedy, it has the first column in full and the others in short. */
    private static SourceException refusal(Collection<Doubt> doubts) {
        return new SourceException(doubts.stream()
                .collect(Collectors.groupingBy(
                        doubt -> doubt.problem.substring(doubt.remedy()), LinkedHashMap::new, Collectors.toList()))
                .values()
                .stream()
                .map(alike -> "%s: column %s: %s"
                                .formatted(alike.get(0).place, Shown.quoted(alike.get(0).path), alike.get(0).problem)
                        + (alike.size() == 1
                                ? ""
                                : alike.stream()
                                        .skip(1)
                                        .map(Doubt::inShort)
                                        .collect(Collectors.joining(", ", ". Likewise ", ""))))
                .collect(Collectors.joining(
                        ". ",
                        "",
                        doubts.size() == 1
                                ? ""
                                : ". To leave these " + doubts.size()
                                        + " columns out, name the others with columns(...)")));
    }
}
