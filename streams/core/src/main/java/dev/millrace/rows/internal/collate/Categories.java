package dev.millrace.rows.internal.collate;

import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ColumnType.Category;
import dev.millrace.rows.ColumnType.ListOf;
import dev.millrace.rows.ColumnType.Struct;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Schema;
import dev.millrace.rows.Vocabulary;
import dev.millrace.rows.internal.storage.BadValue;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Handles the vocabularies that still grow, wherever they are in a declared type. */
final class Categories {
    private Categories() {}

    static boolean grows(ColumnType type) {
        return ColumnType.contains(
                type,
                inner -> inner instanceof Category category
                        && !category.vocabulary().isFrozen());
    }

    /** Returns the type with no growing category in it: their values wait, as they are, for the ordered stage. */
    static ColumnType deferred(ColumnType type) {
        return grows(type) ? ColumnType.OBJECT : type;
    }

    /** Returns the type with every vocabulary grown by the values that a column has for it, in row order. */
    static ColumnType grow(ColumnType type, Column column, Origins origins, String name) {
        ColumnType[] grown = {type};
        try {
            ColumnBuilder.forEachPresent(column.toList().toArray(), (value, row) -> grown[0] = grow(grown[0], value));
        } catch (BadValue e) {
            throw e.inField(name).locate(origins);
        }
        return grown[0];
    }

    private static ColumnType grow(ColumnType type, @Nullable Object value) {
        if (value == null) {
            return type;
        }
        if (type instanceof Category category) {
            return new Category(category.vocabulary().with(value));
        }
        List<?> items = ColumnBuilder.itemsOf(value);
        if (type instanceof ListOf list && items != null) {
            ColumnType item = list.item();
            for (Object each : items) {
                item = grow(item, each);
            }
            return new ListOf(item);
        }
        RowPlan plan = Kind.of(value).form() == Kind.Form.STRUCT ? RowPlan.inspect(value) : null;
        if (type instanceof Struct struct && plan != null) {
            @Nullable Object[] values = new Object[plan.fields.size()];
            plan.read(value, values);
            Map<String, ColumnType> fields = struct.fields().toMap();
            fields.replaceAll(
                    (name, field) -> plan.fields.has(name) ? grow(field, values[plan.fields.positionOf(name)]) : field);
            return new Struct(Schema.of(fields));
        }
        return type;
    }

    static int codeOf(Vocabulary vocabulary, @Nullable Object value) {
        if (value == null) {
            throw BadValue.notA("a string, whole number or enum constant as a category", null);
        }
        return vocabulary
                .codeOf(value)
                .orElseThrow(() -> new BadValue(BadValue.describe(
                                value instanceof Enum<?> || value instanceof Character ? value.toString() : value)
                        + " is not in the frozen vocabulary; add it there, or map or filter such rows first"));
    }
}
