package dev.millrace.streams.internal.json;

import dev.millrace.internal.Bytes;
import dev.millrace.internal.Shown;
import dev.millrace.rows.DataException;
import dev.millrace.streams.internal.records.GrowingColumn;
import dev.millrace.streams.internal.records.Irregular;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The keys of the objects at one place. Records mostly repeat their order, so the next key is foreseen and only compared. */
final class JsonKeys {
    /** Gives a new key its reader, or null to have its values skipped. */
    private final Function<String, @Nullable ValueReader> readers;

    private final GrowingColumn struct;
    private final Map<String, Key> known = new HashMap<>();
    private final Key beforeFirst = new Key("", null, false);
    private int objects;

    static final class Key {
        final String name;
        final @Nullable ValueReader reader;

        /** Open-ended keys are not, from some number on. */
        final boolean isRemembered;

        // As it was last written, with its quotes and colon.
        private long[] words = {};
        private long lastMask;
        private int length;

        private @Nullable Key next;
        private int lastObject;

        Key(String name, @Nullable ValueReader reader, boolean isRemembered) {
            this.name = name;
            this.reader = reader;
            this.isRemembered = isRemembered;
        }

        private void spell(byte[] bytes, int from, int to) {
            length = to - from;
            words = new long[(length + Long.BYTES - 1) / Long.BYTES];
            Arrays.setAll(words, word -> Bytes.word(bytes, from + word * Long.BYTES));
            lastMask = -1L >>> (Byte.SIZE * (words.length * Long.BYTES - length));
            words[words.length - 1] &= lastMask;
        }
    }

    JsonKeys(GrowingColumn struct, Function<String, @Nullable ValueReader> readers) {
        this.struct = struct;
        this.readers = readers;
    }

    /** Enters an object, and returns its first key with the cursor at the value, or null if it has none. */
    @Nullable
    Key first(JsonCursor in) {
        objects++;
        return in.open('{', '}') ? after(beforeFirst, in) : null;
    }

    /** Like {@link #first}, for the key after a value. */
    @Nullable
    Key next(Key before, JsonCursor in) {
        return in.more('}') ? after(before, in) : null;
    }

    private Key after(Key before, JsonCursor in) {
        Key key = before.next;
        if (key == null || in.peek() != '"' || !in.skip(key.words, key.lastMask, key.length)) {
            key = unforeseen(before, in);
        }
        if (key.lastObject == objects) {
            throw duplicate(key.name);
        }
        key.lastObject = objects;
        return key;
    }

    private Key unforeseen(Key before, JsonCursor in) {
        in.peek();
        int from = in.at;
        String name = in.readString();
        in.expect(':');
        Key key = known.get(name);
        if (key == null) {
            key = new Key(name, readers.apply(name), struct.takeKey());
            if (!key.isRemembered) {
                return key;
            }
            known.put(name, key);
        }
        if (key.length != in.at - from) {
            key.spell(in.bytes, from, in.at);
        }
        before.next = key;
        return key;
    }

    static DataException duplicate(String name) {
        return new DataException("Duplicate field '" + Shown.value(name) + "'");
    }

    /** Writes an object to the columns of its keys. */
    void add(JsonCursor in, int row) {
        struct.addStruct(row);
        for (Key key = first(in); key != null; key = next(key, in)) {
            if (!key.isRemembered) {
                throw new Irregular();
            }
            if (key.reader == null) {
                in.skipValue();
            } else if (!in.skipNull()) {
                key.reader.add(in, row);
            }
        }
    }
}
