package dev.millrace.rows.internal.collate;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.storage.BadValue;
import dev.millrace.rows.internal.storage.Limits;
import dev.millrace.rows.internal.storage.ListStorage;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.StructStorage;
import java.util.Arrays;
import java.util.IntSummaryStatistics;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Keeps maps with open-ended keys from growing a stream's schema, which every later batch and saved state would carry. */
public final class KeyGrowth {
    private final int[] ownKeys;
    private int firstWithNewKey = Integer.MAX_VALUE;

    private KeyGrowth(int rows) {
        ownKeys = new int[rows];
    }

    public static long keysIn(ColumnType type) {
        if (type instanceof ColumnType.Struct struct) {
            return struct.fields().types().stream().mapToLong(KeyGrowth::keysIn).sum();
        }
        return type instanceof ColumnType.ListOf list ? keysIn(list.item()) : 1;
    }

    /** Throws for the row that takes the schema from {@code earlier} to {@code widened} past the {@link Limits}. */
    static void check(Rows batch, Schema earlier, Schema widened) {
        long all = keysIn(new ColumnType.Struct(widened));
        long added = all - keysIn(new ColumnType.Struct(earlier));
        boolean tooManyAbsent =
                added > 0 && all - keysIn(new ColumnType.Struct(batch.schema())) > Limits.MAX_ABSENT_KEYS;
        boolean hasCompany = earlier.size() > 0 || batch.size() > 1;
        if (!tooManyAbsent && !(hasCompany && added > Limits.MAX_OWN_KEYS)) {
            return;
        }
        KeyGrowth growth = new KeyGrowth(batch.size());
        for (String name : batch.schema().names()) {
            growth.visit(batch.column(name).view().stored(), earlier.has(name) ? earlier.type(name) : null, row -> row);
        }
        for (int row = 0; row < batch.size(); row++) {
            if (growth.ownKeys[row] > Limits.MAX_OWN_KEYS) {
                throw tooManyOwnKeys().atRow(row).locate(batch.origins());
            }
        }
        if (tooManyAbsent && growth.firstWithNewKey < batch.size()) {
            throw Limits.openEndedKeys(
                            "the row has a new key, and earlier rows had over " + Limits.MAX_ABSENT_KEYS + " others")
                    .atRow(growth.firstWithNewKey)
                    .locate(batch.origins());
        }
    }

    static BadValue tooManyOwnKeys() {
        return Limits.openEndedKeys("the row has over " + Limits.MAX_OWN_KEYS + " keys that the other rows lack");
    }

    /** {@code known} is null for a new key. */
    private void visit(Storage values, @Nullable ColumnType known, IntUnaryOperator rowOf) {
        if (known == null) {
            IntSummaryStatistics holders = IntStream.range(0, values.size())
                    .filter(i -> !values.isMissing(i))
                    .map(rowOf)
                    .summaryStatistics();
            firstWithNewKey = Math.min(firstWithNewKey, holders.getMin());
            if (holders.getMin() == holders.getMax()) {
                ownKeys[holders.getMin()] += (int) keysIn(values.type());
                return;
            }
        }
        if (values instanceof StructStorage struct) {
            Schema before = known instanceof ColumnType.Struct type ? type.fields() : Schema.empty();
            for (int i = 0; i < struct.fields.length; i++) {
                String name = struct.schema.names().get(i);
                visit(struct.fields[i], before.has(name) ? before.type(name) : null, rowOf);
            }
        } else if (values instanceof ListStorage list) {
            int[] rows = new int[list.items().size()];
            for (int i = 0; i < list.size(); i++) {
                Arrays.fill(rows, list.offsets()[i], list.offsets()[i + 1], rowOf.applyAsInt(i));
            }
            visit(
                    list.items(),
                    known instanceof ColumnType.ListOf type ? type.item() : ColumnType.NULL,
                    item -> rows[item]);
        }
    }
}
