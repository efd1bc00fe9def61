package dev.millrace.files.internal.csv;

import static java.util.Objects.requireNonNull;

import dev.millrace.files.internal.DataFile;
import dev.millrace.files.internal.text.DateEvidence;
import dev.millrace.internal.Bytes;
import dev.millrace.internal.Shown;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.internal.text.DateRules;
import dev.millrace.rows.internal.text.Markers;
import dev.millrace.rows.internal.text.NumberText;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the cells of one CSV column say about its type. Evidence from blocks is merged in file order. */
final class CellEvidence {
    /** Texts that stand where a number is withheld, bounded or broken, and numbers in other digits than ASCII. */
    private static final Pattern SUSPECT = Pattern.compile(
            "[^\\p{L}\\p{N}]{1,3}|#[A-Z0-9/]+[!?]|[<>~\u2264\u2265]=? ?\\p{Sc}?-?[\\d.,]+ ?%?|[\\d.,]+%?\\*+|(?![-0-9.,]*$)-?\\p{Nd}[\\p{Nd}.,\uFF0E]*");

    /** An IP address can look like grouped thousands. */
    private static final Pattern ADDRESS = Pattern.compile("[12]?\\d?\\d(\\.[012]\\d\\d){3}");

    private static final int LONGEST_SUSPECT = 24;

    /** So few other texts among fractions are notes on them, and no categories. */
    private static final int FEW_WORDS = 3;

    private enum Sort {
        NUMBER,
        BOOLEAN,
        DATE,
        NAN,
        /** Digits that a number would not keep: {@code 007}, or too many for a long. */
        CODE,
        MARKER,
        SUSPECT,
        TEXT
    }

    /** A cell, and where it is. */
    record Example(DataFile file, long line, String text) {
        static final Comparator<Example> IN_ORDER =
                Comparator.comparing((Example example) -> example.file.name()).thenComparingLong(Example::line);

        String place() {
            return file.path() + ", line " + line;
        }
    }

    /** Why a column has no type, with the remedy. */
    record Doubt(Example at, String problem) {}

    private final long[] counts = new long[Sort.values().length];
    private final Map<Sort, Example> examples = new EnumMap<>(Sort.class);

    /** The first number with each percent or currency sign, or 0 for none. */
    private final Map<Character, Example> units = new LinkedHashMap<>();

    private final Set<String> words = new HashSet<>();
    private final NumberText number = new NumberText();
    final DateEvidence dates = new DateEvidence();

    /** The first numbers that have a comma, and a point. */
    private @Nullable Example withComma;

    private @Nullable Example withPoint;

    private int lastUnit = -1;
    private boolean hasUnmarked;
    private boolean hasGroupedColumn;
    private boolean provesPoint;
    private boolean provesComma;
    private boolean floatingWithPoint;
    private boolean floatingWithComma;

    /** Adds a cell that is not missing and has no spaces around it. */
    @SuppressWarnings("EnumOrdinal") // This runs for every cell of a file.
    void add(byte[] text, int from, int to, DataFile file, long line) {
        Sort sort = sortOf(text, from, to);
        if (counts[sort.ordinal()]++ == 0) {
            examples.put(sort, new Example(file, line, Bytes.text(text, from, to)));
        }
        if (sort == Sort.NUMBER && (number.unit != lastUnit || (number.marked && !provesPoint && withComma == null))) {
            noteSpelling(new Example(file, line, Bytes.text(text, from, to)));
        } else if (sort == Sort.TEXT && words.size() <= FEW_WORDS && count(Sort.TEXT) <= count(Sort.NUMBER) + 100) {
            words.add(Bytes.text(text, from, to));
        }
    }

    private void noteSpelling(Example cell) {
        lastUnit = number.unit;
        // A spreadsheet writes a bare zero among amounts.
        if (number.unit != 0 || !cell.text.equals("0")) {
            units.putIfAbsent(number.unit, cell);
        } else {
            lastUnit = -1;
        }
        withComma = withComma == null && cell.text.contains(",") ? cell : withComma;
        withPoint = withPoint == null && cell.text.contains(".") ? cell : withPoint;
    }

