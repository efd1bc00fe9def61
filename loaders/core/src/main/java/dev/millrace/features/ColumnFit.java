package dev.millrace.features;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Origin;
import dev.millrace.rows.Rows;
import dev.millrace.rows.internal.collate.Entries;
import dev.millrace.rows.internal.text.TextContent;
import java.time.temporal.TemporalAccessor;
import java.util.EnumSet;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What the training rows show of one column, and the encoder that follows from it. */
final class ColumnFit {
    private static final int ONE_HOT_VALUES = 100;
    private static final int BUCKETS = 256;
    private static final int LONGEST_CATEGORY = 200;
    private static final String UNIQUE = "nearly every value is different";

    /** Such as id, user_id, itemId, movieIDs and id_user, and not paid or grid. */
    private static final Pattern ID_NAME =
            Pattern.compile("(?s)(.*[^\\p{L}])?(?i:ids?)|.*\\p{Ll}I[dD]s?|(?i:id)[_ -].*");

    /** What pandas and R call the row numbers that they save. */
    private static final Pattern INDEX_NAME =
            Pattern.compile("column0|Unnamed: 0|rownames|index|level_0|__index_level_\\d+__");

    private static final Pattern ISO_DATE = Pattern.compile("\\d{4}-\\d\\d-\\d\\d([T ].*)?");

    private final @Nullable Encoding chosen;
    private final boolean tolerant;
    final Moments moments = new Moments();
    final Frequencies frequencies;
    private final Frequencies numberedIds = new Frequencies(0);
    private final TextContent content = new TextContent();
    private final LongSummaryStatistics rowNumbers = new LongSummaryStatistics();
    private ColumnType type = ColumnType.NULL;
    long present;
    private long texts;
    private long times;
    private long words;
    private boolean lists;
    private boolean longTexts;
    private boolean hasNoDate;
    private boolean hasFraction;

    /** The first number and the first text, in case the column has both. */
    private @Nullable Origin firstNumber;

    private @Nullable Origin firstText;

    ColumnFit(@Nullable Encoding chosen, boolean tolerant) {
        this.tolerant = tolerant;
        this.chosen = chosen;
        frequencies = new Frequencies(chosen != null && chosen.kind == Encoding.Kind.CODES ? chosen.size : 0);
    }

    void add(Rows rows, String name) {
        ColumnType now = rows.schema().type(name);
        type = ColumnType.widen(type, now);
        boolean numbers = chosen == null
                ? holds(now, ColumnFit::isNumeric)
                : EnumSet.range(Encoding.Kind.STANDARDIZED, Encoding.Kind.TIME).contains(chosen.kind);
        boolean keys = chosen == null
                ? holds(now, ColumnFit::isText)
                : chosen.kind == Encoding.Kind.ONE_HOT || chosen.kind == Encoding.Kind.CODES;
        boolean mixed = chosen == null && holds(now, ColumnType.OBJECT::equals);
        if (chosen == null
                && now instanceof ColumnType.Dense
                && Quantities.isSingle(now)
                && (ID_NAME.matcher(name).matches() || INDEX_NAME.matcher(name).matches())) {
            Values.forEach(rows, name, (value, row) -> {
                if (value instanceof Number number) {
                    rowNumbers.accept(number.longValue());
                }
                Values.keys(value).forEach(numberedIds::add);
                // pandas writes whole numbers as floats once one is missing.
                hasFraction |= !Values.isMissing(value) && Values.number(value) % 1 != 0;
            });
        }
        if (numbers && Quantities.areStored(now)) {
            addNumbers(rows, name);
        } else if (chosen == null
                || numbers
                || keys
                || ((chosen.kind == Encoding.Kind.HASHED_CODES || chosen.kind == Encoding.Kind.IDS)
                        && !lists
                        && !now.equals(ColumnType.STRING))) {
            addValues(rows, name, numbers, keys, mixed);
        }
    }

