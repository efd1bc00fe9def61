package dev.millrace.kafka.internal.formats;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import dev.millrace.rows.internal.collate.Collator;
import dev.millrace.streams.RowUse;
import dev.millrace.streams.internal.chunks.Parsed;
import dev.millrace.streams.internal.records.ColumnDecoder;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;

/** Avro's own writer makes the records. */
class AvroFormatTest {
    private static final String SCHEMA = """
            {"type": "record", "name": "Event", "fields": [
              {"name": "id", "type": "int"}, {"name": "score", "type": "float"}, {"name": "name", "type": ["null", "string"]},
              {"name": "amount", "type": ["long", "double"]}, {"name": "flag", "type": "boolean"},
              {"name": "at", "type": {"type": "long", "logicalType": "timestamp-micros"}},
              {"name": "day", "type": {"type": "int", "logicalType": "date"}},
              {"name": "kind", "type": {"type": "enum", "name": "Kind", "symbols": ["A", "B"]}},
              {"name": "tags", "type": {"type": "array", "items": "string"}},
              {"name": "counts", "type": {"type": "map", "values": "long"}},
              {"name": "parent", "type": ["null", "Event"]}]}""";
    private static final Schema PARSED = new Schema.Parser().parse(SCHEMA);

    @Property(seed = "2", tries = 300)
    void mapsAndColumns_holdWhatWasWritten(@ForAll long seed) throws IOException {
        Random random = new Random(seed);
        List<Map<String, Object>> expected = new ArrayList<>();
        List<byte[]> records = new ArrayList<>();
        for (int row = 0; row < 8; row++) {
            Map<String, Object> values = new HashMap<>();
            byte[] record = bytesOf(event(random, values));
            boolean cut = row > 0 && random.nextInt(20) == 0;
            records.add(cut ? Arrays.copyOf(record, random.nextInt(record.length)) : record);
            if (!cut) {
                expected.add(values);
            }
        }

        assertThat(decode(RowUse.WHOLE, records)).isEqualTo(expected);
        Parsed<Map<String, Object>> parsed = (Parsed<Map<String, Object>>) decode(new RowUse(true, null), records);
        assertThat(new ArrayList<>(parsed)).isEqualTo(expected);
        Rows collated = Collator.standard().toRows(expected);
        if (expected.size() == records.size()) {
            assertThat(parsed.as(collated.schema(), dev.millrace.rows.Schema.empty(), collated.origins()))
                    .isEqualTo(collated);
        }
        assertThat(decode(new RowUse(true, Set.of("flag")), records))
                .map(Map::values)
                .map(List::copyOf)
                .isEqualTo(expected.stream()
                        .map(values -> List.of(values.get("flag")))
                        .toList());
    }

    @Property(seed = "2", tries = 2000)
    void aDamagedRecord_isBadOrIsReadAsAvroDoes(@ForAll long seed) throws IOException {
        Random random = new Random(seed);
        byte[] record = bytesOf(event(random, new HashMap<>()));
        record[random.nextInt(record.length)] = (byte) random.nextInt();

        List<Map<String, Object>> own = decode(RowUse.WHOLE, List.of(record));

        assertThat(decode(new RowUse(true, null), List.of(record))).hasToString(own.toString());
        if (!own.isEmpty()) {
            GenericRecord read = new GenericDatumReader<GenericRecord>(PARSED)
                    .read(null, DecoderFactory.get().binaryDecoder(record, null));
            for (String field : List.of("id", "score", "name", "amount", "flag", "kind", "tags")) {
                assertThat(String.valueOf(own.get(0).get(field))).isEqualTo(String.valueOf(read.get(field)));
            }
        }
    }

    private static GenericRecord event(Random random, Map<String, Object> values) {
        values.put("id", random.nextInt());
        values.put("score", random.nextFloat());
        values.put("name", random.nextBoolean() ? null : "größe " + random.nextInt(9));
        values.put("amount", random.nextBoolean() ? (Object) (long) random.nextInt() : (Object) random.nextDouble());
        values.put("flag", random.nextBoolean());
        values.put("tags", Collections.nCopies(random.nextInt(3), "tag"));
        values.put("counts", random.nextBoolean() ? Map.of() : Map.of("k" + random.nextInt(3), 7L));
        GenericRecord record = new GenericData.Record(PARSED);
        values.forEach(record::put);
        long millis = random.nextInt();
        record.put("at", 1000 * millis);
        values.put("at", Instant.ofEpochMilli(millis));
        record.put("day", (int) millis % 999);
        values.put("day", LocalDate.ofEpochDay(millis % 999));
        record.put("kind", new GenericData.EnumSymbol(PARSED.getField("kind").schema(), "B"));
        values.put("kind", "B");
        Map<String, Object> parent = random.nextInt(5) == 0 ? new HashMap<>() : null;
        record.put("parent", parent == null ? null : event(random, parent));
        values.put("parent", parent);
        return record;
    }

    private static byte[] bytesOf(GenericRecord record) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new GenericDatumWriter<GenericRecord>(PARSED)
                .write(record, EncoderFactory.get().directBinaryEncoder(bytes, null));
        return bytes.toByteArray();
    }

    /** Leaves out the bad records. */
    private static List<Map<String, Object>> decode(RowUse use, List<byte[]> records) {
        var decoder = new ColumnDecoder<>(
                table -> AvroFormat.bare(SCHEMA, null).readerInto(table, use.columns()),
                records.size(),
                use.onlyCollated());
        for (byte[] record : records) {
            try {
                decoder.add(ByteBuffer.wrap(record));
            } catch (Exception e) {
                assertThat(e).isInstanceOf(DataException.class);
            }
        }
        return decoder.rows();
    }
}
