package dev.millrace.files.internal.arrow;

import dev.millrace.files.internal.WritersNotes;
import dev.millrace.rows.DataException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.flatbuf.Message;
import org.apache.arrow.flatbuf.Type;

/** Reads the {@link WritersNotes} in an Arrow schema. Arrow's writers put one into Parquet files too. */
public final class ArrowNotes {
    private ArrowNotes() {}

    public static WritersNotes ofParquet(String base64) {
        try {
            ByteBuffer bytes =
                    ByteBuffer.wrap(Base64.getDecoder().decode(base64)).order(ByteOrder.LITTLE_ENDIAN);
            // The message follows its length, and in all but the oldest files a marker of -1.
            Message message = Message.getRootAsMessage(bytes.position(bytes.getInt(0) == -1 ? 8 : 4));
            return of(ArrowField.allOf(
                    (org.apache.arrow.flatbuf.Schema) message.header(new org.apache.arrow.flatbuf.Schema())));
        } catch (RuntimeException e) {
            throw new DataException("its Arrow schema is damaged", e);
        }
    }

    static WritersNotes of(List<ArrowField> columns) {
        WritersNotes notes = new WritersNotes(new HashMap<>(), new HashMap<>());
        for (ArrowField column : columns) {
            findDurations(column, List.of(), notes.durationUnits());
            List<Integer> shape = column.shape();
            if (!shape.isEmpty()) {
                notes.tensors()
                        .put(
                                column.name(),
                                new WritersNotes.Tensors(
                                        shape,
                                        column.axes().isEmpty()
                                                ? IntStream.range(0, shape.size())
                                                        .boxed()
                                                        .toList()
                                                : column.axes()));
            }
        }
        return notes;
    }

    private static void findDurations(ArrowField field, List<String> parent, Map<List<String>, String> units) {
        List<String> path =
                Stream.concat(parent.stream(), Stream.of(field.name())).toList();
        if (field.kind() == Type.Duration) {
            units.put(path, field.unit().name().toLowerCase(Locale.ROOT));
        }
        field.children().forEach(child -> findDurations(child, path, units));
    }
}
