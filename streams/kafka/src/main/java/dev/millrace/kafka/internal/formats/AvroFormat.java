package dev.millrace.kafka.internal.formats;

import dev.millrace.kafka.Envelope;
import dev.millrace.kafka.internal.registry.Registered;
import dev.millrace.rows.DataException;
import dev.millrace.streams.SourceException;
import dev.millrace.streams.internal.avro.AvroInput;
import dev.millrace.streams.internal.avro.AvroSchemas;
import dev.millrace.streams.internal.avro.AvroValues;
import dev.millrace.streams.internal.records.GrowingColumn;
import dev.millrace.streams.internal.records.NoRow;
import dev.millrace.streams.internal.records.RecordReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Avro records of one writer's schema, as a reader's schema has them. With {@code ofConnect}, the times of Kafka Connect are times. */
public record AvroFormat(
        Schema writer, Schema reader, @Nullable Envelope envelope, boolean ofConnect) implements ValueSchema {
    public static ValueSchema bare(String json, @Nullable Envelope envelope) {
        Schema schema = AvroSchemas.parse(json, List.of());
        return new AvroFormat(schema, schema, envelope, envelope != null);
    }

    /** Returns how a registry's schemas are read as one that the user gave. */
    public static Function<Registered, ValueSchema> readingAs(String json, @Nullable Envelope envelope) {
        Schema reader = AvroSchemas.parse(json, List.of());
        return written -> new AvroFormat(parse(written), reader, envelope, true);
    }

    /** A subject may hold several kinds of record, and then its latest version says nothing of the others. */
    static ValueSchema of(Registered written, Registered latest, @Nullable Envelope envelope) {
        Schema writer = parse(written);
        Schema reader = parse(latest);
        boolean hasLostAField = written.version() > latest.version()
                && AvroSchemas.lossIn(reader, writer).isPresent();
        return new AvroFormat(
                writer, AvroSchemas.hasNameOf(reader, writer) && !hasLostAField ? reader : writer, envelope, true);
    }

    private static Schema parse(Registered schema) {
        return AvroSchemas.parse(schema.text(), List.copyOf(schema.references().values()));
    }

    /** Returns how each schema is read by itself. That is right only while they agree, so the first that does not is an error. */
    public static Function<Registered, ValueSchema> unresolved(@Nullable Envelope envelope) {
        List<Schema> seen = new ArrayList<>();
        return written -> {
            Schema schema = parse(written);
            synchronized (seen) {
                seen.stream()
                        .flatMap(other -> AvroSchemas.disagreement(other, schema).stream())
                        .findFirst()
                        .ifPresent(problem -> {
                            throw new SourceException("The topic has two Avro schemas that disagree: " + problem
                                    + ". Give avroWithRegistry the schema to read both as, or use fromRegistry");
                        });
                seen.add(schema);
            }
            return new AvroFormat(schema, schema, envelope, envelope != null);
        };
    }

    @Override
    public RecordReader<Map<String, @Nullable Object>> readerInto(GrowingColumn table, @Nullable Set<String> used) {
        return new Records(table, used);
    }

    private final class Records implements RecordReader<Map<String, @Nullable Object>> {
        private final AvroInput in = new AvroInput();
        private final AvroValues rows;

        // Of a change event: the fields before and after its row, and which branch of that is null.
        private final List<AvroValues> before = new ArrayList<>();
        private final List<AvroValues> rest = new ArrayList<>();
        private int deletion = -1;

        Records(GrowingColumn table, @Nullable Set<String> used) {
            AvroValues.Style style = new AvroValues.Style(ofConnect, false);
            if (envelope != Envelope.DEBEZIUM) {
                rows = new AvroValues(writer, reader, table, used, style);
                return;
            }
            Schema.Field after = afterIn(writer).orElseThrow(() -> new DataException(Unwrapping.NO_CHANGE_EVENT));
            for (Schema.Field field : writer.getFields()) {
                if (field.pos() != after.pos()) {
                    (field.pos() < after.pos() ? before : rest)
                            .add(new AvroValues(field.schema(), field.schema(), new GrowingColumn(0), null, style));
                }
            }
            deletion = AvroSchemas.branches(after.schema()).stream()
                    .map(Schema::getType)
                    .toList()
                    .indexOf(Schema.Type.NULL);
            rows = new AvroValues(
                    after.schema(), afterIn(reader).map(Schema.Field::schema).orElse(reader), table, used, style);
        }

        private static Optional<Schema.Field> afterIn(Schema event) {
            return Optional.ofNullable(event.isUnion() ? null : event.getField(Unwrapping.AFTER));
        }

        @Override
        public void add(byte[] bytes, int from, int to, int row) {
            begin(bytes, from, to);
            rows.add(in, row);
            finish();
        }

        @Override
        @SuppressWarnings("unchecked") // A record becomes a map of its fields.
        public Map<String, @Nullable Object> read(byte[] bytes, int from, int to) {
            begin(bytes, from, to);
            if (!(rows.read(in) instanceof Map<?, ?> record)) {
                throw new DataException(Unwrapping.NO_CHANGE_EVENT);
            }
            finish();
            return (Map<String, @Nullable Object>) record;
        }

        private void begin(byte[] bytes, int from, int to) {
            in.begin(bytes, from, to);
            for (int i = 0; i < before.size(); i++) {
                before.get(i).skip(in);
            }
            int start = in.position();
            if (deletion >= 0 && in.readLong() == deletion) {
                finish();
                throw new NoRow();
            }
            in.rewind(start);
        }

        private void finish() {
            for (int i = 0; i < rest.size(); i++) {
                rest.get(i).skip(in);
            }
            in.finish();
        }
    }
}