    private void addNumbers(Rows rows, String name) {
        Column column = rows.column(name);
        boolean isTime = column.type() instanceof ColumnType.Timestamp;
        boolean single = Quantities.isSingle(column.type());
        for (int row = 0; firstNumber == null && single && !isTime && row < rows.size(); row++) {
            firstNumber = column.get(row) instanceof Number number && !Values.isMissing(number)
                    ? rows.origins().get(row)
                    : null;
        }
        Quantities.forEach(column, numbers -> {
            if (!single || !Double.isNaN(numbers[0])) {
                present++;
                lists |= !single;
                times += isTime ? 1 : 0;
                moments.add(numbers);
            }
        });
    }

    private void addValues(Rows rows, String name, boolean numbers, boolean keys, boolean mixed) {
        Values.forEach(rows, name, (value, row) -> {
            if (Values.isMissing(value)) {
                return;
            }
            if (numbers && Values.isMarker(value)) {
                return;
            }
            present++;
            lists |= Values.isList(value);
            times += !Values.isPlain(value) && value instanceof TemporalAccessor ? 1 : 0;
            if (firstNumber == null && value instanceof Number) {
                firstNumber = rows.origins().get(row);
            }
            if (firstText == null && value instanceof CharSequence && !Values.isMarker(value)) {
                firstText = rows.origins().get(row);
            }
            try {
                if (keys || (mixed && value instanceof CharSequence)) {
                    addKeys(Values.keys(value));
                    Object meant = chosen == null && value instanceof String text ? content.add(text) : null;
                    if (meant != null) {
                        moments.add(Values.numbers(meant));
                    }
                } else if (numbers || (mixed && Values.isNumeric(value))) {
                    boolean isTimeAsText =
                            chosen != null && chosen.kind == Encoding.Kind.TIME && value instanceof String;
                    moments.add(Values.numbers(isTimeAsText ? Values.time((String) requireNonNull(value)) : value));
                }
            } catch (DataException e) {
                if (!tolerant) {
                    throw e;
                }
            }
        });
    }

    private void addKeys(List<String> keys) {
        texts++;
        for (String key : keys) {
            boolean unwieldy = chosen == null && key.length() > LONGEST_CATEGORY;
            longTexts |= unwieldy;
            words += wordsIn(key.strip());
            hasNoDate = hasNoDate || !ISO_DATE.matcher(key).matches();
            // Long texts are told apart by their hash, so that counting holds none of them.
            frequencies.add(unwieldy ? "\0" + key.hashCode() : key);
        }
    }

    private static int wordsIn(String text) {
        int words = 1;
        for (int i = 0; i < text.length(); i++) {
            words += Character.isWhitespace(text.charAt(i)) ? 1 : 0;
        }
        return words;
    }

    /** One value of another kind makes a column of objects, and must not decide how all the others are encoded. */
    private ColumnType usualType() {

        if (holds(type, ColumnType.OBJECT::equals)) {
            if (times < present && Moments.isNearlyAll(times, present)) {
                return new ColumnType.Timestamp(TimeUnit.SECONDS, null);
            }
            if (Moments.isNearlyAll(texts, present)) {
                return ColumnType.STRING;
            }
            if (times == 0 && Moments.isNearlyAll(moments.rows(), present)) {
                return ColumnType.FLOAT64;
            }
        }
        return type;
    }

