package dev.millrace.rows.internal.collate;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ColumnType.Category;
import dev.millrace.rows.ColumnType.Dense;
import dev.millrace.rows.ColumnType.ListOf;
import dev.millrace.rows.ColumnType.Ragged;
import dev.millrace.rows.ColumnType.Sparse;
import dev.millrace.rows.ColumnType.Struct;
import dev.millrace.rows.ColumnType.Timestamp;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Schema;
import java.time.ZoneOffset;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Finds the narrowest type that holds the values of two others. */
public final class Widening {
    private Widening() {}

    public static ColumnType of(ColumnType a, ColumnType b) {
        if (a.equals(b) || b.equals(ColumnType.NULL)) {
            return a;
        }
        if (a.equals(ColumnType.NULL)) {
            return b;
        }
        if (a instanceof Dense x && b instanceof Dense y && x.shape().equals(y.shape())) {
            ElementType element = x.element().widen(y.element());
            return element == null ? ColumnType.OBJECT : new Dense(element, x.shape());
        }
        ElementType ofArrays = elementOfArrays(a);
        if (ofArrays != null && ofArrays == elementOfArrays(b)) {
            return new Ragged(ofArrays);
        }
        if (a instanceof ListOf x && b instanceof ListOf y) {
            return new ListOf(of(x.item(), y.item()));
        }
        if (a instanceof Struct x && b instanceof Struct y) {
            return new Struct(x.fields().widen(y.fields()));
        }
        if (a instanceof Timestamp x && b instanceof Timestamp y && (x.zone() == null) == (y.zone() == null)) {
            TimeUnit finer = x.unit().compareTo(y.unit()) < 0 ? x.unit() : y.unit();
            return new Timestamp(finer, Objects.equals(x.zone(), y.zone()) ? x.zone() : ZoneOffset.UTC);
        }
        if (a instanceof Sparse x && b instanceof Sparse y && x.width() == y.width()) {
            return new Sparse(ElementType.FLOAT64, x.width());
        }
        if (a instanceof Category x && b instanceof Category y) {
            return new Category(x.vocabulary().union(y.vocabulary()));
        }
        return ColumnType.OBJECT;
    }

    private static @Nullable ElementType elementOfArrays(ColumnType type) {
        if (type instanceof Dense dense && !dense.shape().isEmpty()) {
            return dense.element();
        }
        return type instanceof Ragged ragged ? ragged.element() : null;
    }

    static ColumnType typeIn(Schema schema, String name) {
        return schema.has(name) ? schema.type(name) : ColumnType.NULL;
    }
}
