package dev.millrace.streams.internal.avro;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.internal.Shown;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.internal.collate.Entries;
import dev.millrace.rows.internal.storage.Limits;
import dev.millrace.streams.internal.records.GrowingColumn;
import dev.millrace.streams.internal.records.Irregular;
import dev.millrace.streams.internal.records.LogicalTime;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Reads the values at one place in Avro records, as objects or into that place's column. It resolves the writer's schema to the reader's. */
public final class AvroValues {
    /** Collation takes fewer levels, and a row step may flatten the rest. */
    private static final int DEEPEST = 256;

    /**
     * How records become rows.
     *
     * @param ofConnect see {@link AvroMeaning#timeOf}
     * @param mapsAsEntries whether a map goes into columns as a list, where its keys must not decide the schema
     */
    public record Style(boolean ofConnect, boolean mapsAsEntries) {}

    private final Schema writer;
    private final Schema.Type kind;

    /** The reader's whole schema for a union. For any other value it is the part that matches, or null if none does. */
    private final @Nullable Schema reader;

    private final Schema.Type target;
    private final GrowingColumn column;
    private final Style style;
    private final int depth;
    private final @Nullable LogicalTime time;
    private final ColumnType wholeType;

    /** Whether a number is read as it was written. */
    private final boolean isPlain;

    /** A union's branches, or the items. They are made on need, since a schema may contain itself. */
    private AvroValues @Nullable [] parts;

    private @Nullable AvroFields fields;

    /** A map has a column for each key. */
    private final Map<String, AvroValues> byKey = new HashMap<>();

    private final @Nullable Set<String> used;

    /** Reads whole records. {@code used} names the only fields to decode, or is null. */
    public AvroValues(Schema writer, Schema reader, GrowingColumn table, @Nullable Set<String> used, Style style) {
        this(writer, reader, table, used, style, 1);
    }

    private AvroValues(
            Schema writer, Schema wanted, GrowingColumn column, @Nullable Set<String> used, Style style, int depth) {
        if (depth > DEEPEST) {
            throw new DataException("the value nests too deeply");
        }
        this.writer = writer;
        this.column = column;
        this.used = used;
        this.style = style;
        this.depth = depth;
        kind = writer.getType();
        reader = writer.isUnion() ? wanted : AvroSchemas.match(writer, wanted);
        Schema read = requireNonNullElse(reader, writer);
        target = read.getType();
        LogicalTime asked = AvroMeaning.timeOf(read, style.ofConnect);
        time = asked == null ? null : requireNonNullElse(AvroMeaning.timeOf(writer, style.ofConnect), asked);
        wholeType = time == null ? ColumnType.INT64 : time.type();
        isPlain =
                reader != null && kind == target && AvroMeaning.microsInUnit(writer) == AvroMeaning.microsInUnit(read);
    }

    public @Nullable Object read(AvroInput in) {
        Schema read = readerOrFail();
        return switch (kind) {
            case NULL -> null;
            case BOOLEAN -> in.readBoolean();
            case INT -> whole(in.readInt(), read);
            case LONG -> whole(in.readLong(), read);
            case FLOAT -> target == Schema.Type.DOUBLE ? (Object) (double) in.readFloat() : (Object) in.readFloat();
            case DOUBLE -> (Object) in.readDouble();
            case STRING, BYTES, FIXED -> target == Schema.Type.STRING ? in.readString() : readBytes(in, read);
            case ENUM ->
                symbol(
                        writer.getEnumSymbols()
                                .get(in.choice(writer.getEnumSymbols().size())),
                        read);
            case UNION -> branch(in).read(in);
            case RECORD -> fields().read(in);
            case ARRAY, MAP -> readItems(in);
        };
    }

    private Schema readerOrFail() {
        if (reader == null) {
            throw new DataException(
                    "the reader's schema has no place for a value that was written as " + writer.getName());
        }
        return reader;
    }

    private Object whole(long stored, Schema read) {
        if (time != null) {
            return time.value(stored);
        }
        int from = AvroMeaning.microsInUnit(writer);
        int to = AvroMeaning.microsInUnit(read);
        // Only an int is promoted, so the unit gets finer.
        long value = from == 0 || to == 0 ? stored : stored * (from / to);
        return switch (target) {
            case INT -> (Object) (int) value;
            case FLOAT -> (Object) (float) value;
            case DOUBLE -> (Object) (double) value;
            default -> (Object) value;
        };
    }

    private Object readBytes(AvroInput in, Schema read) {
        byte[] bytes = in.readBytes(kind == Schema.Type.FIXED ? writer.getFixedSize() : in.readLong());
        LogicalTypes.Decimal asked = AvroMeaning.decimalOf(read);
        if (asked != null && bytes.length == 0) {
            throw new DataException("a decimal has no bytes");
        }
        return asked == null
                ? bytes
                : new BigDecimal(
                        new BigInteger(bytes),
                        requireNonNullElse(AvroMeaning.decimalOf(writer), asked).getScale());
    }

