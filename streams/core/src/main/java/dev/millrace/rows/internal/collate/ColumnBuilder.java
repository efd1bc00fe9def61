package dev.millrace.rows.internal.collate;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ColumnType.ListOf;
import dev.millrace.rows.ColumnType.Ragged;
import dev.millrace.rows.ColumnType.Sparse;
import dev.millrace.rows.ColumnType.Struct;
import dev.millrace.rows.Schema;
import dev.millrace.rows.SparseVector;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.internal.storage.BadValue;
import dev.millrace.rows.internal.storage.Limits;
import dev.millrace.rows.internal.storage.ListStorage;
import dev.millrace.rows.internal.storage.ObjectStorage;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.Weigher;
import dev.millrace.rows.internal.text.TextValues;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Builds the vector for one column of Java values. It works a level at a time: the items of all lists, and each field
 * of all structs, are again one column.
 */
public final class ColumnBuilder {
    /** Flattening multiplies a list that contains itself, so values that go on below this level are measured first. */
    private static final int MEASURED_DEPTH = 3;

    private static final ColumnBuilder CONVERTER = new ColumnBuilder(new Plans(0), true, false);
    private static final ColumnBuilder READER = new ColumnBuilder(new Plans(0), true, true);

    final Plans plans;
    private final boolean objectsAllowed;

    /** Whether text becomes the type that is pinned for it. */
    private final boolean readsText;

    ColumnBuilder(Plans plans, boolean objectsAllowed, boolean readsText) {
        this.readsText = readsText;
        this.plans = plans;
        this.objectsAllowed = objectsAllowed;
    }

    /** Builds a vector of exactly this type. */
    public static Storage convert(@Nullable Object[] values, ColumnType type) {
        return CONVERTER.build(values, new Target(type, true), null, 2);
    }

    /** Like {@link #convert}, for a type that a user has asked for, into which text is read too. */
    public static Storage read(@Nullable Object[] values, ColumnType type) {
        return READER.build(values, new Target(type, true), null, 2);
    }

    /** Builds a vector of the narrowest type. */
    public static Storage infer(@Nullable Object[] values) {
        return CONVERTER.build(values, Target.ANY, null, 2);
    }

    /** Returns the type of a column that holds only this value. */
    static ColumnType typeOf(Object value) {
        return infer(new Object[] {value}).type();
    }

    /**
     * Builds a vector, keeping {@code values}.
     *
     * @param kind the kind that plans have checked every present value to be, if any
     * @param depth 1 for rows, 2 for their columns, and so on
     */
    Storage build(@Nullable Object[] values, Target target, @Nullable Kind kind, int depth) {
        if (readsText && target.pinned() && TextValues.areReadFor(target.type())) {
            forEachPresent(values, (value, row) -> values[row] = TextValues.read(value, target.type()));
        }
        Inference inference = new Inference(values);
        ColumnType type = target.isSettled() ? target.type() : inference.typeFrom(target.type(), kind);
        if (type instanceof ListOf list) {
            checkNesting(values, depth);
            return lists(values, target.inner(list.item()), depth);
        }
        if (type instanceof Struct struct) {
            checkNesting(values, depth);
            StructBuilder structs = new StructBuilder(this, values, depth);
            return structs.build(target.inner(struct), Schema.empty());
        }
        if (type.layout() != null) {
            try {
                return DenseValues.build(type, inference.converted());
            } catch (BadValue e) {
                if (target.isSettled() || !type.equals(ColumnType.FLOAT64) || !WideIntegers.outweighFractions(values)) {
                    throw e;
                }
                return DenseValues.build(ColumnType.INT64, inference.converted());
            }
        }
        if (type.equals(ColumnType.OBJECT)) {
            return target.pinned() ? new ObjectStorage(type, values) : objects(values, inference.firstMisfit());
        }
        @Nullable Object[] converted = inference.converted();
        forEachPresent(converted, (value, row) -> converted[row] = reference(type, value));
        return new ObjectStorage(type, converted);
    }

    /** Falls back on a column of the values as they are, because of the one in row {@code misfit}. */
    Storage objects(@Nullable Object[] values, int misfit) {
        if (!objectsAllowed) {
            throw new BadValue("a " + requireNonNull(values[misfit]).getClass().getTypeName()
                            + " fits no typed column here, and object columns are turned off; convert it in a map")
                    .atRow(misfit);
        }
        return new ObjectStorage(ColumnType.OBJECT, values);
    }

