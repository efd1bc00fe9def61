package dev.millrace.features;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Finds out from the training rows whether a label is a class or a number. */
final class LabelFit {
    static final int MAX_CLASSES = 1 << 16;
    /** Whole numbers with more distinct values than this are taken for a quantity. */
    private static final int FEW = 20;

    /** What the user has said. {@code count} is 0 and {@code names} empty where that is left open. */
    record Wanted(String column, boolean regression, int count, List<String> names) {}

    private final Wanted wanted;
    private final Moments moments = new Moments();
    private final Set<String> seen = new HashSet<>();
    private boolean numbers = true;
    private boolean whole = true;
    private boolean booleans = true;

    LabelFit(Wanted wanted) {
        this.wanted = wanted;
    }

    void add(Rows rows) {
        Values.forEach(rows, wanted.column, (value, row) -> {
            if (value != null && !Values.isMissing(value)) {
                String key = Values.key(value);
                numbers &= value instanceof Number;
                whole &= value instanceof Number number && number.doubleValue() == (double) number.longValue();
                booleans &= value instanceof Boolean;
                if (numbers || wanted.regression) {
                    moments.add(Values.numbers(value));
                }
                if (seen.size() <= MAX_CLASSES) {
                    seen.add(key);
                }
            }
        });
    }

    Label label() {
        String column = wanted.column;
        if (seen.isEmpty()) {
            throw new DataException("The label \"" + column + "\" is missing in every row");
        }
        Label.Kind kind = whole ? Label.Kind.WHOLE : booleans ? Label.Kind.BOOLEAN : Label.Kind.TEXT;
        if (!wanted.names.isEmpty()) {
            return new Label(
                    column,
                    new Names(wanted.names),
                    whole && !wanted.names.stream().allMatch(name -> name.matches("-?\\d{1,18}"))
                            ? Label.Kind.TEXT
                            : kind,
                    0,
                    1);
        }
        if (wanted.count > 0 && seen.size() != wanted.count) {
            if (!whole) {
                throw new DataException(
                        "The rows that were fitted have %d classes of \"%s\", not %d; fit on more rows, or name the classes"
                                .formatted(seen.size(), column, wanted.count));
            }
            return Label.ofClasses(
                    column,
                    IntStream.range(0, wanted.count).mapToObj(Integer::toString).toList(),
                    kind);
        }
        if (wanted.regression || (wanted.count == 0 && numbers && (!whole || seen.size() > FEW))) {
            return new Label(column, new Names(List.of()), kind, moments.means()[0], moments.deviations()[0]);
        }
        if (seen.size() < 2 || seen.size() > MAX_CLASSES) {
            throw new DataException(
                    "The label \"%s\" needs from 2 to %d classes, and the rows that were fitted have %s; fit on more rows, or name the classes"
                            .formatted(column, MAX_CLASSES, seen.size() < 2 ? "one" : "more"));
        }
        return Label.ofClasses(column, seen, kind);
    }
}
