package dev.millrace.kafka.internal.formats;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.internal.storage.Limits;
import dev.millrace.rows.internal.storage.RecordMap;
import dev.millrace.streams.internal.records.GrowingColumn;
import dev.millrace.streams.internal.records.Irregular;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.avro.Conversion;
import org.apache.avro.Conversions;
import org.apache.avro.Schema;
import org.apache.avro.data.TimeConversions;
import org.jspecify.annotations.Nullable;

/** Reads the values at one place in Avro records, as objects or into that place's column. */
final class AvroValues {
    /** Collation takes fewer levels, and a row step may flatten the rest. */
    private static final int DEEPEST = 256;

    private static final Map<String, Conversion<?>> CONVERSIONS = Stream.<Conversion<?>>of(
                    new TimeConversions.DateConversion(),
                    new TimeConversions.TimestampMillisConversion(),
                    new TimeConversions.TimestampMicrosConversion(),
                    new TimeConversions.TimestampNanosConversion(),
                    new TimeConversions.LocalTimestampMillisConversion(),
                    new TimeConversions.LocalTimestampMicrosConversion(),
                    new TimeConversions.LocalTimestampNanosConversion(),
                    new Conversions.DecimalConversion())
            .collect(Collectors.toMap(Conversion::getLogicalTypeName, conversion -> conversion));

    private final Schema schema;
    private final Schema.Type kind;
    private final GrowingColumn column;
    private final @Nullable Set<String> used;
    private final int depth;
    private final @Nullable Conversion<?> conversion;

    /** The column type of an int or a long. */
    private final ColumnType wholeType;

    /** A record's fields, a union's branches, or the items. They are made on need, since a schema may contain itself. */
    private AvroValues @Nullable [] parts;

    /** A map has a column for each key. */
    private final Map<String, AvroValues> byKey = new HashMap<>();

    private RecordMap.@Nullable Keys keys;
    private boolean isSkipped;

    /** {@code used} names the only fields to decode, or is null. */
    AvroValues(Schema schema, GrowingColumn column, @Nullable Set<String> used, int depth) {
        if (depth > DEEPEST) {
            throw new DataException("the value nests too deeply");
        }
        this.schema = schema;
        this.column = column;
        this.used = used;
        this.depth = depth;
        kind = schema.getType();
        String logical =
                schema.getLogicalType() == null ? "" : schema.getLogicalType().getName();
        conversion = CONVERSIONS.get(logical);
        TimeUnit unit = logical.endsWith("millis")
                ? TimeUnit.MILLISECONDS
                : logical.endsWith("micros")
                        ? TimeUnit.MICROSECONDS
                        : logical.endsWith("nanos") ? TimeUnit.NANOSECONDS : TimeUnit.SECONDS;
        wholeType = conversion == null
                ? ColumnType.INT64
                : new ColumnType.Timestamp(unit, logical.startsWith("timestamp") ? ZoneOffset.UTC : null);
    }

    @Nullable
    Object read(AvroInput in) throws IOException {
        return switch (kind) {
            case NULL -> null;
            case BOOLEAN -> in.decoder.readBoolean();
            case INT -> converted(in.decoder.readInt());
            case LONG -> converted(in.decoder.readLong());
            case FLOAT -> (Object) in.decoder.readFloat();
            case DOUBLE -> (Object) in.decoder.readDouble();
            case STRING -> in.readString();
            case ENUM ->
                schema.getEnumSymbols().get(in.choice(schema.getEnumSymbols().size()));
            case BYTES, FIXED -> readBytes(in);
            case UNION -> branch(in).read(in);
            case RECORD -> readRecord(in);
            case ARRAY, MAP -> readItems(in);
        };
    }

    private Object converted(Object stored) {
        return conversion == null
                ? stored
                : Conversions.convertToLogicalType(stored, schema, schema.getLogicalType(), conversion);
    }

    private Object readBytes(AvroInput in) throws IOException {
        in.run(kind == Schema.Type.FIXED ? schema.getFixedSize() : in.decoder.readLong());
        byte[] bytes = Arrays.copyOfRange(in.bytes, in.from, in.to);
        try {
            return conversion == null
                    ? bytes
                    : conversion.fromBytes(ByteBuffer.wrap(bytes), schema, schema.getLogicalType());
        } catch (NumberFormatException e) {
            throw new DataException("a decimal has no bytes", e);
        }
    }

