package dev.millrace.features;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.internal.storage.CodedStorage;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.Elements;
import dev.millrace.rows.internal.storage.ListStorage;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.TextStorage;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.commons.codec.digest.MurmurHash3;

/** The 64-bit keys of {@link Encoding#ids}. They are part of the stored format. */
final class IdKeys {
    private static final int LONGEST_NUMBER = 20;
    /** With 0, the empty text would have the key of the number 0. */
    private static final int SEED = 104_729;

    private IdKeys() {}

    /** Returns one key for each row. */
    static Tensor single(Rows rows, String name) {
        if (Keys.isKey(Values.typeOf(rows, name))) {
            return Tensor.of(of(rows.column(name).view().stored()));
        }
        long[] keys = new long[rows.size()];
        Values.forEach(rows, name, (value, row) -> {
            if (Values.isList(value)) {
                throw new DataException("expected one value, got a list");
            }
            keys[row] = value == null || Values.isMissing(value) ? Encoding.NO_ID : of(Values.key(value));
        });
        return Tensor.of(keys);
    }

    /** Returns each row's keys, padded to the longest. */
    static Tensor lists(Rows rows, String name) {
        if (Values.typeOf(rows, name) instanceof ColumnType.ListOf list && Keys.isKey(list.item())) {
            ListStorage lists = (ListStorage) rows.column(name).view().stored();
            return Keys.padded(lists.offsets(), of(lists.items()), rows.size(), Encoding.NO_ID);
        }
        int[] offsets = new int[rows.size() + 1];
        LongStream.Builder keys = LongStream.builder();
        Values.forEach(rows, name, (value, row) -> {
            List<String> ids = Values.keys(value);
            ids.forEach(id -> keys.add(of(id)));
            offsets[row + 1] = offsets[row] + ids.size();
        });
        return Keys.padded(offsets, keys.build().toArray(), rows.size(), Encoding.NO_ID);
    }

    private static long[] of(Storage ids) {
        long[] keys = new long[ids.size()];
        for (int i = 0; i < keys.length; i++) {
            if (ids.isMissing(i)) {
                keys[i] = Encoding.NO_ID;
            } else if (ids instanceof TextStorage text) {
                keys[i] = of(text, i);
            } else if (ids instanceof CodedStorage coded) {
                keys[i] = of(coded.dictionary().texts, coded.codes()[i]);
            } else if (ids instanceof DenseStorage numbers) {
                long whole = Elements.getLong(numbers.layout.element(), numbers.array(), i);
                keys[i] = whole == Encoding.NO_ID ? of(Long.toString(whole)) : whole;
            } else {
                keys[i] = of((String) ids.value(i));
            }
        }
        return keys;
    }

    static long of(String id) {
        byte[] utf8 = id.getBytes(UTF_8);
        return of(utf8, 0, utf8.length);
    }

    private static long of(TextStorage text, int row) {
        return of(text.utf8(), text.offsets()[row], text.offsets()[row + 1]);
    }

    private static long of(byte[] utf8, int from, int to) {
        // In a column that also holds text, 7.0 is what is left of a 7 that went through floats.
        int end = to - from > 2 && utf8[to - 2] == '.' && utf8[to - 1] == '0' ? to - 2 : to;
        long whole = end - from <= LONGEST_NUMBER ? wholeNumber(utf8, from, end) : Encoding.NO_ID;
        return whole != Encoding.NO_ID ? whole : MurmurHash3.hash128x64(utf8, from, to - from, SEED)[0];
    }

    /** Returns the number that {@link Long#toString} writes as this text, or else {@link Encoding#NO_ID}. So 007 is not 7. */
    private static long wholeNumber(byte[] utf8, int from, int to) {
        int first = from < to && utf8[from] == '-' ? from + 1 : from;
        if (first == to || (utf8[first] == '0' && to - from > 1)) {
            return Encoding.NO_ID;
        }
        long size = 0;
        for (int i = first; i < to; i++) {
            int digit = utf8[i] - '0';
            if (digit < 0 || digit > 9 || size > (Long.MAX_VALUE - digit) / 10) {
                return Encoding.NO_ID;
            }
            size = 10 * size + digit;
        }
        return first > from ? -size : size;
    }
}
