package dev.millrace.streams.internal.windows;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.internal.storage.CodedStorage;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.Elements;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.TextDictionary;
import dev.millrace.rows.internal.storage.TextStorage;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Finds the series of each row of a key column, making no object for a key that it knows. */
final class SeriesIndex {
    private final Map<Key, Series> byKey = new HashMap<>();

    /** In order of arrival, so that the same readings give the same saved bytes. */
    private final List<Series> all = new ArrayList<>();

    private final Key probe = new Key();
    private final ByteBuffer number = ByteBuffer.allocate(Long.BYTES);
    private @Nullable TextDictionary dictionary;
    private @Nullable Series[] byCode = {};

    static boolean canHold(ColumnType type) {
        return type.equals(ColumnType.STRING)
                || type.equals(ColumnType.BYTES)
                || type instanceof ColumnType.Category
                || (type instanceof ColumnType.Dense dense
                        && dense.shape().isEmpty()
                        && !dense.element().isFloating());
    }

    List<Series> all() {
        return all;
    }

    void forget(Predicate<Series> test) {
        all.removeIf(series -> {
            series.isForgotten = test.test(series);
            return series.isForgotten && byKey.remove(series.key) != null;
        });
    }

    /** Unlike the other methods, it changes nothing. */
    @Nullable
    Series find(Key key) {
        return byKey.get(key);
    }

    /** Returns the series of a row that is not missing. A new one has no {@link Series#lastRecord}. */
    Series of(Storage keys, int row) {
        if (keys instanceof CodedStorage coded) {
            if (!coded.dictionary().equals(dictionary)) {
                dictionary = coded.dictionary();
                byCode = new Series[coded.dictionary().size()];
            }
            int code = coded.codes()[row];
            Series known = byCode[code];
            if (known == null || known.isForgotten) {
                known = of(coded.dictionary().texts, code);
                byCode[code] = known;
            }
            return known;
        }
        if (keys instanceof TextStorage text) {
            return of(text.utf8(), text.offsets()[row], text.offsets()[row + 1]);
        }
        if (keys instanceof DenseStorage whole) {
            return of(
                    number.putLong(0, Elements.getLong(whole.layout.element(), whole.array(), row))
                            .array(),
                    0,
                    Long.BYTES);
        }
        Object value = keys.value(row);
        byte[] bytes = value instanceof String text ? text.getBytes(UTF_8) : (byte[]) value;
        return of(bytes, 0, bytes.length);
    }

    private Series of(byte[] bytes, int from, int to) {
        Series known = byKey.get(probe.pointAt(bytes, from, to));
        if (known == null) {
            known = new Series(probe.copy());
            byKey.put(known.key, known);
            all.add(known);
        }
        return known;
    }
}
