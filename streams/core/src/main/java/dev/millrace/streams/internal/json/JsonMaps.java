package dev.millrace.streams.internal.json;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.collate.Entries;
import dev.millrace.streams.internal.records.GrowingColumn;
import dev.millrace.streams.internal.records.RecordReader;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads JSON objects of any structure. */
public final class JsonMaps implements RecordReader<Map<String, @Nullable Object>> {
    private static final Pattern NUMBER = Pattern.compile("-?(\\d[-+.E\\d]*|Infinity)|NaN");

    private final JsonCursor in = new JsonCursor();
    private final AnyReader objects;

    /**
     * Makes a reader.
     *
     * @param wanted says which keys of a record to decode
     * @param markers gives the texts that stand for a missing value under a key
     * @param declared says which keys hold maps
     */
    public JsonMaps(
            GrowingColumn table, Predicate<String> wanted, Function<String, Set<String>> markers, Schema declared) {
        objects = new AnyReader(table, name -> {
            if (!wanted.test(name)) {
                return null;
            }
            ValueReader values = declared.has(name) && Entries.areIn(declared.type(name))
                    ? new EntriesReader(table.field(name))
                    : new AnyReader(table.field(name));
            Set<String> missing = markers.apply(name);
            return missing.isEmpty()
                    ? values
                    : new Marked(values, missing, missing.stream().anyMatch(NUMBER.asMatchPredicate()));
        });
    }

    /** Makes a reader of the {@code used} keys, or with null of all. */
    public JsonMaps(GrowingColumn table, @Nullable Set<String> used) {
        this(table, name -> used == null || used.contains(name), name -> Set.of(), Schema.empty());
    }

    @Override
    public void add(byte[] bytes, int from, int to, int row) {
        begin(bytes, from, to);
        objects.add(in, row);
        in.finish();
    }

    @Override
    public Map<String, @Nullable Object> read(byte[] bytes, int from, int to) {
        begin(bytes, from, to);
        Map<String, @Nullable Object> map = objects.readMap(in);
        in.finish();
        return map;
    }

    private void begin(byte[] bytes, int from, int to) {
        in.begin(bytes, from, to);
        if (in.peek() != '{') {
            DataException notAnObject = in.unexpected("an object, in UTF-8,");
            boolean isBinary = IntStream.range(from, Math.min(to, from + 20))
                    .anyMatch(at -> bytes[at] >= 0 && bytes[at] < ' ' && !Character.isWhitespace(bytes[at]));
            throw isBinary
                    ? new DataException(notAnObject.problem()
                            + "; if this is Avro or Protobuf, read it with fromRegistry, avro or protobuf")
                    : notAnObject;
        }
    }

    private record Marked(ValueReader values, Set<String> markers, boolean hasNumbers) implements ValueReader {
        @Override
        public @Nullable Object read(JsonCursor in) {
            Object value = values.read(in);
            return markers.contains(String.valueOf(value)) ? null : value;
        }

        @Override
        public void add(JsonCursor in, int row) {
            int first = in.peek();
            int from = in.at;
            boolean isNumber = first != '"' && first < '[';
            if ((isNumber && !hasNumbers) || !isMarker(first, in)) {
                in.at = from;
                values.add(in, row);
            }
        }

        /** An object's keys get no column from being looked at. */
        private boolean isMarker(int first, JsonCursor in) {
            return (first == '{' || first == '[')
                    ? markers.stream().anyMatch(marker -> marker.indexOf(first) == 0)
                            && markers.contains(
                                    new AnyReader(new GrowingColumn(0)).read(in).toString())
                    : read(in) == null;
        }
    }
}
