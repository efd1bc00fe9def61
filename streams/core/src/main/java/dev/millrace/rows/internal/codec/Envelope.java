package dev.millrace.rows.internal.codec;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.internal.StoredJson;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** A message between processes: a JSON header, and binary parts that it refers to by number. */
public final class Envelope {
    private static final String KIND = "message";
    private static final int FORMAT = 1;

    private final ObjectNode header;
    private final List<ByteBuffer> parts = new ArrayList<>();

    public Envelope() {
        header = StoredJson.document(KIND, FORMAT);
    }

    /** Reads what {@link #toBytes} returned. The parts are views of the array. */
    public Envelope(byte[] bytes) {
        ByteBuffer in = ByteBuffer.wrap(bytes);
        while (in.hasRemaining()) {
            int length = in.getInt();
            parts.add(in.slice(in.position(), length));
            in.position(in.position() + length);
        }
        header = (ObjectNode) StoredJson.parse(
                StandardCharsets.UTF_8.decode(parts.remove(parts.size() - 1)).toString(), KIND, FORMAT);
    }

    public ObjectNode header() {
        return header;
    }

    /** Returns the part's number. */
    public int add(ByteBuffer part) {
        parts.add(part);
        return parts.size() - 1;
    }

    public ByteBuffer part(int number) {
        return parts.get(number).duplicate();
    }

    public byte[] bytes(int number) {
        byte[] bytes = new byte[parts.get(number).remaining()];
        part(number).get(bytes);
        return bytes;
    }

    /** Adds a table in the cache's encoding, and returns what {@link #table} finds it by. */
    public JsonNode add(Rows rows) {
        ObjectNode json =
                JsonNodeFactory.instance.objectNode().put("first", parts.size()).put("rows", rows.size());
        parts.addAll(new RowCodec(rows.schema()).encode(rows));
        return json.set("schema", SchemaJson.write(rows.schema()));
    }

    public Rows table(JsonNode json) {
        int first = json.required("first").intValue();
        return new RowCodec(SchemaJson.schema(json.required("schema")))
                .decode(IntStream.range(first, first + json.required("rows").intValue())
                        .mapToObj(this::part)
                        .toList());
    }

    public byte[] toBytes() {
        List<ByteBuffer> all = new ArrayList<>(parts);
        all.add(ByteBuffer.wrap(StoredJson.text(header).getBytes(StandardCharsets.UTF_8)));
        long size = all.stream()
                .mapToLong(part -> (long) Integer.BYTES + part.remaining())
                .sum();
        if (size > 1 << 30) {
            throw new DataException("At most 1 GiB can be sent at once, got " + size + " bytes; use smaller batches");
        }
        ByteBuffer out = ByteBuffer.allocate((int) size);
        all.forEach(part -> out.putInt(part.remaining()).put(part.duplicate()));
        return out.array();
    }
}
