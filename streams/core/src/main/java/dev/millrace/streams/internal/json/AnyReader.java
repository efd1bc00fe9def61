package dev.millrace.streams.internal.json;

import dev.millrace.rows.ColumnType;
import dev.millrace.streams.internal.records.GrowingColumn;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads values of any structure, as maps, lists, strings, numbers and booleans. */
final class AnyReader implements ValueReader {
    private final GrowingColumn column;
    private @Nullable JsonKeys keys;
    private @Nullable AnyReader items;

    /** Made on need, since most places hold no objects. */
    private @Nullable MapBuilder maps;

    AnyReader(GrowingColumn column) {
        this.column = column;
    }

    /** Takes the keys of objects as {@link JsonKeys} does. */
    AnyReader(GrowingColumn column, Function<String, @Nullable ValueReader> readers) {
        this.column = column;
        keys = new JsonKeys(column, readers);
    }

    @Override
    public Object read(JsonCursor in) {
        return switch (in.peek()) {
            case '"' -> in.readString();
            case '{' -> readMap(in);
            case '[' -> ValueReader.readList(in, items());
            case 't', 'f' -> in.bool();
            default -> in.number().boxedValue();
        };
    }

    Map<String, @Nullable Object> readMap(JsonCursor in) {
        if (maps == null) {
            maps = new MapBuilder(keys());
        }
        return maps.read(in);
    }

    @Override
    public void add(JsonCursor in, int row) {
        int first = in.peek();
        if (first == '"') {
            in.string();
            column.addText(row, in.text(), in.textFrom, in.textTo);
        } else if (first < '[') {
            addNumber(in, row);
        } else {
            addOther(first, in, row);
        }
    }

    private void addNumber(JsonCursor in, int row) {
        JsonNumber number = in.number();
        if (number.isWhole) {
            column.addWhole(row, ColumnType.INT64, number.longValue());
        } else {
            column.addFloat(row, ColumnType.FLOAT64, number.doubleValue());
        }
    }

    private void addOther(int first, JsonCursor in, int row) {
        if (first == '{') {
            keys().add(in, row);
        } else if (first == '[') {
            ValueReader.addList(in, row, column, items());
        } else {
            column.addWhole(row, ColumnType.BOOL, in.bool() ? 1 : 0);
        }
    }

    private JsonKeys keys() {
        if (keys == null) {
            keys = new JsonKeys(column, name -> new AnyReader(column.field(name)));
        }
        return keys;
    }

    private AnyReader items() {
        if (items == null) {
            items = new AnyReader(column.items());
        }
        return items;
    }
}
