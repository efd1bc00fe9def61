package dev.millrace.kafka.internal.formats;

import dev.millrace.streams.internal.records.ColumnDecoder;
import dev.millrace.streams.internal.records.GrowingColumn;
import dev.millrace.streams.internal.records.RecordReader;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** How values that stand for maps are read: as those, or straight into columns. */
@FunctionalInterface
public interface ValueSchema {
    /** {@code used} names the only fields to decode, or is null. */
    RecordReader<Map<String, @Nullable Object>> readerInto(GrowingColumn table, @Nullable Set<String> used);

    default PollFormat<Map<String, Object>> format() {
        return PollFormat.ofValues((maxRecords, use) ->
                new ColumnDecoder<>(table -> readerInto(table, use.columns()), maxRecords, use.onlyCollated()));
    }
}
