package dev.millrace.files.internal.text;

import dev.millrace.files.DateOrder;
import dev.millrace.files.internal.DataFile;
import dev.millrace.files.internal.FileOptions;
import dev.millrace.rows.ColumnType;
import dev.millrace.streams.SourceException;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a column's dates say about its type and about the order of day and month. */
public final class DateEvidence {
    private final Set<DateOrder> proven = EnumSet.noneOf(DateOrder.class);
    private final Set<DateOrder> provenWithDots = EnumSet.noneOf(DateOrder.class);
    private ColumnType type = ColumnType.NULL;
    private boolean dotted;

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
