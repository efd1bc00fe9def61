package dev.millrace.streams.internal.windows;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.ObjectStorage;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.StructStorage;
import java.util.BitSet;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Some keys of a {@link Windower} with all that it remembers of them. These tables are its saved state.
 *
 * @param keys for each key its bytes, how many readings it holds and passes over, the records since its last, and that one's time
 * @param readings those of each key in turn
 * @param columns has no row, and keeps the types of all columns in their order
 */
record HeldKeys(StructStorage keys, StructStorage readings, StructStorage columns) {
    static final String KEY = "key";
    static final String HELD = "held";
    static final String SKIP = "skip";
    static final String IDLE = "idle";
    static final String TIME = "time";

    /** Copies little, and returns what makes the rest at any later time. {@code timeType} is null if there are no times. */
    static Supplier<HeldKeys> later(
            Collection<Series> all, long records, Shelves shelves, Schema columns, @Nullable ColumnType timeType) {
        Object[] bytes = new Object[all.size()];
        int[] starts = new int[bytes.length];
        int[] held = new int[bytes.length];
        int[] skip = new int[bytes.length];
        long[] idle = new long[bytes.length];
        long[] times = new long[bytes.length];
        int i = 0;
        for (Series series : all) {
            bytes[i] = series.key.bytes();
            starts[i] = series.start;
            held[i] = series.held();
            skip[i] = series.skip;
            idle[i] = records - series.lastRecord;
            times[i++] = series.lastTime;
        }
        Supplier<StructStorage> readings = shelves.readings(starts, held);
        return () -> {
            Map<String, Storage> keys = new LinkedHashMap<>();
            keys.put(KEY, new ObjectStorage(ColumnType.BYTES, bytes));
            keys.put(HELD, new DenseStorage(ColumnType.INT32, held.length, held, new BitSet(0)));
            keys.put(SKIP, new DenseStorage(ColumnType.INT32, skip.length, skip, new BitSet(0)));
            keys.put(IDLE, new DenseStorage(ColumnType.INT64, idle.length, idle, new BitSet(0)));
            if (timeType != null) {
                keys.put(TIME, Times.column(timeType, times));
            }
            return new HeldKeys(
                    StructStorage.of(keys, bytes.length, new BitSet(0)),
                    readings.get(),
                    StructStorage.of(Rows.of(Map.of()).as(columns)));
        };
    }
}
