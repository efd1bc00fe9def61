package dev.millrace.files.internal.csv;

import static java.util.Objects.requireNonNull;

import dev.millrace.files.internal.DataFile;
import dev.millrace.files.internal.Texts;
import dev.millrace.files.internal.text.DateEvidence;
import dev.millrace.files.internal.text.NumberText;
import dev.millrace.internal.Bytes;
import dev.millrace.rows.ColumnType;
import dev.millrace.streams.SourceException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the cells of one CSV column say about its type. Evidence from blocks is merged in file order. */
final class CellEvidence {
    /** Texts that stand where a value is missing or broken. */
    private static final Pattern STAND_IN = Pattern.compile(
            "(?i)n/?a|n\\.a\\.|<na>|nat|null|nil|none|missing|\\\\N|[-?.\u2013\u2014]+|#[A-Z0-9/]+[!?]?");
    /** Numbers with brackets, a trailing minus, a currency or percent sign, or other digits than ASCII. */
    private static final Pattern DECORATED =
            Pattern.compile("(?![-0-9.,]*[0-9.,]$)\\(?-?\\p{Sc}? ?-?\\p{Nd}[\\p{Nd}.,\uFF0E]* ?[-%)\\p{Sc}]?");

    /** An IP address can look like grouped thousands. */
    private static final Pattern ADDRESS = Pattern.compile("[12]?\\d?\\d(\\.[012]\\d\\d){3}");

    private static final int LONGEST_SUSPECT = 24;

    private enum Sort {
        NUMBER,
        BOOLEAN,
        DATE,
        NOT_FINITE,
        /** Digits that a number would not keep: {@code 007}, or too many for a long. */
        CODE,
        STAND_IN,
        DECORATED,
        TEXT
    }

    private record Example(DataFile file, long line, String text) {}

    private final long[] counts = new long[Sort.values().length];
    private final Map<Sort, Example> examples = new EnumMap<>(Sort.class);
    private final NumberText number = new NumberText();
    final DateEvidence dates = new DateEvidence();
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
    }

    private Sort sortOf(byte[] text, int from, int to) {
        boolean point = number.read(text, from, to, '.');
        if (point && (number.leadingZero || number.isHuge())) {
            return Sort.CODE;
        }
        if (point && !number.isFinite()) {
            return Sort.NOT_FINITE;
        }
        floatingWithPoint |= point && number.floating;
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
            return Sort.NUMBER;
        }
        return sortOfOther(text, from, to);
    }

    private Sort sortOfOther(byte[] text, int from, int to) {
        if (isBoolean(text, from, to)) {
            return Sort.BOOLEAN;
        }
        if (dates.add(text, from, to)) {
            return Sort.DATE;
        }
        if (to - from > 3 * LONGEST_SUSPECT || isWord(text, from, to)) {
            return Sort.TEXT;
        }
        String cell = Bytes.text(text, from, to);
        return cell.length() > LONGEST_SUSPECT
                ? Sort.TEXT
                : STAND_IN.matcher(cell).matches()
                        ? Sort.STAND_IN
                        : DECORATED.matcher(cell).matches() ? Sort.DECORATED : Sort.TEXT;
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

    /** Rules out most text without a pattern: it has a letter, and does not start as a stand-in with letters does. */
    private static boolean isWord(byte[] text, int from, int to) {
        if (text[from] == '#' || (to - from <= "missing".length() && "nNmM<\\".indexOf(text[from]) >= 0)) {
            return false;
        }
        for (int at = from; at < to; at++) {
            if ((text[at] | ' ') >= 'a' && (text[at] | ' ') <= 'z') {
                return true;
            }
        }
        return false;
    }

    void merge(CellEvidence later) {
        Arrays.setAll(counts, i -> counts[i] + later.counts[i]);
        later.examples.forEach(examples::putIfAbsent);
        dates.merge(later.dates);
        provesPoint |= later.provesPoint;
        provesComma |= later.provesComma;
        floatingWithPoint |= later.floatingWithPoint;
        floatingWithComma |= later.floatingWithComma;
    }

    /** Whether most cells are numbers or dates, so that this column's habits say something about the others'. */
    boolean isMostlyTyped() {
        return 2 * (count(Sort.NUMBER) + count(Sort.DATE)) > total();
    }

    /** Returns the decimal mark that this column proves, or else that all columns together prove. */
    @Nullable
    Character mark(CellEvidence allColumns) {
        CellEvidence source = provesPoint || provesComma ? this : allColumns;
        return source.provesPoint == source.provesComma ? null : (Character) (source.provesPoint ? '.' : ',');
    }

    /** Returns the type, or throws if the column is of numbers, booleans or dates but for a few cells. */
    ColumnType type(String column, @Nullable Character mark) {
        long numbers = count(Sort.NUMBER) + count(Sort.NOT_FINITE);
        if (total() == 0) {
            return ColumnType.NULL;
        }
        if (numbers == total()) {
            boolean floating = mark == null
                    ? floatingWithPoint || floatingWithComma
                    : mark == '.' ? floatingWithPoint : floatingWithComma;
            return floating || count(Sort.NOT_FINITE) > 0 ? ColumnType.FLOAT64 : ColumnType.INT64;
        }
        Sort main = Stream.of(Sort.NUMBER, Sort.BOOLEAN, Sort.DATE)
                .max(Comparator.comparingLong(this::count))
                .orElseThrow();
        long others = total() - (main == Sort.NUMBER ? numbers : count(main));
        if (others == 0) {
            return main == Sort.BOOLEAN ? ColumnType.BOOL : dates.type(column, example(main).file);
        }
        boolean few = count(main) >= 2 && others <= Math.max(1, total() / 50);
        boolean suspect = others == count(Sort.STAND_IN) + count(Sort.DECORATED);
        if (count(Sort.CODE) == 0 && (few || (suspect && count(main) + count(Sort.DECORATED) > 0))) {
            throw mostlyTyped(column, main);
        }
        return ColumnType.STRING;
    }

    private SourceException mostlyTyped(String column, Sort main) {
        Example odd = examples.entrySet().stream()
                .filter(entry -> entry.getKey() != main && (main != Sort.NUMBER || entry.getKey() != Sort.NOT_FINITE))
                .map(Map.Entry::getValue)
                .min(Comparator.comparing((Example example) -> example.file.name())
                        .thenComparingLong(Example::line))
                .orElseThrow();
        return new SourceException(
                "%s, line %d: column \"%s\" holds %ss, and here %s; correct it, set missing(...) if it stands for no value, or set columnType(...) to read the column as a string"
                        .formatted(
                                odd.file.path(),
                                odd.line,
                                column,
                                main.name().toLowerCase(Locale.ROOT),
                                Texts.quote(odd.text)));
    }

    private Example example(Sort sort) {
        return requireNonNull(examples.get(sort));
    }

    @SuppressWarnings("EnumOrdinal")
    private long count(Sort sort) {
        return counts[sort.ordinal()];
    }

    private long total() {
        return Arrays.stream(counts).sum();
    }
}
