package dev.millrace.rows.internal.storage;

import dev.millrace.rows.ColumnType.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.Date;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Converts between {@code java.time} values and counts of a unit. The JVM's own zone plays no part. */
public final class Timestamps {
    public static final Map<TimeUnit, String> SYMBOLS = Map.of(
            TimeUnit.SECONDS,
            "s",
            TimeUnit.MILLISECONDS,
            "ms",
            TimeUnit.MICROSECONDS,
            "us",
            TimeUnit.NANOSECONDS,
            "ns");

    public static final Set<Class<?>> CLASSES = Set.of(
            Instant.class,
            ZonedDateTime.class,
            OffsetDateTime.class,
            LocalDateTime.class,
            LocalDate.class,
            Date.class,
            java.sql.Timestamp.class,
            java.sql.Date.class);

    private Timestamps() {}

    /** Returns the type with the coarsest unit that holds the value. */
    public static Timestamp typeOf(Object value) {
        return new Timestamp(unitFor(instantOf(value).get(ChronoField.NANO_OF_SECOND)), zoneOf(value));
    }

    /** Returns the coarsest unit that holds this part of a second. */
    public static TimeUnit unitFor(int nanos) {
        return nanos == 0
                ? TimeUnit.SECONDS
                : nanos % 1_000_000 == 0
                        ? TimeUnit.MILLISECONDS
                        : nanos % 1_000 == 0 ? TimeUnit.MICROSECONDS : TimeUnit.NANOSECONDS;
    }

    public static long count(Timestamp type, Object value) {
        if (!CLASSES.contains(value.getClass()) || (zoneOf(value) == null) != (type.zone() == null)) {
            throw BadValue.notA(type, value);
        }
        Instant instant = instantOf(value);
        try {
            return count(type.unit(), instant.getEpochSecond(), instant.getNano());
        } catch (ArithmeticException e) {
            throw BadValue.inexact(value, type);
        }
    }

    /** Throws {@link ArithmeticException} if no count of the unit is exactly this time. */
    public static long count(TimeUnit unit, long seconds, int nanos) {
        int nanosInUnit = (int) unit.toNanos(1);
        if (nanos % nanosInUnit != 0) {
            throw new ArithmeticException();
        }
        long unitsInSecond = 1_000_000_000 / nanosInUnit;
        // Borrowing a second keeps the product in range for the earliest times that fit.
        long borrowed = seconds < 0 ? 1 : 0;
        return Math.addExact(
                Math.multiplyExact(seconds + borrowed, unitsInSecond), nanos / nanosInUnit - borrowed * unitsInSecond);
    }

    public static Object value(Timestamp type, long count) {
        Instant instant = Instant.EPOCH.plus(count, type.unit().toChronoUnit());
        ZoneId zone = type.zone();
        if (zone == null) {
            return LocalDateTime.ofInstant(instant, ZoneOffset.UTC);
        }
        return zone.equals(ZoneOffset.UTC) ? instant : instant.atZone(zone);
    }

    @SuppressWarnings("JavaUtilDate") // JDBC gives these.
    private static Instant instantOf(Object value) {
        if (value instanceof Date old) {
            return old instanceof java.sql.Date day ? instantOf(day.toLocalDate()) : old.toInstant();
        }
        if (value instanceof LocalDate date) {
            return date.atStartOfDay().toInstant(ZoneOffset.UTC);
        }
        return value instanceof LocalDateTime time
                ? time.toInstant(ZoneOffset.UTC)
                : Instant.from((TemporalAccessor) value);
    }

    private static @Nullable ZoneId zoneOf(Object value) {
        if (value instanceof ZonedDateTime time) {
            return time.getZone();
        }
        if (value instanceof OffsetDateTime time) {
            return time.getOffset();
        }
        return value instanceof Instant || (value instanceof Date && !(value instanceof java.sql.Date))
                ? ZoneOffset.UTC
                : null;
    }
}
