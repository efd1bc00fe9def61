package dev.millrace.rows.internal.storage;

import dev.millrace.internal.Shown;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Origins;
import org.jspecify.annotations.Nullable;

/** A value that does not fit. It learns its row and column on the way out of the nested columns that hold it. */
public final class BadValue extends DataException {
    private int row;
    private String path = "";

    public BadValue(String problem) {
        super(problem);
    }

    public BadValue(String problem, Throwable cause) {
        super(problem, cause);
    }

    public static BadValue inexact(Object value, Object type) {
        return new BadValue(Shown.value(value) + " has no exact " + type
                + " value; convert it yourself or declare a type that holds it");
    }

    public static BadValue notA(Object type, @Nullable Object value) {
        return new BadValue("expected " + type + ", got " + describe(value));
    }

    public static String describe(@Nullable Object value) {
        if (value instanceof CharSequence text) {
            return '"' + Shown.value(text) + '"';
        }
        if (value instanceof RecordMap) {
            return "a map";
        }
        return value == null
                ? "a missing value"
                : value instanceof Number || value instanceof Boolean
                        ? Shown.value(value)
                        : "a " + value.getClass().getTypeName();
    }

    public int row() {
        return row;
    }

    public BadValue atRow(int row) {
        this.row = row;
        return this;
    }

    public BadValue inField(String name) {
        path = path.isEmpty() ? name : name + "." + path;
        return this;
    }

    public DataException locate(Origins origins) {
        String problem = (path.isEmpty() ? "" : "column \"" + path + "\": ") + getMessage();
        return row < origins.size()
                ? new DataException(origins.get(row), problem, getCause())
                : new DataException(problem, getCause());
    }
}
