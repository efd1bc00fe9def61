package dev.millrace.files.internal.text;

import dev.millrace.files.DateOrder;
import dev.millrace.files.internal.FileOptions;
import dev.millrace.internal.Bytes;
import dev.millrace.internal.IsoTime;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.internal.storage.Timestamps;
import dev.millrace.rows.internal.text.DateRules;
import dev.millrace.rows.internal.text.Dates;
import java.time.ZoneOffset;
import java.util.EnumSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a column's dates say about its type and about the order of day and month. */
public final class DateEvidence {
    private final Set<DateOrder> proven = EnumSet.noneOf(DateOrder.class);
    private final Set<DateOrder> provenWithDots = EnumSet.noneOf(DateOrder.class);
    private ColumnType type = ColumnType.NULL;
    private boolean dotted;
    private boolean hasShortNumeric;

    /** The first date that needs an order. */
    private @Nullable String lackingOrder;

    /** Of the dates with two-digit years, the one that is most likely to lie in the future. */
    private @Nullable String lackingCentury;

    private int latestShortYear;

    private final IsoTime iso = new IsoTime();

    /** Like {@link #add(String)}, with no object made for most. */
    public boolean add(byte[] text, int from, int to) {
        if (!iso.read(text, from, to)) {
            return Dates.mayBeDate(text, from, to) && add(Bytes.text(text, from, to));
        }
        TimeUnit unit = Timestamps.unitFor(iso.nanos);
        if (!(type instanceof ColumnType.Timestamp known)
                || known.unit().compareTo(unit) > 0
                || (known.zone() != null) != iso.zoned) {
            type = ColumnType.widen(type, new ColumnType.Timestamp(unit, iso.zoned ? ZoneOffset.UTC : null));
        }
        return true;
    }

    /** Returns whether the text is a date. */
    public boolean add(String text) {
        Dates.Readings readings = Dates.read(text);
        if (readings == null) {
            return false;
        }
        if (readings.dayFirst() == null || readings.monthFirst() == null) {
            DateOrder only = readings.dayFirst() == null ? DateOrder.MONTH_FIRST : DateOrder.DAY_FIRST;
            proven.add(only);
            if (readings.dotted()) {
                provenWithDots.add(only);
            }
        }
        lackingOrder = lackingOrder == null && readings.needsOrder() ? text : lackingOrder;
        if (readings.shortYear()) {
            noteShort(text, Dates.yearOf(readings.any()));
        }
        hasShortNumeric |= readings.shortYear() && text.chars().limit(6).noneMatch(Character::isLetter);
        dotted |= readings.dotted();
        type = ColumnType.widen(type, ColumnType.Timestamp.of(readings.any()));
        return true;
    }

    private void noteShort(String date, int year) {
        if (year > latestShortYear) {
            latestShortYear = year;
            lackingCentury = date;
        }
    }

    public void merge(DateEvidence other) {
        proven.addAll(other.proven);
        provenWithDots.addAll(other.provenWithDots);
        dotted |= other.dotted;
        hasShortNumeric |= other.hasShortNumeric;
        lackingOrder = lackingOrder != null ? lackingOrder : other.lackingOrder;
        if (other.lackingCentury != null) {
            noteShort(other.lackingCentury, other.latestShortYear);
        }
        type = ColumnType.widen(type, other.type);
    }

    /** Returns {@code OBJECT} if some times have a zone and some have none. */
    public ColumnType type() {
        return type;
    }

    /** Returns why these dates cannot be read, with the remedy. */
    public Optional<String> doubt(DateRules rules) {
        if (type.equals(ColumnType.OBJECT)) {
            return Optional.of(
                    "it has times with a zone and times without; set columnType(...) to read it as a string");
        }
        for (String date : Stream.of(rules.dayFirst() == null ? lackingOrder : null, lackingCentury)
                .filter(Objects::nonNull)
                .toList()) {
            try {
                Dates.parse(date, rules);
            } catch (DataException e) {
                return Optional.of(e.problem());
            }
        }
        return Optional.empty();
    }

    /** The order is the one that the user stated, or that this column proves, or else that all columns together prove. */
    public DateRules rules(FileOptions options, DateEvidence allColumns) {
        Set<DateOrder> orders = !proven.isEmpty() ? proven : dotted ? allColumns.provenWithDots : allColumns.proven;
        DateOrder shown = orders.size() == 1 ? orders.iterator().next() : null;
        // 24/03/14 may as well start with its year, and 10.15.17 be a version.
        return options.dateRules(
                shown, !hasShortNumeric ? lackingCentury != null : shown == DateOrder.MONTH_FIRST && !dotted);
    }
}
