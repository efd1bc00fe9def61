package dev.millrace.features;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds out from the training rows whether a label is a class or a number. */
final class LabelFit {
    static final int MAX_CLASSES = 1 << 16;
    /** Whole numbers with more distinct values than this are taken for a quantity. */
    private static final int FEW = 20;

    /** Up to so many whole numbers with no gap, from 0 or 1, may as well be classes. */
    private static final int MOST_IN_DOUBT = 1000;

    /** What the user has said. {@code count} is 0 and {@code names} empty where that is left open. */
    record Wanted(String column, boolean regression, int count, List<String> names) {}

    private final Wanted wanted;
    private final Spread spread = new Spread();
    private final Map<String, Tally> seen = new HashMap<>();
    private long rows;
    private long numbers;

    /** The rows of one class. */
    private record Tally(long rows, Label.Kind kind) {
        Tally plus(Tally other) {
            return new Tally(rows + other.rows, kind == other.kind ? kind : Label.Kind.TEXT);
        }
    }

    LabelFit(Wanted wanted) {
        this.wanted = wanted;
    }

    /** A value that can be no label is left for training to report as a bad record. */
    void add(Rows batch) {
        Values.forEach(batch, wanted.column, (value, row) -> {
            if (!Values.isMissing(value)
                    && (value instanceof Number || value instanceof Boolean || value instanceof CharSequence)) {
                rows++;
                numbers += value instanceof Number ? 1 : 0;
                if ((value instanceof Number || value instanceof Boolean) && Double.isFinite(Values.number(value))) {
                    spread.add(Values.number(value));
                }
                if (seen.size() <= MAX_CLASSES) {
                    seen.merge(Values.key(value), new Tally(1, kindOfValue(value)), Tally::plus);
                }
            }
        });
    }

    private static Label.Kind kindOfValue(Object value) {
        return value instanceof Number number && number.doubleValue() == (double) number.longValue()
                ? Label.Kind.WHOLE
                : value instanceof Boolean ? Label.Kind.BOOLEAN : Label.Kind.TEXT;
    }

    Label label() {
        String column = wanted.column;
        if (seen.isEmpty()) {
            throw new DataException("The label \"" + column + "\" is missing in every row, or is no number or text");
        }
        if (!wanted.names.isEmpty()) {
            Label.Kind kind = kindOf(wanted.names.stream().anyMatch(seen::containsKey) ? wanted.names : seen.keySet());
            boolean fits =
                    kind != Label.Kind.WHOLE || wanted.names.stream().allMatch(name -> name.matches("-?\\d{1,18}"));
            return new Label(column, new Names(wanted.names), fits ? kind : Label.Kind.TEXT, 0, 1);
        }
        if (wanted.count > 0) {
            Collection<String> classes = statedClasses();
            return Label.ofClasses(column, classes, kindOf(classes));
        }
        Label.Kind kind = kindOf(seen.keySet());
        if (!wanted.regression && kind == Label.Kind.BOOLEAN) {
            return Label.ofClasses(column, List.of("false", "true"), kind);
        }
        if (!wanted.regression && kind == Label.Kind.WHOLE) {
            refuseIfInDoubt();
        }
        if (wanted.regression
                || (seen.size() > FEW
                        ? Moments.isNearlyAll(numbers, rows)
                        : numbers == rows && kind != Label.Kind.WHOLE)) {
            if (numbers == 0 && kind != Label.Kind.BOOLEAN) {
                throw new DataException("The label \"" + column + "\" is to be a quantity, and holds no number");
            }
            spread.finish();
            return new Label(column, new Names(List.of()), kind, spread.mean(), spread.deviation());
        }
        if (seen.size() < 2 || seen.size() > MAX_CLASSES) {
            throw new DataException(
                    "The label \"%s\" needs from 2 to %d classes, and the rows that were fitted have %s; fit on more rows, or name the classes"
                            .formatted(column, MAX_CLASSES, seen.size() < 2 ? "one" : "more"));
        }
        return Label.ofClasses(column, seen.keySet(), kind);
    }

    private void refuseIfInDoubt() {
        int first = seen.containsKey("0") ? 0 : 1;
        int count = seen.size();
        if (count > FEW
                && count <= MOST_IN_DOUBT
                && IntStream.range(first, first + count)
                        .allMatch(number -> seen.containsKey(Integer.toString(number)))) {
            throw new DataException(
                    "The label \"%s\" holds exactly the numbers from %d to %d, which may be classes or a quantity; set classes(%d) or regression()"
                            .formatted(wanted.column, first, first + count - 1, count));
        }
    }

    /** Whether the rows so far leave the classes open, so that more must be read. */
    boolean lacksClasses() {
        if (seen.isEmpty()
                || seen.size() > Math.max(FEW, wanted.count)
                || wanted.regression
                || !wanted.names.isEmpty()) {
            return false;
        }
        Label.Kind kind = kindOf(seen.keySet());
        if (kind == Label.Kind.TEXT) {
            return numbers == 0 && seen.size() < Math.max(2, wanted.count);
        }
        // A few other numbers among many that are alike may be the first of a quantity that is mostly 0.
        long others = rows - seen.values().stream().mapToLong(Tally::rows).max().orElseThrow();
        boolean isYesOrNo =
                seen.size() == 2 && seen.containsKey("1") && (seen.containsKey("0") || seen.containsKey("-1"));
        return kind == Label.Kind.WHOLE
                && wanted.count == 0
                && !isYesOrNo
                && others < Math.min(3.0 * FEW, (double) rows / FEW);
    }

    List<Long> rowsOfEach(Label label) {
        return label.classes().list().stream()
                .map(name -> rowsOf(List.of(name)))
                .toList();
    }

    /** Returns as many classes as were asked for. The rows of any other are bad records. */
    private Collection<String> statedClasses() {
        List<String> fromZero =
                IntStream.range(0, wanted.count).mapToObj(Integer::toString).toList();
        List<String> commonest = seen.keySet().stream()
                .sorted(Comparator.comparingLong((String name) -> -rowsOf(List.of(name)))
                        .thenComparing(Comparator.naturalOrder()))
                .limit(wanted.count)
                .toList();
        boolean counted = kindOf(fromZero) == Label.Kind.WHOLE && Moments.isNearlyAll(rowsOf(fromZero), rows);
        if (wanted.count == 2 && kindOf(seen.keySet()) == Label.Kind.BOOLEAN) {
            return List.of("false", "true");
        }
        if (commonest.size() == wanted.count
                && (seen.size() == wanted.count || (!counted && Moments.isNearlyAll(rowsOf(commonest), rows)))) {
            return commonest;
        }
        if (!counted && kindOf(seen.keySet()) != Label.Kind.WHOLE) {
            throw new DataException(
                    "The rows that were fitted have %d classes of \"%s\", not %d; fit on more rows, or name the classes"
                            .formatted(seen.size(), wanted.column, wanted.count));
        }
        return fromZero;
    }

    private long rowsOf(Collection<String> classes) {
        return talliesOf(classes).mapToLong(Tally::rows).sum();
    }

    /** Classes that no row had are counted from 0. */
    private Label.Kind kindOf(Collection<String> classes) {
        return talliesOf(classes).reduce(Tally::plus).map(Tally::kind).orElse(Label.Kind.WHOLE);
    }

    private Stream<Tally> talliesOf(Collection<String> classes) {
        return classes.stream().map(seen::get).filter(Objects::nonNull);
    }
}
