package dev.millrace.streams.internal.json;

import dev.millrace.rows.DataException;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds where the values of a JSON object's keys are, without reading them. */
public final class JsonMembers {
    private JsonMembers() {}

    /** Returns a view of each value, or null for one that is null. Throws a {@link DataException} unless the bytes are one object. */
    @SuppressWarnings("ByteBufferBackingArray") // The offset is taken into account.
    public static Map<String, @Nullable ByteBuffer> of(ByteBuffer json) {
        int start = json.arrayOffset() + json.position();
        JsonCursor in = new JsonCursor();
        in.begin(json.array(), start, start + json.remaining());
        Map<String, @Nullable ByteBuffer> members = new LinkedHashMap<>();
        for (boolean more = in.open('{', '}'); more; more = in.more('}')) {
            String key = in.readString();
            in.expect(':');
            boolean isNull = in.peek() == 'n';
            int from = in.at;
            in.skipValue();
            if (members.containsKey(key)) {
                throw JsonKeys.duplicate(key);
            }
            members.put(key, isNull ? null : ByteBuffer.wrap(json.array(), from, in.at - from));
        }
        in.finish();
        return members;
    }
}
