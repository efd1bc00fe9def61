package dev.millrace.rows.internal.text;

import dev.millrace.internal.Bytes;
import dev.millrace.internal.IsoTime;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.internal.storage.Timestamps;

/** Reads the dates of one column as counts of its unit. One thread uses it. */
public final class DateReader {
    private final IsoTime iso = new IsoTime();
    private final ColumnType.Timestamp type;
    private final DateRules rules;

    /** See {@link Dates#parse}. */
    public DateReader(ColumnType.Timestamp type, DateRules rules) {
        this.type = type;
        this.rules = rules;
    }

    /** Throws a {@link DataException} unless the text means one time, which the type holds. */
    public long count(byte[] text, int from, int to) {
        try {
            if (iso.read(text, from, to) && iso.zoned == (type.zone() != null)) {
                return Timestamps.count(type.unit(), iso.seconds, iso.nanos);
            }
        } catch (ArithmeticException e) {
            // The type words the error.
        }
        return type.count(Dates.parse(Bytes.text(text, from, to), rules));
    }
}
