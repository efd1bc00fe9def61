package dev.millrace.streams.internal.records;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A whole number that stands for a time, under the name that Avro, Kafka Connect or Debezium has for it. */
public record LogicalTime(TimeUnit unit, boolean zoned) {
    private static final Map<String, LogicalTime> BY_NAME = Map.ofEntries(
            Map.entry("date", new LogicalTime(TimeUnit.DAYS, false)),
            Map.entry("timestamp-millis", new LogicalTime(TimeUnit.MILLISECONDS, true)),
            Map.entry("timestamp-micros", new LogicalTime(TimeUnit.MICROSECONDS, true)),
            Map.entry("timestamp-nanos", new LogicalTime(TimeUnit.NANOSECONDS, true)),
            Map.entry("local-timestamp-millis", new LogicalTime(TimeUnit.MILLISECONDS, false)),
            Map.entry("local-timestamp-micros", new LogicalTime(TimeUnit.MICROSECONDS, false)),
            Map.entry("local-timestamp-nanos", new LogicalTime(TimeUnit.NANOSECONDS, false)),
            Map.entry("org.apache.kafka.connect.data.Date", new LogicalTime(TimeUnit.DAYS, false)),
            Map.entry("org.apache.kafka.connect.data.Timestamp", new LogicalTime(TimeUnit.MILLISECONDS, true)),
            Map.entry("io.debezium.time.Date", new LogicalTime(TimeUnit.DAYS, false)),
            Map.entry("io.debezium.time.Timestamp", new LogicalTime(TimeUnit.MILLISECONDS, false)),
            Map.entry("io.debezium.time.MicroTimestamp", new LogicalTime(TimeUnit.MICROSECONDS, false)),
            Map.entry("io.debezium.time.NanoTimestamp", new LogicalTime(TimeUnit.NANOSECONDS, false)));

    public static @Nullable LogicalTime named(String name) {
        return BY_NAME.get(name);
    }

    public ColumnType.Timestamp type() {
        return new ColumnType.Timestamp(unit == TimeUnit.DAYS ? TimeUnit.SECONDS : unit, zoned ? ZoneOffset.UTC : null);
    }

    /** Returns a stored number in the unit of the {@link #type}. */
    public long count(long stored) {
        return unit == TimeUnit.DAYS ? unit.toSeconds(stored) : stored;
    }

    /** Returns a {@code LocalDate}, a {@code LocalDateTime} or an {@code Instant}. */
    public Object value(long stored) {
        try {
            return unit == TimeUnit.DAYS ? LocalDate.ofEpochDay(stored) : type().value(stored);
        } catch (DateTimeException | ArithmeticException e) {
            throw new DataException(stored + " is past the range of times", e);
        }
    }
}