    private Sort sortOf(byte[] text, int from, int to) {
        boolean point = number.read(text, from, to, '.');
        if (point && (number.leadingZero || number.isHuge())) {
            return Sort.CODE;
        }
        if (point && !number.isFinite()) {
            return Markers.isUsual(text, from, to) ? Sort.NAN : infinite();
        }
        floatingWithPoint |= point && number.floating;
        hasUnmarked |= point && !number.marked;
        // Once the point is proven, the second reading would only cost time.
        if (point && (!number.marked || provesPoint)) {
            floatingWithComma |= number.floating;
            return Sort.NUMBER;
        }
        boolean comma = number.read(text, from, to, ',') && !number.leadingZero;
        if (comma && !point && ADDRESS.matcher(Bytes.text(text, from, to)).matches()) {
            return Sort.CODE;
        }
        if (point || comma) {
            floatingWithComma |= comma && number.floating;
            provesPoint |= !comma;
            provesComma |= !point;
            if (!comma) {
                number.read(text, from, to, '.');
            }
            return Sort.NUMBER;
        }
        return sortOfOther(text, from, to);
    }

    private Sort infinite() {
        floatingWithPoint = true;
        floatingWithComma = true;
        return Sort.NUMBER;
    }

    private Sort sortOfOther(byte[] text, int from, int to) {
        if (isBoolean(text, from, to)) {
            return Sort.BOOLEAN;
        }
        if (dates.add(text, from, to)) {
            return Sort.DATE;
        }
        if (Markers.isUsual(text, from, to)) {
            return Sort.MARKER;
        }
        return to - from <= LONGEST_SUSPECT
                        && !isWord(text, from, to)
                        && SUSPECT.matcher(Bytes.text(text, from, to)).matches()
                ? Sort.SUSPECT
                : Sort.TEXT;
    }

    static boolean isBoolean(byte[] text, int from, int to) {
        int first = text[from] | ' ';
        String word = first == 't' ? "true" : "false";
        boolean same = to - from == word.length();
        for (int i = 0; same && i < word.length(); i++) {
            same = (text[from + i] | ' ') == word.charAt(i);
        }
        return same;
    }

    /** Rules out most text without a pattern: it has a letter, and is no spreadsheet's error. */
    private static boolean isWord(byte[] text, int from, int to) {
        for (int at = from; at < to && text[from] != '#'; at++) {
            if ((text[at] | ' ') >= 'a' && (text[at] | ' ') <= 'z') {
                return true;
            }
        }
        return false;
    }

    void merge(CellEvidence later) {
        Arrays.setAll(counts, i -> counts[i] + later.counts[i]);
        later.examples.forEach(examples::putIfAbsent);
        later.units.forEach(units::putIfAbsent);
        later.words.stream().limit(words.size() > FEW_WORDS ? 0 : FEW_WORDS + 1).forEach(words::add);
        dates.merge(later.dates);
        withComma = withComma != null ? withComma : later.withComma;
        withPoint = withPoint != null ? withPoint : later.withPoint;
        hasUnmarked |= later.hasUnmarked;
        provesPoint |= later.provesPoint;
        provesComma |= later.provesComma;
        floatingWithPoint |= later.floatingWithPoint;
        floatingWithComma |= later.floatingWithComma;
    }

    /** Whether most cells are numbers or dates, so that this column's habits say something about the others'. */
    boolean isMostlyTyped() {
        return 2 * (count(Sort.NUMBER) + count(Sort.DATE)) > filled();
    }

    /** Returns the decimal mark that this column shows, or else that all columns together do. */
    @Nullable
    Character mark(CellEvidence allColumns, char delimiter) {
        CellEvidence source = provesPoint || provesComma ? this : allColumns;
        if (source.provesComma) {
            // Outside a file with semicolons, "1,2" is as likely to be a list.
            return !source.provesPoint && delimiter == ';' ? (Character) ',' : null;
        }
        return source.provesPoint
                        || (delimiter == ','
                                ? groupsWithCommas() || allColumns.hasGroupedColumn
                                : delimiter != ';' && hasEnglishCurrency())
                ? (Character) '.'
                : null;
    }

    /** Decimals that all have three places would not stand beside numbers with none, nor after a dollar sign. */
    private boolean groupsWithCommas() {
        return withComma != null && withPoint == null && (hasUnmarked || hasEnglishCurrency());
    }

    private boolean hasEnglishCurrency() {
        return units.keySet().stream().anyMatch(unit -> "$\u00A3\u00A5".indexOf(unit) >= 0);
    }

