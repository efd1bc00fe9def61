package dev.millrace.files.internal.text;

import dev.millrace.files.DateOrder;
import dev.millrace.files.internal.DataFile;
import dev.millrace.files.internal.FileOptions;
import dev.millrace.internal.Bytes;
import dev.millrace.internal.IsoTime;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.internal.storage.Timestamps;
import dev.millrace.streams.SourceException;
import java.time.ZoneOffset;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** What a column's dates say about its type and about the order of day and month. */
public final class DateEvidence {
    private final Set<DateOrder> proven = EnumSet.noneOf(DateOrder.class);
    private final Set<DateOrder> provenWithDots = EnumSet.noneOf(DateOrder.class);
    private ColumnType type = ColumnType.NULL;
    private boolean dotted;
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
        dotted |= readings.dotted();
        type = ColumnType.widen(type, ColumnType.Timestamp.of(readings.any()));
        return true;
    }

    public void merge(DateEvidence other) {
        proven.addAll(other.proven);
        provenWithDots.addAll(other.provenWithDots);
        dotted |= other.dotted;
        type = ColumnType.widen(type, other.type);
    }

    public ColumnType type(String column, DataFile file) {
        if (type.equals(ColumnType.OBJECT)) {
            throw new SourceException(
                    "%s: column \"%s\" has times with a zone and times without; set columnType(...) to read it as a string"
                            .formatted(file.path(), column));
        }
        return type;
    }

    /** Returns the order that the user stated, or that this column proves, or else that all columns together prove. */
    public @Nullable DateOrder order(FileOptions options, DateEvidence allColumns) {
        Set<DateOrder> orders = !proven.isEmpty() ? proven : dotted ? allColumns.provenWithDots : allColumns.proven;
        return options.dateOrder() != null || orders.size() != 1
                ? options.dateOrder()
                : orders.iterator().next();
    }
}
