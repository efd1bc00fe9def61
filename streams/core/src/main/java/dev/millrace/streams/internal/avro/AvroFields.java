package dev.millrace.streams.internal.avro;

import dev.millrace.internal.Shown;
import dev.millrace.rows.DataException;
import dev.millrace.rows.internal.storage.RecordMap;
import dev.millrace.streams.internal.records.GrowingColumn;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** The fields of a record, in the writer's order, and then the defaults of those that only the reader has. */
final class AvroFields {
    private static final int SKIPPED = -1;

    private final RecordMap.Keys keys;
    private final Part[] parts;
    private final AvroInput defaults = new AvroInput();

    /** The first that is wanted, was not written and has no default. */
    private @Nullable String lacking;

    /** {@code place} is among the keys, and {@code constant} what a default is read from. */
    private record Part(AvroValues values, int place, byte @Nullable [] constant) {}

    AvroFields(AvroValues record, Schema writer, Schema reader, GrowingColumn struct, @Nullable Set<String> used) {
        List<Schema.Field> wanted = reader.getFields().stream()
                .filter(field -> used == null || used.contains(field.name()))
                .toList();
        keys = new RecordMap.Keys(wanted.stream().map(Schema.Field::name).toList(), false);
        Map<String, Integer> unread = new LinkedHashMap<>();
        keys.names.forEach(name -> {
            struct.field(name);
            unread.put(name, unread.size());
        });
        List<Part> all = new ArrayList<>();
        for (Schema.Field written : writer.getFields()) {
            Schema.Field read = AvroSchemas.fieldFor(written, writer, reader);
            Integer place = read == null ? null : unread.remove(read.name());
            all.add(
                    read == null || place == null
                            ? new Part(
                                    record.inner(written.schema(), written.schema(), new GrowingColumn(0)),
                                    SKIPPED,
                                    null)
                            : new Part(
                                    record.inner(written.schema(), read.schema(), struct.field(read.name())),
                                    place,
                                    null));
        }
        unread.forEach((name, place) -> {
            Schema.Field field = wanted.get(place);
            byte[] constant = AvroSchemas.defaultOf(field);
            if (constant != null) {
                all.add(new Part(record.inner(field.schema(), field.schema(), struct.field(name)), place, constant));
            }
            lacking = lacking == null && !field.hasDefaultValue() ? name : lacking;
        });
        parts = all.toArray(Part[]::new);
    }

    RecordMap read(AvroInput in) {
        check();
        @Nullable Object[] values = new Object[keys.names.size()];
        for (Part part : parts) {
            if (part.place == SKIPPED) {
                part.values.skip(in);
            } else {
                values[part.place] = part.values.read(inputOf(part, in));
            }
        }
        return new RecordMap(keys, values);
    }

    void add(AvroInput in, int row) {
        check();
        for (Part part : parts) {
            if (part.place == SKIPPED) {
                part.values.skip(in);
            } else {
                part.values.add(inputOf(part, in), row);
            }
        }
    }

    private AvroInput inputOf(Part part, AvroInput in) {
        if (part.constant == null) {
            return in;
        }
        defaults.begin(part.constant, 0, part.constant.length);
        return defaults;
    }

    private void check() {
        if (lacking != null) {
            throw new DataException("it was written without the field " + Shown.quoted(lacking)
                    + ", for which the reader's schema has no default");
        }
    }
}
