package dev.millrace.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.DescriptorProtos.FieldDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.DescriptorValidationException;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.DynamicMessage;
import dev.millrace.files.FileSource;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Rows;
import dev.millrace.streams.StreamSource;
import dev.millrace.testkit.LocalBroker;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.EncoderFactory;

/** The click events in a topic of four partitions.  */
record EventTopic(LocalBroker broker, Function<KafkaSource.Builder, StreamSource<?>> format) {
    static final String NAME = "events";
    private static final int PARTITIONS = 4;
    private static final List<String> SENT =
            List.of("user", "item", "category", "device", "price", "dwell", "position", "clicked");

    static EventTopic ofJson(LocalBroker broker, Path lines) {
        try (Stream<String> each = Files.lines(lines)) {
            return filled(broker, KafkaSource.Builder::json, each.map(line -> line.getBytes(UTF_8)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static EventTopic ofAvro(LocalBroker broker, Path table) {
        Rows events = FileSource.of(table).build().load();
        List<Schema.Field> fields = new ArrayList<>(List.of(
                new Schema.Field("at", LogicalTypes.timestampMillis().addToSchema(Schema.create(Schema.Type.LONG)))));
        for (String name : SENT) {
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
        return filled(
                broker, topic -> topic.avro(schema.toString()), events.stream().map(row -> {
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

    static EventTopic ofProtobuf(LocalBroker broker, Path table) {
        Rows events = FileSource.of(table).build().load();
        FileDescriptorProto.Builder file = FileDescriptorProto.newBuilder().setName("event.proto");
        DescriptorProto.Builder event = file.addMessageTypeBuilder().setName("Event");
        for (String name : Stream.concat(Stream.of("at"), SENT.stream()).toList()) {
            ColumnType type = events.schema().type(name);
            event.addFieldBuilder()
                    .setName(name)
                    .setNumber(event.getFieldCount())
                    .setType(
                            type.equals(ColumnType.STRING)
                                    ? FieldDescriptorProto.Type.TYPE_STRING
                                    : type.equals(ColumnType.FLOAT64)
                                            ? FieldDescriptorProto.Type.TYPE_DOUBLE
                                            : FieldDescriptorProto.Type.TYPE_INT64);
        }
        try {
            Path set = Files.write(
                    Files.createTempFile("event", ".desc"),
                    FileDescriptorSet.newBuilder().addFile(file).build().toByteArray());
            set.toFile().deleteOnExit();
            Descriptor type = FileDescriptor.buildFrom(file.build(), new FileDescriptor[0])
                    .getMessageTypes()
                    .get(0);
            return filled(
                    broker,
                    topic -> topic.protobuf(set, "Event"),
                    events.stream().map(row -> {
                        DynamicMessage.Builder message = DynamicMessage.newBuilder(type);
                        type.getFields()
                                .forEach(field -> Optional.ofNullable(row.get(field.getName()))
                                        .ifPresent(value -> message.setField(
                                                field,
                                                value instanceof Instant at ? (Object) at.toEpochMilli() : value)));
                        return message.build().toByteArray();
                    }));
        } catch (IOException | DescriptorValidationException e) {
            throw new IllegalStateException(e);
        }
    }

    @SuppressWarnings("StreamToIterable") // It is read once.
    private static EventTopic filled(
            LocalBroker broker, Function<KafkaSource.Builder, StreamSource<?>> format, Stream<byte[]> values) {
        broker.createTopic(NAME, PARTITIONS);
        broker.produce(NAME, values::iterator);
        return new EventTopic(broker, format);
    }

    /** Has a new group id each time, since a committed group would have nothing left to read. */
    KafkaSource.Builder source() {
        return KafkaSource.topic(broker.bootstrap(), NAME)
                .commitAs("bench-" + UUID.randomUUID())
                .untilEnd();
    }
}
