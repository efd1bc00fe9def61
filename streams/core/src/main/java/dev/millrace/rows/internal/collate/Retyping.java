package dev.millrace.rows.internal.collate;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ColumnType.Dense;
import dev.millrace.rows.ColumnType.ListOf;
import dev.millrace.rows.ColumnType.Struct;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.storage.Appender;
import dev.millrace.rows.internal.storage.BadValue;
import dev.millrace.rows.internal.storage.ColumnView;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.Gather;
import dev.millrace.rows.internal.storage.ListStorage;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.StructStorage;
import dev.millrace.rows.internal.text.TextValues;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Gives a column another type, exactly or not at all. */
public final class Retyping {
    private Retyping() {}

    /** Like {@link #of}, for a type that a user has asked for, into which text is read too. */
    public static Storage reading(ColumnView view, ColumnType target) {
        if (!ColumnType.contains(
                view.type(), type -> type.equals(ColumnType.STRING) || type.equals(ColumnType.OBJECT))) {
            return of(view, target);
        }
        try {
            return of(ColumnView.of(read(view.stored(), target)), target);
        } catch (BadValue e) {
            return ColumnBuilder.read(view.values(), target); // It finds the row and the field.
        }
    }

    private static Storage read(Storage values, ColumnType target) {
        if (values instanceof StructStorage struct && target instanceof Struct wanted) {
            Map<String, Storage> fields = new LinkedHashMap<>();
            struct.schema
                    .names()
                    .forEach(name -> fields.put(
                            name, read(struct.fields[fields.size()], Widening.typeIn(wanted.fields(), name))));
            return StructStorage.of(fields, struct.size(), struct.missing);
        }
        if (values instanceof ListStorage list && target instanceof ListOf wanted) {
            return new ListStorage(list.offsets(), read(list.items(), wanted.item()), list.missing());
        }
        if (!values.type().equals(ColumnType.STRING) || !TextValues.areReadFor(target)) {
            return values;
        }
        Storage times = target instanceof ColumnType.Timestamp ? TextValues.times(values) : null;
        return times != null ? times : ColumnBuilder.read(ColumnView.of(values).values(), target);
    }

    /** Throws a {@link BadValue} for the first row that the type cannot hold. */
    public static Storage of(ColumnView view, ColumnType target) {
        ColumnType.Dense layout = view.type().layout();
        if (layout != null && target instanceof Dense dense && layout.shape().equals(dense.shape())) {
            return DenseValues.convert((DenseStorage) view.stored(), dense);
        }
        try {
            Storage whole = inBulk(view, target);
            if (whole != null) {
                return whole;
            }
        } catch (BadValue e) {
            // Going value by value finds the row and the field.
        }
        return ColumnBuilder.convert(view.values(), target);
    }

    private static @Nullable Storage inBulk(ColumnView view, ColumnType target) {
        ColumnType type = view.type();
        if (type.equals(ColumnType.NULL)) {
            return Appender.allMissing(target, view.size());
        }
        if (type instanceof ListOf && target instanceof ListOf list) {
            ListStorage lists = (ListStorage) view.stored();
            return new ListStorage(lists.offsets(), inner(lists.items(), list.item()), lists.missing());
        }
        if (type instanceof ColumnType.Timestamp own
                && target instanceof ColumnType.Timestamp finer
                && (own.zone() == null) == (finer.zone() == null)
                && finer.unit().compareTo(own.unit()) <= 0) {
            DenseStorage times = (DenseStorage) view.stored();
            long[] counts = ((long[]) times.array()).clone();
            long factor = finer.unit().convert(1, own.unit());
            try {
                Arrays.setAll(counts, row -> times.isMissing(row) ? 0 : Math.multiplyExact(counts[row], factor));
                return new DenseStorage(target, times.size(), counts, times.missing);
            } catch (ArithmeticException e) {
                return null;
            }
        }
        ElementType element = type instanceof ListOf ? DenseValues.elementOf(type) : null;
        if (element != null && target instanceof Dense dense) {
            Dense own = new Dense(element, dense.shape());
            DenseStorage stacked = view.areListsOf(own) ? new Gather(own, view).copy(own) : null;
            return stacked == null || own.equals(dense) ? stacked : DenseValues.convert(stacked, dense);
        }
        if (type instanceof Struct own
                && target instanceof Struct wider
                && own.fields().names().stream().allMatch(wider.fields()::has)) {
            StructStorage struct = (StructStorage) view.stored();
            Schema schema = wider.fields();
            Storage[] fields = new Storage[schema.size()];
            Arrays.setAll(
                    fields,
                    i -> struct.schema.has(schema.names().get(i))
                            ? inner(
                                    struct.fields[
                                            struct.schema.positionOf(
                                                    schema.names().get(i))],
                                    schema.types().get(i))
                            : Appender.allMissing(schema.types().get(i), struct.size()));
            return new StructStorage(schema, fields, struct.size(), struct.missing);
        }
        return null;
    }

    /** Inside lists and structs, times and categories never pass for their numbers. */
    private static Storage inner(Storage values, ColumnType target) {
        if (values.type().equals(target)) {
            return values;
        }
        ColumnView view = ColumnView.of(values);
        return values.type().layout() == null || values.type() instanceof Dense
                ? of(view, target)
                : ColumnBuilder.convert(view.values(), target);
    }

    /** Whether decoded columns convert to a declared type as the Java values would that they stand for. */
    public static boolean keepsMeaning(Storage values, ColumnType target) {
        if (values instanceof StructStorage struct && target instanceof Struct wanted) {
            return IntStream.range(0, struct.fields.length)
                    .allMatch(i -> keepsMeaning(
                            struct.fields[i],
                            Widening.typeIn(
                                    wanted.fields(), struct.schema.names().get(i))));
        }
        if (values instanceof StructStorage && Entries.areIn(target)) {
            return false; // Its columns have lost the order of its keys, and which were null.
        }
        if (values instanceof ListStorage list) {
            return keepsMeaning(list.items(), target instanceof ListOf wanted ? wanted.item() : target);
        }
        ElementType element = DenseValues.elementOf(target);
        if (values instanceof DenseStorage dense && element != null) {
            // A large whole number may have been written as one, and then float32 must hold it exactly.
            return dense.type() instanceof Dense
                    && !(element == ElementType.FLOAT32
                            && dense.array() instanceof double[] numbers
                            && Arrays.stream(numbers).anyMatch(number -> Math.abs(number) > 1 << 24));
        }
        return values.type().equals(ColumnType.NULL) || !ColumnType.contains(target, ColumnType.OBJECT::equals);
    }
}
