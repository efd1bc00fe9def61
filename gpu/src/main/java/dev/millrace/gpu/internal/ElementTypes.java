package dev.millrace.gpu.internal;

import ai.djl.ndarray.types.DataType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;

/** Maps element types to DJL's and back. */
public final class ElementTypes {
    private ElementTypes() {}

    /** int16 widens, because creating such a tensor aborts the JVM. */
    public static DataType dataType(ElementType element) {
        return switch (element) {
            case BOOL -> DataType.BOOLEAN;
            case INT8 -> DataType.INT8;
            case UINT8 -> DataType.UINT8;
            case INT16, INT32 -> DataType.INT32;
            case INT64 -> DataType.INT64;
            case FLOAT32 -> DataType.FLOAT32;
            case FLOAT64 -> DataType.FLOAT64;
        };
    }

    /** Returns the type that an element arrives as. */
    public static ElementType held(ElementType element) {
        return of(dataType(element));
    }

    /** float16 widens, which is exact. */
    public static ElementType of(DataType type) {
        return switch (type) {
            case BOOLEAN -> ElementType.BOOL;
            case INT8 -> ElementType.INT8;
            case UINT8 -> ElementType.UINT8;
            case INT32 -> ElementType.INT32;
            case INT64 -> ElementType.INT64;
            case FLOAT16, FLOAT32 -> ElementType.FLOAT32;
            case FLOAT64 -> ElementType.FLOAT64;
            default -> throw new DataException("An NDArray of " + type + " cannot be a column; convert it first");
        };
    }
}
