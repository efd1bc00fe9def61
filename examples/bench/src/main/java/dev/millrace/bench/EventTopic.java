package dev.millrace.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.files.FileSource;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Rows;
import dev.millrace.testkit.LocalBroker;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.EncoderFactory;

/** The click events in a topic of four partitions. {@code avroSchema} is empty for JSON. */
record EventTopic(LocalBroker broker, String avroSchema) {
    static final String NAME = "events";
    private static final int PARTITIONS = 4;

    static EventTopic ofJson(LocalBroker broker, Path lines) {
        try (Stream<String> each = Files.lines(lines)) {
            return filled(broker, "", each.map(line -> line.getBytes(UTF_8)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static EventTopic ofAvro(LocalBroker broker, Path table) {
        Rows events = FileSource.of(table).build().load();
        List<Schema.Field> fields = new ArrayList<>(List.of(
                new Schema.Field("at", LogicalTypes.timestampMillis().addToSchema(Schema.create(Schema.Type.LONG)))));
        for (String name : List.of("user", "item", "category", "device", "price", "dwell", "position", "clicked")) {
            ColumnType type = events.schema().type(name);
            Schema own = Schema.create(
                    type.equals(ColumnType.STRING)
                            ? Schema.Type.STRING
                            : type.equals(ColumnType.INT64) ? Schema.Type.LONG : Schema.Type.DOUBLE);
            fields.add(new Schema.Field(
                    name,
                    events.column(name).missingCount() == 0
                            ? own
                            : Schema.createUnion(Schema.create(Schema.Type.NULL), own)));
        }
        Schema schema = Schema.createRecord("Event", null, null, false, fields);
        GenericDatumWriter<GenericRecord> writer = new GenericDatumWriter<>(schema);
        return filled(broker, schema.toString(), events.stream().map(row -> {
            GenericRecord record = new GenericData.Record(schema);
            schema.getFields().forEach(field -> record.put(field.pos(), row.get(field.name())));
            record.put("at", row.get("at", Instant.class).toEpochMilli());
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            try {
                writer.write(record, EncoderFactory.get().directBinaryEncoder(bytes, null));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            return bytes.toByteArray();
        }));
    }

    @SuppressWarnings("StreamToIterable") // It is read once.
    private static EventTopic filled(LocalBroker broker, String avroSchema, Stream<byte[]> values) {
        broker.createTopic(NAME, PARTITIONS);
        broker.produce(NAME, values::iterator);
        return new EventTopic(broker, avroSchema);
    }

    /** Has a new group id each time, since a committed group would have nothing left to read. */
    KafkaSource.Builder source() {
        return KafkaSource.topic(broker.bootstrap(), NAME)
                .commitAs("bench-" + UUID.randomUUID())
                .untilEnd();
    }
}