    /** Runs the action on each value that is not missing, and tells a failure its row. */
    public static void forEachPresent(@Nullable Object[] values, ObjIntConsumer<Object> action) {
        for (int row = 0; row < values.length; row++) {
            Object value = values[row];
            if (value == null) {
                continue;
            }
            try {
                action.accept(value, row);
            } catch (BadValue e) {
                throw e.atRow(row);
            } catch (RuntimeException e) {
                // Users' own collections and adapters run here.
                throw new BadValue("reading " + BadValue.describe(value) + " threw " + e, e).atRow(row);
            }
        }
    }

    static BitSet missing(@Nullable Object[] values) {
        BitSet missing = new BitSet(0);
        for (int row = 0; row < values.length; row++) {
            if (values[row] == null) {
                missing.set(row);
            }
        }
        return missing;
    }

    /** Returns the items of a list, an array of references or a set, or null for any other value. */
    static @Nullable List<?> itemsOf(@Nullable Object value) {
        if (value instanceof List<?> list) {
            return list;
        }
        if (value instanceof Object[] array) {
            return Arrays.asList(array);
        }
        return value instanceof Set<?> set ? SetOrder.sorted(set) : null;
    }

    private static void checkNesting(@Nullable Object[] values, int depth) {
        forEachPresent(values, (value, row) -> {
            if (depth > Limits.MAX_DEPTH) {
                throw Limits.tooDeep();
            }
            if (depth == MEASURED_DEPTH) {
                new Weigher().next(value);
            }
        });
    }

    private Storage lists(@Nullable Object[] values, Target itemTarget, int depth) {
        int[] offsets = new int[values.length + 1];
        List<@Nullable Object> items = new ArrayList<>();
        forEachPresent(values, (value, row) -> {
            List<?> list = value instanceof Map<?, ?> map && itemTarget.pinned() && Entries.isEntry(itemTarget.type())
                    ? Entries.of(map)
                    : itemsOf(value);
            if (list == null && Tensors.from(value) != null) {
                list = itemsOf(Tensor.of(value).toNested());
            }
            if (list == null) {
                throw BadValue.notA("a list", value);
            }
            Limits.checkItems(list.size());
            for (Object item : list) {
                items.add(item);
            }
            offsets[row + 1] = items.size();
        });
        for (int row = 0; row < values.length; row++) {
            offsets[row + 1] = Math.max(offsets[row + 1], offsets[row]);
        }
        try {
            checkKeysOfItems(items, offsets);
            return new ListStorage(offsets, build(items.toArray(), itemTarget, null, depth + 1), missing(values));
        } catch (BadValue e) {
            int row = 0;
            while (row < values.length - 1 && offsets[row + 1] <= e.row()) {
                row++;
            }
            throw e.atRow(row);
        }
    }

    private static Object reference(ColumnType type, Object value) {
        Kind.Form form = Kind.of(value).form();
        if (type.equals(ColumnType.STRING) && (form == Kind.Form.TEXT || form == Kind.Form.ENUM)) {
            return value instanceof Enum<?> constant ? constant.name() : value.toString();
        }
        if (type.equals(ColumnType.STRING) && (value instanceof BigDecimal || value instanceof BigInteger)) {
            return value instanceof BigDecimal decimal && Math.abs(decimal.scale()) <= Limits.MAX_SCALE
                    ? decimal.toPlainString()
                    : value.toString();
        }
        if (type.equals(ColumnType.BYTES) && form == Kind.Form.BYTES) {
            return value;
        }
        if (type instanceof Ragged ragged) {
            return DenseValues.tensorOf(value, ragged.element());
        }
        if (type instanceof Sparse sparse && value instanceof SparseVector vector) {
            if (vector.width() != sparse.width()) {
                throw new BadValue("expected " + type + ", got a sparse vector of width " + vector.width());
            }
            return vector.as(sparse.element());
        }
        throw BadValue.notA(type, value);
    }

    /** Each map of a list gets a place for the keys of all, which for maps with keys of their own is the square of their size. */
    private static void checkKeysOfItems(List<@Nullable Object> items, int[] offsets) {
        for (int row = 0; row + 1 < offsets.length; row++) {
            int count = offsets[row + 1] - offsets[row];
            if (count < 2
                    || !(items.get(offsets[row]) instanceof Map || items.get(offsets[row + 1] - 1) instanceof Map)) {
                continue;
            }
            Set<Object> keys = new HashSet<>();
            long filled = 0;
            for (Object item : items.subList(offsets[row], offsets[row + 1])) {
                if (item instanceof Map<?, ?> map) {
                    keys.addAll(map.keySet());
                    filled += map.size();
                }
            }
            if ((long) keys.size() * count - filled > Limits.MAX_EMPTY_CELLS) {
                throw Limits.openEndedKeys("the list's " + count + " maps have " + keys.size() + " different keys")
                        .atRow(offsets[row]);
            }
        }
    }
}