    private static String symbol(String written, Schema read) {
        String symbol = read.hasEnumSymbol(written) ? written : read.getEnumDefault();
        if (symbol == null) {
            throw new DataException(
                    "the reader's schema has neither the symbol " + Shown.quoted(written) + " nor a default");
        }
        return symbol;
    }

    private Object readItems(AvroInput in) {
        List<@Nullable Object> items = new ArrayList<>();
        Map<String, @Nullable Object> entries = new LinkedHashMap<>();
        for (long left = in.block(); left > 0; left = left > 1 ? left - 1 : in.block()) {
            if (kind == Schema.Type.MAP) {
                entries.put(in.readString(), parts()[0].read(in));
            } else {
                items.add(parts()[0].read(in));
            }
        }
        return kind == Schema.Type.MAP ? entries : Collections.unmodifiableList(items);
    }

    public void add(AvroInput in, int row) {
        if (!isPlain && kind != Schema.Type.UNION) {
            column.addValue(row, read(in));
            return;
        }
        switch (kind) {
            case NULL -> {}
            case BOOLEAN -> column.addWhole(row, ColumnType.BOOL, in.readBoolean() ? 1 : 0);
            case INT -> column.addWhole(row, wholeType, time == null ? in.readInt() : time.count(in.readInt()));
            case LONG -> column.addWhole(row, wholeType, time == null ? in.readLong() : time.count(in.readLong()));
            case FLOAT -> column.addFloat(row, ColumnType.FLOAT32, in.readFloat());
            case DOUBLE -> column.addFloat(row, ColumnType.FLOAT64, in.readDouble());
            case STRING -> {
                in.string();
                column.addText(row, in.bytes, in.from, in.at);
            }
            case ENUM, BYTES, FIXED -> column.addValue(row, read(in));
            case UNION -> branch(in).add(in, row);
            case RECORD -> {
                checkDepth();
                column.addStruct(row);
                fields().add(in, row);
            }
            case ARRAY, MAP -> addItems(in, row);
        }
    }

    private void addItems(AvroInput in, int row) {
        checkDepth();
        boolean isList = kind == Schema.Type.ARRAY || style.mapsAsEntries;
        if (isList) {
            column.addList(row);
        } else {
            column.addStruct(row);
        }
        Set<String> keys = kind == Schema.Type.MAP ? new HashSet<>() : Set.of();
        for (long left = in.block(); left > 0; left = left > 1 ? left - 1 : in.block()) {
            if (kind == Schema.Type.ARRAY) {
                parts()[0].add(in, column.nextItem());
                continue;
            }
            String key = in.readString();
            if (!keys.add(key) || !(isList || byKey.containsKey(key) || column.takeKey())) {
                throw new Irregular();
            }
            if (isList) {
                int item = column.nextItem();
                column.items().addStruct(item);
                column.items().field(Entries.KEY).addText(item, in.bytes, in.from, in.at);
                parts()[0].add(in, item);
            } else {
                byKey.computeIfAbsent(key, unused -> items(column.field(key))).add(in, row);
            }
        }
    }

    private void checkDepth() {
        if (depth > Limits.MAX_DEPTH) {
            throw new Irregular();
        }
    }

    /** Passes a value of a reader that was made with the writer's own schema. */
    public void skip(AvroInput in) {
        switch (kind) {
            case INT, LONG -> in.readLong();
            case STRING, BYTES -> in.run(in.readLong());
            case DOUBLE -> in.run(Double.BYTES);
            case UNION -> branch(in).skip(in);
            default -> read(in);
        }
    }

    private AvroValues branch(AvroInput in) {
        return parts()[in.choice(parts().length)];
    }

    private AvroFields fields() {
        fields = fields != null ? fields : new AvroFields(this, writer, readerOrFail(), column, used);
        return fields;
    }

    private AvroValues[] parts() {
        if (parts == null) {
            parts = kind == Schema.Type.UNION
                    ? writer.getTypes().stream()
                            .map(branch -> new AvroValues(
                                    branch,
                                    AvroSchemas.forBranch(branch, writer, readerOrFail()),
                                    column,
                                    used,
                                    style,
                                    depth))
                            .toArray(AvroValues[]::new)
                    : new AvroValues[] {
                        items(
                                kind == Schema.Type.ARRAY
                                        ? column.items()
                                        : style.mapsAsEntries ? valuesOfEntries() : new GrowingColumn(0))
                    };
        }
        return parts;
    }

    private GrowingColumn valuesOfEntries() {
        column.items().field(Entries.KEY);
        return column.items().field(Entries.VALUE);
    }

    private AvroValues items(GrowingColumn into) {
        return inner(AvroSchemas.itemsOf(writer), AvroSchemas.itemsOf(readerOrFail()), into);
    }

    AvroValues inner(Schema written, Schema read, GrowingColumn into) {
        return new AvroValues(written, read, into, null, style, depth + 1);
    }
}
