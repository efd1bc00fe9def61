package dev.millrace.acceptance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Run;
import dev.millrace.rows.Rows;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;

/** Topics of given values, and what loaders make of them. */
final class Sent {
    private Sent() {}

    static KafkaSource.Builder holding(String topic, byte[]... values) {
        Topics.BROKER.produce(topic, Arrays.asList(values));
        return KafkaSource.topic(Topics.BROKER.bootstrap(), topic).untilEnd();
    }

    static KafkaSource.Builder holding(byte[]... values) {
        return holding(Topics.create(1, 0), values);
    }

    /** Single quotes stand for double ones. */
    static String json(String text) {
        return text.replace('\'', '"');
    }

    static KafkaSource.Builder holding(Stream<String> values) {
        return holding(values.map(value -> json(value).getBytes(UTF_8)).toArray(byte[][]::new));
    }

    static List<Rows> batches(DataLoader loader) {
        List<Rows> batches = new ArrayList<>();
        try (Run run = loader.open()) {
            run.forEach(batch -> batches.add(batch.rows()));
        }
        return batches;
    }

    /** Returns the rows, after checking that they are the same with a row step, which takes another way, and in batches of one. */
    static Rows rows(KafkaSource<?> source) {
        Rows direct = Rows.concat(batches(DataLoader.from(source).build()));
        assertThat(Rows.concat(batches(DataLoader.from(source).map(row -> row).build())))
                .isEqualTo(direct);
        assertThat(Rows.concat(batches(DataLoader.from(source).batchSize(1).build()))
                        .as(direct.schema()))
                .isEqualTo(direct);
        return direct;
    }

    static String record(String name, String fields) {
        return json("{'type':'record','name':'" + name + "','fields':[" + fields + "]}");
    }

    /** Has Avro's own writer encode a record that is given in Avro's JSON. */
    static byte[] avro(String schema, String value) throws IOException {
        Schema parsed = new Schema.Parser(NameValidator.NO_VALIDATION)
                .setValidateDefaults(false)
                .parse(schema);
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        Object record =
                new GenericDatumReader<>(parsed).read(null, DecoderFactory.get().jsonDecoder(parsed, json(value)));
        new GenericDatumWriter<>(parsed).write(record, EncoderFactory.get().directBinaryEncoder(bytes, null));
        return bytes.toByteArray();
    }
}