    private Object readRecord(AvroInput in) throws IOException {
        if (keys == null) {
            keys = new RecordMap.Keys(schema.getFields().stream()
                    .map(Schema.Field::name)
                    .filter(this::isUsed)
                    .toList());
        }
        @Nullable Object[] values = new Object[keys.names.size()];
        int next = 0;
        for (AvroValues field : parts()) {
            if (field.isSkipped) {
                field.skip(in);
            } else {
                values[next++] = field.read(in);
            }
        }
        return new RecordMap(keys, values);
    }

    private boolean isUsed(String field) {
        return used == null || used.contains(field);
    }

    private Object readItems(AvroInput in) throws IOException {
        List<@Nullable Object> items = new ArrayList<>();
        Map<String, @Nullable Object> entries = new HashMap<>();
        for (long left = in.block(); left > 0; left = left > 1 ? left - 1 : in.block()) {
            if (kind == Schema.Type.MAP) {
                entries.put(in.readString(), parts()[0].read(in));
            } else {
                items.add(parts()[0].read(in));
            }
        }
        return kind == Schema.Type.MAP ? entries : Collections.unmodifiableList(items);
    }

    void add(AvroInput in, int row) throws IOException {
        switch (kind) {
            case NULL -> {}
            case BOOLEAN -> column.addWhole(row, ColumnType.BOOL, in.decoder.readBoolean() ? 1 : 0);
            case INT ->
                column.addWhole(
                        row,
                        wholeType,
                        conversion == null ? in.decoder.readInt() : TimeUnit.DAYS.toSeconds(in.decoder.readInt()));
            case LONG -> column.addWhole(row, wholeType, in.decoder.readLong());
            case FLOAT -> column.addFloat(row, ColumnType.FLOAT32, in.decoder.readFloat());
            case DOUBLE -> column.addFloat(row, ColumnType.FLOAT64, in.decoder.readDouble());
            case STRING -> {
                in.string();
                column.addText(row, in.bytes, in.from, in.to);
            }
            case ENUM, BYTES, FIXED -> column.addObject(row, requireNonNull(read(in)));
            case UNION -> branch(in).add(in, row);
            case RECORD -> addRecord(in, row);
            case ARRAY -> addArray(in, row);
            case MAP -> addMap(in, row);
        }
    }

    private void addRecord(AvroInput in, int row) throws IOException {
        checkDepth();
        column.addStruct(row);
        for (AvroValues field : parts()) {
            if (field.isSkipped) {
                field.skip(in);
            } else {
                field.add(in, row);
            }
        }
    }

    private void addArray(AvroInput in, int row) throws IOException {
        checkDepth();
        column.addList(row);
        for (long left = in.block(); left > 0; left = left > 1 ? left - 1 : in.block()) {
            parts()[0].add(in, column.nextItem());
        }
    }

    private void addMap(AvroInput in, int row) throws IOException {
        checkDepth();
        column.addStruct(row);
        Set<String> keys = new HashSet<>();
        for (long left = in.block(); left > 0; left = left > 1 ? left - 1 : in.block()) {
            String key = in.readString();
            if (!keys.add(key) || !(byKey.containsKey(key) || column.takeKey())) {
                throw new Irregular();
            }
            byKey.computeIfAbsent(key, unused -> inner(schema.getValueType(), column.field(key)))
                    .add(in, row);
        }
    }

    private void checkDepth() {
        if (depth > Limits.MAX_DEPTH) {
            throw new Irregular();
        }
    }

    private void skip(AvroInput in) throws IOException {
        switch (kind) {
            case INT, LONG -> in.decoder.readLong();
            case STRING, BYTES -> in.run(in.decoder.readLong());
            case UNION -> branch(in).skip(in);
            default -> read(in);
        }
    }

    private AvroValues branch(AvroInput in) throws IOException {
        return parts()[in.choice(parts().length)];
    }

    private AvroValues[] parts() {
        if (parts == null) {
            parts = switch (kind) {
                case RECORD -> schema.getFields().stream().map(this::field).toArray(AvroValues[]::new);
                case UNION ->
                    schema.getTypes().stream()
                            .map(branch -> new AvroValues(branch, column, null, depth))
                            .toArray(AvroValues[]::new);
                case ARRAY -> new AvroValues[] {inner(schema.getElementType(), column.items())};
                default -> new AvroValues[] {inner(schema.getValueType(), new GrowingColumn(0))};
            };
        }
        return parts;
    }

    private AvroValues field(Schema.Field field) {
        boolean skipped = !isUsed(field.name());
        AvroValues values = inner(field.schema(), skipped ? new GrowingColumn(0) : column.field(field.name()));
        values.isSkipped = skipped;
        return values;
    }

    private AvroValues inner(Schema of, GrowingColumn into) {
        return new AvroValues(of, into, null, depth + 1);
    }
}
