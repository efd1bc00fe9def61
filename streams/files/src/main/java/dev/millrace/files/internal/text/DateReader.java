package dev.millrace.files.internal.text;

import dev.millrace.files.DateOrder;
import dev.millrace.internal.Bytes;
import dev.millrace.internal.IsoTime;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.internal.storage.Timestamps;
import org.jspecify.annotations.Nullable;

/** Reads the dates of one column as counts of its unit. One thread uses it. */
public final class DateReader {
    private final IsoTime iso = new IsoTime();
    private final ColumnType.Timestamp type;
    private final @Nullable DateOrder order;
    private final boolean stated;

    /** See {@link Dates#parse}. */
    public DateReader(ColumnType.Timestamp type, @Nullable DateOrder order, boolean stated) {
        this.type = type;
        this.order = order;
        this.stated = stated;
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
        return type.count(Dates.parse(Bytes.text(text, from, to), order, stated));
    }
}
