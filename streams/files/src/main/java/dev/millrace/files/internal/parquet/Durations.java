package dev.millrace.files.internal.parquet;

import dev.millrace.rows.DataException;
import dev.millrace.rows.internal.storage.Limits;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.flatbuf.Field;
import org.apache.arrow.flatbuf.Message;
import org.apache.arrow.flatbuf.Type;

/** Parquet stores a duration as a bare number, and Arrow's writers note its unit in a schema of their own. */
final class Durations {
    private final Map<List<String>, String> durationUnits = new LinkedHashMap<>();

    private Durations() {}

    /** Returns the units by path, from the column's name. */
    static Map<List<String>, String> unitsIn(String arrowSchema) {
        Durations found = new Durations();
        try {
            ByteBuffer bytes =
                    ByteBuffer.wrap(Base64.getDecoder().decode(arrowSchema)).order(ByteOrder.LITTLE_ENDIAN);
            // The message follows its length, and in all but the oldest files a marker of -1.
            Message message = Message.getRootAsMessage(bytes.position(bytes.getInt(0) == -1 ? 8 : 4));
            var schema = (org.apache.arrow.flatbuf.Schema) message.header(new org.apache.arrow.flatbuf.Schema());
            IntStream.range(0, schema.fieldsLength()).forEach(i -> found.findDurations(schema.fields(i), List.of()));
        } catch (RuntimeException e) {
            throw new DataException("its Arrow schema is damaged", e);
        }
        return found.durationUnits;
    }

    private void findDurations(Field field, List<String> parent) {
        List<String> path = Stream.concat(parent.stream(), Stream.of(String.valueOf(field.name())))
                .toList();
        if (field.typeType() == Type.Duration) {
            var duration = (org.apache.arrow.flatbuf.Duration) field.type(new org.apache.arrow.flatbuf.Duration());
            durationUnits.put(
                    path,
                    org.apache.arrow.flatbuf.TimeUnit.name(duration.unit()).toLowerCase(Locale.ROOT) + "s");
        }
        for (int i = 0; i < field.childrenLength() && path.size() <= Limits.MAX_DEPTH; i++) {
            findDurations(field.children(i), path);
        }
    }
}
