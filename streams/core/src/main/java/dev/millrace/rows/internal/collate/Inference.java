package dev.millrace.rows.internal.collate;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.SparseVector;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.internal.storage.BadValue;
import dev.millrace.rows.internal.storage.Timestamps;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Finds the type of one level of a column from its values, converting each array-like only once. */
final class Inference {
    private final @Nullable Object[] values;
    private @Nullable Object[] converted;
    private ColumnType type = ColumnType.NULL;
    private int firstMisfit = -1;
    private @Nullable Object previous;
    private boolean jagged;

    Inference(@Nullable Object[] values) {
        this.values = values;
        this.converted = values;
    }

    /**
     * Returns the narrowest type that holds {@code floor} and the values, without looking inside lists and structs.
     *
     * @param kind the kind of every present value, if that is known
     */
    ColumnType typeFrom(ColumnType floor, @Nullable Kind kind) {
        ColumnType ofKind = kind == null ? null : kind.type();
        if (ofKind != null && !ofKind.equals(ColumnType.OBJECT) && floor.equals(ColumnType.NULL)) {
            // A plan that expects a kind also accepts a missing value, which must not decide the type.
            return Arrays.stream(values).allMatch(Objects::isNull) ? floor : ofKind;
        }
        type = floor;
        ColumnBuilder.forEachPresent(values, this::add);
        if (jagged && Arrays.stream(values).allMatch(value -> value == null || value instanceof Object[])) {
            return Widening.of(floor, Kind.ANY_LIST);
        }
        return type;
    }

    /** Returns the values, with a tensor in place of each array-like that had to be converted to be understood. */
    @Nullable
    Object[] converted() {
        return converted;
    }

    /** Returns the row whose value made this an object column. */
    int firstMisfit() {
        return Math.max(firstMisfit, 0);
    }

    private void add(Object value, int row) {
        if (!hasTypeOfPrevious(value)) {
            ColumnType wider = Widening.of(type, typeOf(value, row));
            if (wider.equals(ColumnType.OBJECT) && firstMisfit < 0) {
                if (type instanceof ColumnType.Sparse sparse && value instanceof SparseVector vector) {
                    throw new BadValue("expected " + sparse + ", got a sparse vector of width " + vector.width());
                }
                firstMisfit = row;
            }
            type = wider;
        }
        previous = value;
    }

    private boolean hasTypeOfPrevious(Object value) {
        if (previous == null || value.getClass() != previous.getClass()) {
            return false;
        }
        return isFlatArray(value)
                ? Array.getLength(value) == Array.getLength(previous)
                : Kind.ofClass(value.getClass()).type() != null;
    }

    private ColumnType typeOf(Object value, int row) {
        Kind kind = Kind.ofClass(value.getClass());
        return switch (kind.form()) {
            case DECIMAL ->
                typeOfDecimal(value instanceof BigInteger whole ? new BigDecimal(whole) : (BigDecimal) value);
            case TIME -> Timestamps.typeOf(value);
            case SPARSE -> ((SparseVector) value).type();
            case TENSOR -> typeOfArray(value, row);
            default -> requireNonNull(kind.type());
        };
    }

    /** One with more digits than a float64 gives back stays as it is. */
    private static ColumnType typeOfDecimal(BigDecimal decimal) {
        if (decimal.scale() == 0) {
            return decimal.unscaledValue().bitLength() < Long.SIZE ? ColumnType.INT64 : ColumnType.OBJECT;
        }
        double nearest = decimal.doubleValue();
        return Double.isFinite(nearest) && BigDecimal.valueOf(nearest).compareTo(decimal) == 0
                ? ColumnType.FLOAT64
                : ColumnType.OBJECT;
    }

    @SuppressWarnings("ReferenceEquality")
    private ColumnType typeOfArray(Object value, int row) {
        Tensor tensor = Tensors.from(value);
        if (tensor == null) {
            jagged = true;
            return Kind.ANY_LIST;
        }
        if (tensor != value && !isFlatArray(value)) {
            converted = converted == values ? values.clone() : converted;
            converted[row] = tensor;
        }
        return tensor.type();
    }

    private static boolean isFlatArray(Object value) {
        return value.getClass().isArray() && !(value instanceof Object[]);
    }
}
