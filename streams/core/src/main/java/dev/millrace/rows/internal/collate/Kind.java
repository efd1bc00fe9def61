package dev.millrace.rows.internal.collate;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Row;
import dev.millrace.rows.Schema;
import dev.millrace.rows.SparseVector;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.Vocabulary;
import dev.millrace.rows.internal.storage.Timestamps;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What a Java value is to collation, as far as its class and rank tell. Two values of one kind go through the same
 * code, so a row plan guards on it.
 *
 * @param type the column type that every such value gives; for lists and structs, with nothing known inside; null if it
 *     depends on the value
 * @param label names the kind in logs, and tells apart kinds that share a form
 */
public record Kind(Form form, @Nullable ColumnType type, String label) {
    public enum Form {
        MISSING,
        NUMBER,
        DECIMAL,
        TEXT,
        BYTES,
        TIME,
        ENUM,
        TENSOR,
        SPARSE,
        LIST,
        SET,
        STRUCT,
        OBJECT
    }

    static final ColumnType ANY_LIST = new ColumnType.ListOf(ColumnType.NULL);
    static final ColumnType ANY_STRUCT = new ColumnType.Struct(Schema.empty());
    static final Kind MISSING = new Kind(Form.MISSING, ColumnType.NULL, "missing");

    private static final Kind WHOLE = number(ColumnType.INT64);
    private static final Map<Class<?>, Kind> BOXES = Map.of(
            Byte.class, WHOLE,
            Short.class, WHOLE,
            Integer.class, WHOLE,
            Long.class, WHOLE,
            Float.class, number(ColumnType.FLOAT32),
            Double.class, number(ColumnType.FLOAT64),
            Boolean.class, number(ColumnType.BOOL));

    private static final ClassValue<Kind> BY_CLASS = new ClassValue<>() {
        @Override
        protected Kind computeValue(Class<?> type) {
            return BOXES.containsKey(type) ? BOXES.get(type) : classify(type);
        }
    };

    static Kind of(@Nullable Object value) {
        if (value instanceof Tensor tensor) {
            return tensor(tensor.element(), tensor.rank());
        }
        return value == null ? MISSING : BY_CLASS.get(value.getClass());
    }

    public static Kind ofClass(Class<?> type) {
        return BY_CLASS.get(type);
    }

    private static Kind classify(Class<?> type) {
        if (CharSequence.class.isAssignableFrom(type) || type == Character.class || type == UUID.class) {
            return new Kind(Form.TEXT, ColumnType.STRING, "string");
        }
        if (type == byte[].class) {
            return new Kind(Form.BYTES, ColumnType.BYTES, "bytes");
        }
        if (type == BigDecimal.class || type == BigInteger.class) {
            return new Kind(Form.DECIMAL, null, "decimal");
        }
        if (Timestamps.CLASSES.contains(type)) {
            return new Kind(Form.TIME, null, "timestamp");
        }
        if (type == SparseVector.class) {
            return new Kind(Form.SPARSE, null, "sparse vector");
        }
        ElementType element = Tensors.elementOf(type);
        // An array of byte arrays is a list of bytes values.
        if (element != null && !(type.isArray() && element == ElementType.INT8)) {
            return tensor(element, Math.max(1, Tensors.rankOf(type)));
        }
        if (type == Tensor.class || Tensors.adapterFor(type) != null) {
            return new Kind(Form.TENSOR, null, "tensor");
        }
        if (List.class.isAssignableFrom(type) || Object[].class.isAssignableFrom(type)) {
            return new Kind(Form.LIST, ANY_LIST, "list");
        }
        if (Set.class.isAssignableFrom(type)) {
            return new Kind(Form.SET, ANY_LIST, "set");
        }
        if (Map.class.isAssignableFrom(type) || type.isRecord() || type == Row.class) {
            return new Kind(Form.STRUCT, ANY_STRUCT, "struct");
        }
        if (Enum.class.isAssignableFrom(type) && type != Enum.class) {
            Class<?> declaring = type.isEnum() ? type : type.getSuperclass();
            Vocabulary names = Vocabulary.of(declaring.getEnumConstants()).freeze();
            return new Kind(Form.ENUM, new ColumnType.Category(names), declaring.getName());
        }
        return new Kind(Form.OBJECT, ColumnType.OBJECT, "object");
    }

    private static Kind number(ColumnType type) {
        return new Kind(Form.NUMBER, type, type.toString());
    }

    private static Kind tensor(ElementType element, int rank) {
        return new Kind(Form.TENSOR, null, element + " array of rank " + rank);
    }
}