    /** Returns the habits of a file: the evidence of its columns of numbers and dates together. */
    static CellEvidence together(List<CellEvidence> columns) {
        CellEvidence habits = new CellEvidence();
        columns.stream().filter(CellEvidence::isMostlyTyped).forEach(column -> {
            habits.merge(column);
            habits.hasGroupedColumn |= column.groupsWithCommas();
        });
        return habits;
    }

    /** Returns the type, which is a string unless all cells but the markers are of one kind. */
    ColumnType type(@Nullable Character mark) {
        if (filled() == 0) {
            return count(Sort.MARKER) > 0
                    ? ColumnType.STRING
                    : count(Sort.NAN) > 0 ? ColumnType.FLOAT64 : ColumnType.NULL;
        }
        if (count(Sort.NUMBER) == filled()) {
            boolean floating = mark == null
                    ? floatingWithPoint || floatingWithComma
                    : mark == '.' ? floatingWithPoint : floatingWithComma;
            return floating || count(Sort.NAN) > 0 ? ColumnType.FLOAT64 : ColumnType.INT64;
        }
        return count(Sort.BOOLEAN) == filled()
                ? ColumnType.BOOL
                : count(Sort.DATE) == filled() ? dates.type() : ColumnType.STRING;
    }

    /** Finds a column of numbers, booleans or dates that has a few other cells, or numbers in several units. */
    Optional<Doubt> doubt() {
        Sort main = Stream.of(Sort.NUMBER, Sort.BOOLEAN, Sort.DATE)
                .max(Comparator.comparingLong(this::count))
                .orElseThrow();
        long others = filled() - count(main);
        if (others == 0 && units.size() > 1) {
            List<Example> two = units.values().stream().sorted(Example.IN_ORDER).toList();
            return Optional.of(new Doubt(
                    two.get(1),
                    "it holds numbers such as %s, and here %s, which has another sign; set columnType(...) to float64 to take them as written, or to a string"
                            .formatted(Shown.quoted(two.get(0).text), Shown.quoted(two.get(1).text))));
        }
        boolean few = count(main) >= 2 && others <= Math.max(1, filled() / 50);
        boolean notes = main == Sort.NUMBER
                && count(main) >= others
                && (others == count(Sort.SUSPECT)
                        || (floatingWithPoint && count(Sort.TEXT) <= count(main) / 4 && words.size() <= FEW_WORDS));
        if (others == 0 || count(Sort.CODE) > 0 || !(few || notes)) {
            return Optional.empty();
        }
        Example odd = examples.entrySet().stream()
                .filter(entry -> !EnumSet.of(main, Sort.MARKER, Sort.NAN).contains(entry.getKey()))
                .map(Map.Entry::getValue)
                .min(Example.IN_ORDER)
                .orElseThrow();
        return Optional.of(new Doubt(
                odd,
                "it holds %ss, and here %s; correct it, set missing(...) if it stands for no value, or set columnType(...) to read the column as a string"
                        .formatted(main.name().toLowerCase(Locale.ROOT), Shown.quoted(odd.text))));
    }

    /** Finds a number or a date that one file's settings leave open. */
    Optional<Doubt> doubt(ColumnType type, @Nullable Character mark, DateRules rules, char delimiter) {
        if (count(Sort.DATE) > 0 && !type.equals(ColumnType.STRING)) {
            return dates.doubt(rules).map(problem -> new Doubt(requireNonNull(examples.get(Sort.DATE)), problem));
        }
        Example open = mark != null || type.layout() == null ? null : delimiter == ';' ? withPoint : withComma;
        return Optional.ofNullable(open).map(cell -> new Doubt(cell, ambiguous(cell.text)));
    }

    static String ambiguous(String number) {
        return "the number " + Shown.quoted(number)
                + " is ambiguous; set decimalMark(...) to say whether a point or a comma marks decimals, or columnType(...) to read it as a string";
    }

    /** Whether exactly one cell is of another kind than the rest. */
    boolean hasOneOddCell() {
        return filled() - Math.max(count(Sort.NUMBER), count(Sort.DATE)) == 1;
    }

    @SuppressWarnings("EnumOrdinal")
    private long count(Sort sort) {
        return counts[sort.ordinal()];
    }

    private long filled() {
        return Arrays.stream(counts).sum() - count(Sort.MARKER) - count(Sort.NAN);
    }
}