    /** {@code mayBeMissing} says that later rows may lack values, even if none of these did. */
    Encoder encoder(String name, long rows, boolean mayBeMissing) {
        boolean objects = type.equals(ColumnType.OBJECT);
        if (chosen == null
                && (texts < present
                        ? texts == content.markers()
                        : content.areTimes()
                                || (content.areLists()
                                        && !isCategory()
                                        && !moments.places().isEmpty()))) {
            readText();
        }
        type = usualType();
        if (chosen == null
                && (tolerant ? type.equals(ColumnType.OBJECT) : objects)
                && firstNumber != null
                && firstText != null) {
            throw new DataException(
                    "Column \"%s\" has a number at %s and text at %s; drop it, or set columnType(...) so that the others are bad records"
                            .formatted(name, firstNumber, firstText));
        }
        boolean isIndex = chosen == null && isRowNumber(name);
        Encoding encoding = chosen != null ? chosen : isIndex ? Encoding.dropped() : choose();
        boolean flagged = mayBeMissing || present < rows || moments.hasGaps;
        return switch (encoding.kind) {
            case STANDARDIZED, AS_IS, TIME -> numbers(name, encoding.kind, flagged);
            case ONE_HOT -> new Encoder.OneHot(new Names(frequencies.top(encoding.size)));
            case HASHED, WORDS -> new Encoder.Hashed(encoding.size, encoding.kind == Encoding.Kind.WORDS);
            case CODES -> new Encoder.Codes(new Names(frequencies.top(encoding.size)), 0, lists);
            case HASHED_CODES -> new Encoder.Codes(new Names(List.of()), encoding.size, lists);
            case IDS -> new Encoder.Ids(lists);
            case DROPPED ->
                new Encoder.Dropped(
                        chosen != null
                                ? Encoder.Dropped.ASKED
                                : isIndex
                                        ? "it numbers the rows"
                                        : present == 0
                                                ? "it has no values"
                                                : holds(type, ColumnFit::isText) ? UNIQUE : "no encoding fits " + type);
        };
    }

    /** Takes the column for what its text stands for, and its markers for missing values. */
    private void readText() {
        if (texts == present) {
            type = content.areTimes()
                    ? new ColumnType.Timestamp(TimeUnit.SECONDS, null)
                    : new ColumnType.ListOf(ColumnType.FLOAT64);
        } else if (texts > 0 && type.equals(ColumnType.OBJECT) && moments.rows() == present - texts) {
            type = times > 0 ? new ColumnType.Timestamp(TimeUnit.SECONDS, null) : ColumnType.FLOAT64;
        }
        present -= content.markers();
        texts -= content.markers();
    }

    /** A file that is sorted by its label would give that away. */
    private boolean isRowNumber(String name) {
        return INDEX_NAME.matcher(name).matches()
                && present >= 10
                && !hasFraction
                && numberedIds.areNearlyAllDifferent()
                && rowNumbers.getMin() >= 0
                && rowNumbers.getMax() < 2 * present;
    }

    /** Returns an example, if this is text that may well be quantities, and that its encoder would leave out or scatter. */
    Optional<String> numbersAsText(String name, Encoder plain) {
        boolean isLost =
                plain instanceof Encoder.Dropped || (plain instanceof Encoder.Hashed && content.haveFractions());
        return Optional.of(content.example())
                .filter(unused -> chosen == null
                        && isLost
                        && isSingleText()
                        && content.areMostlyNumbers()
                        && !ID_NAME.matcher(name).matches());
    }

    /**
     * Returns what takes the place of {@link #encoder}'s choice in a model with embedding tables, if this column holds ids.
     *
     * @param prefix among the first rows of a stream, ids that will come again are nearly all different too
     */
    Optional<Encoder> asIds(String name, Encoder plain, boolean prefix) {
        if (chosen != null || present == 0 || Entries.areIn(type)) {
            return Optional.empty();
        }
        boolean text = holds(type, ColumnFit::isText);
        boolean ids = plain instanceof Encoder.Hashed hashed
                ? !hashed.words() && (hasNoDate || !text)
                : text
                        ? plain instanceof Encoder.Dropped && prefix && hasNoDate
                        : (holds(type, ColumnFit::isWhole) || (numberedIds.total > 0 && !hasFraction))
                                && ID_NAME.matcher(name).matches();
        return !ids
                ? Optional.empty()
                : Optional.of(
                        !prefix && numberedIds.areNearlyAllDifferent()
                                ? new Encoder.Dropped(UNIQUE)
                                : new Encoder.Ids(lists));
    }

