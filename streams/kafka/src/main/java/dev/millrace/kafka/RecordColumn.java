package dev.millrace.kafka;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** A part of a record, other than its value, as a column. It is missing where the record has no such part. */
public final class RecordColumn {
    private final String name;
    private final Part value;

    private interface Part {
        @Nullable
        Object apply(ConsumerRecord<byte[], ByteBuffer> record) throws IOException;
    }

    private RecordColumn(String name, Part value) {
        this.name = name;
        this.value = value;
    }

    /** The key as bytes; see {@link #asText}. */
    public static RecordColumn key(String column) {
        return new RecordColumn(column, ConsumerRecord::key);
    }

    /** The last header of this name as bytes, in a column of the same name; see {@link #asText}. */
    public static RecordColumn header(String name) {
        return new RecordColumn(name, record -> {
            Header header = record.headers().lastHeader(name);
            return header == null ? null : header.value();
        });
    }

    public static RecordColumn timestamp(String column) {
        return new RecordColumn(
                column, record -> record.timestamp() < 0 ? null : Instant.ofEpochMilli(record.timestamp()));
    }

    /** Reads the bytes as UTF-8. Others make a bad record. */
    public RecordColumn asText() {
        return new RecordColumn(name, record -> {
            Object raw = value.apply(record);
            return raw instanceof byte[] bytes
                    ? StandardCharsets.UTF_8
                            .newDecoder()
                            .decode(ByteBuffer.wrap(bytes))
                            .toString()
                    : raw;
        });
    }

    public String name() {
        return name;
    }

    /** Returns this column's value for a record. */
    public @Nullable Object valueOf(ConsumerRecord<byte[], ByteBuffer> record) throws IOException {
        return value.apply(record);
    }
}
