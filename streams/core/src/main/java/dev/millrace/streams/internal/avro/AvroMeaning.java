package dev.millrace.streams.internal.avro;

import dev.millrace.streams.internal.records.LogicalTime;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** What the numbers and bytes of a schema stand for. */
public final class AvroMeaning {
    private AvroMeaning() {}

    private static String logicalName(Schema schema) {
        return schema.getLogicalType() == null ? "" : schema.getLogicalType().getName();
    }

    /** {@code ofConnect} also takes the names that Kafka Connect and Debezium give their times. */
    public static @Nullable LogicalTime timeOf(Schema schema, boolean ofConnect) {
        boolean whole = schema.getType() == Schema.Type.INT || schema.getType() == Schema.Type.LONG;
        return !whole
                ? null
                : LogicalTime.named(
                        ofConnect && logicalName(schema).isEmpty()
                                ? String.valueOf(schema.getProp("connect.name"))
                                : logicalName(schema));
    }

    /** Returns the microseconds in a unit of a time of day, or 0 for anything else. */
    static int microsInUnit(Schema schema) {
        return switch (logicalName(schema)) {
            case "time-millis" -> 1000;
            case "time-micros" -> 1;
            default -> 0;
        };
    }

    public static LogicalTypes.@Nullable Decimal decimalOf(Schema schema) {
        return schema.getLogicalType() instanceof LogicalTypes.Decimal decimal ? decimal : null;
    }

    /** Whether the values of two schemas can share a column as each is read by itself. */
    static boolean countsAlike(Schema one, Schema another) {
        return unitsOf(one).equals(unitsOf(another));
    }

    private static Set<Object> unitsOf(Schema schema) {
        return AvroSchemas.branches(schema).stream()
                .<Object>map(branch -> timeOf(branch, false) != null ? "time" : microsInUnit(branch))
                .filter(unit -> !unit.equals(0))
                .collect(Collectors.toSet());
    }
}