    /** Whether a reader that guessed another type for this column would change its values, as from 007 to 7. */
    boolean isSingleText() {
        return type.equals(ColumnType.STRING);
    }

    private Encoder numbers(String name, Encoding.Kind kind, boolean flagged) {
        List<Spread> places = moments.places();
        if (places.isEmpty() || (kind == Encoding.Kind.TIME && places.size() > 1)) {
            throw new DataException(
                    "Column \"" + name
                            + "\" must have the same number of values in each row, and at least one; drop it, or give it another encoding");
        }
        boolean scaled = kind != Encoding.Kind.AS_IS;
        Encoder.Numbers numbers = new Encoder.Numbers(
                places.stream().mapToDouble(Spread::mean).toArray(),
                places.stream().mapToDouble(Spread::deviation).toArray(),
                scaled,
                flagged,
                scaled
                        ? Math.ceil(places.stream()
                                .mapToDouble(Spread::reach)
                                .reduce(Encoder.Numbers.USUAL_BOUND, Math::max))
                        : 0);
        return kind == Encoding.Kind.TIME
                ? new Encoder.Time(numbers, type instanceof ColumnType.Timestamp || isSingleText())
                : numbers;
    }

    private Encoding choose() {
        if (present == 0) {
            return Encoding.dropped();
        }
        if (type instanceof ColumnType.Timestamp) {
            return Encoding.time();
        }
        if (holds(type, ColumnFit::isNumeric)) {
            boolean ids = holds(type, ColumnFit::isWhole);
            boolean sparse = type instanceof ColumnType.Sparse;
            // Lists of ids may well be of one length nearly always.
            return moments.places().isEmpty() || (ids && moments.lengthsDiffer() && !(type instanceof ColumnType.Dense))
                    ? (ids ? Encoding.hashed(BUCKETS) : Encoding.dropped())
                    : sparse ? Encoding.asIs() : Encoding.standardized();
        }
        if (!holds(type, ColumnFit::isText)) {
            return Entries.areIn(type) && isOneValue(Entries.valuesIn(type))
                    ? Encoding.hashed(BUCKETS)
                    : Encoding.dropped();
        }
        if (isCategory()) {
            return Encoding.oneHot(ONE_HOT_VALUES);
        }
        if (words >= 2 * frequencies.total) {
            return Encoding.words(BUCKETS);
        }
        return frequencies.areNearlyAllDifferent() && !lists ? Encoding.dropped() : Encoding.hashed(BUCKETS);
    }

    private boolean isCategory() {
        long distinct = frequencies.distinct();
        return distinct <= ONE_HOT_VALUES
                && (2 * distinct <= frequencies.total || frequencies.total < 20)
                && !longTexts;
    }

    private static boolean holds(ColumnType type, Predicate<ColumnType> items) {
        return type instanceof ColumnType.ListOf list ? holds(list.item(), items) : items.test(type);
    }

    private static boolean isNumeric(ColumnType type) {
        return type instanceof ColumnType.Dense
                || type instanceof ColumnType.Timestamp
                || type instanceof ColumnType.Sparse
                || type instanceof ColumnType.Ragged;
    }

    private static boolean isOneValue(ColumnType type) {
        return type.equals(ColumnType.STRING)
                || (type instanceof ColumnType.Dense dense && dense.shape().isEmpty());
    }

    private static boolean isWhole(ColumnType type) {
        return (type instanceof ColumnType.Dense dense && !dense.element().isFloating())
                || (type instanceof ColumnType.Ragged ragged
                        && !ragged.element().isFloating());
    }

    private static boolean isText(ColumnType type) {
        return type.equals(ColumnType.STRING)
                || type instanceof ColumnType.Category
                || type instanceof ColumnType.MultiHot;
    }
}
