package dev.millrace.kafka;

import dev.millrace.kafka.internal.cluster.Cluster;
import dev.millrace.kafka.internal.cluster.KafkaSettings;
import dev.millrace.kafka.internal.cluster.Topics;
import dev.millrace.kafka.internal.formats.AvroFormat;
import dev.millrace.kafka.internal.formats.BinaryFormat;
import dev.millrace.kafka.internal.formats.Needs;
import dev.millrace.kafka.internal.formats.PollFormat;
import dev.millrace.kafka.internal.formats.ProtobufFormat;
import dev.millrace.kafka.internal.formats.RegistryFormats;
import dev.millrace.kafka.internal.formats.Retries;
import dev.millrace.kafka.internal.formats.Unwrapping;
import dev.millrace.kafka.internal.formats.UsersDeserializer;
import dev.millrace.kafka.internal.formats.ValueSchema;
import dev.millrace.kafka.internal.reading.KafkaReader;
import dev.millrace.rows.DataException;
import dev.millrace.rows.OffsetRange;
import dev.millrace.rows.Row;
import dev.millrace.rows.Schema;
import dev.millrace.rows.WithColumns;
import dev.millrace.rows.internal.codec.PackedRows;
import dev.millrace.sampling.Length;
import dev.millrace.sampling.Topology;
import dev.millrace.spi.RecordFormat;
import dev.millrace.streams.RowFunction;
import dev.millrace.streams.RowUse;
import dev.millrace.streams.SourceContext;
import dev.millrace.streams.SourceException;
import dev.millrace.streams.SourceReader;
import dev.millrace.streams.StreamSource;
import dev.millrace.streams.internal.json.JsonFormat;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;

/**
 * The records of Kafka topics as rows.
 *
 * <pre>{@code
 * var clicks = KafkaSource.topic("localhost:9092", "clicks").commitAs("ctr").json(Click.class);
 * }</pre>
 *
 * <p>Unless it joins a group, partitions go to ranks in turn, so a trainer may stall for any time without a rebalance.
 * Reading starts at a saved state's position, or else at the committed offsets, or else where {@link Builder#startAt} says.
 * Aborted records and tombstones give no rows.
 */
public final class KafkaSource<T> implements StreamSource<T> {
    private final KafkaSettings settings;
    private final PollFormat<T> format;
    private final boolean hasRecordColumns;

    private KafkaSource(KafkaSettings settings, PollFormat<T> format, boolean hasRecordColumns) {
        this.hasRecordColumns = hasRecordColumns;
        this.settings = settings;
        this.format = format;
    }

    /**
     * Starts describing a source. Nothing connects until a loader is opened.
     *
     * @param bootstrap one or more {@code host:port}, separated by commas
     */
    public static Builder topic(String bootstrap, String topic, String... more) {
        List<String> names = Stream.concat(Stream.of(topic), Stream.of(more))
                .map(name -> notBlank("topic", name))
                .distinct()
                .sorted()
                .toList();
        return new Builder(notBlank("bootstrap", bootstrap), new Topics(names, null));
    }

    /** Like {@link #topic}, for every topic whose whole name matches, including those that are created later. */
    public static Builder matching(String bootstrap, Pattern topics) {
        return new Builder(notBlank("bootstrap", bootstrap), new Topics(List.of(), topics));
    }

    /** Returns this source with parts of each record, such as its key, as further columns. */
    public KafkaSource<WithColumns<T>> with(RecordColumn... columns) {
        return new KafkaSource<>(settings, PollFormat.withColumns(format, List.of(columns)), true);
    }

    /**
     * Checks the broker and the topics, and finds where to start.
     *
     * @throws SourceException within about 10 seconds, if either is not there
     */
    @Override
    public SourceReader<T> open(SourceContext context) {
        return new KafkaReader<>(settings, format, context);
    }

    /**
     * Makes a row of one value, as this source does for a record of its topic. Use it to serve requests that come in the topic's format:
     *
     * <pre>{@code
     * Prediction answer = served.predict(clicks.decode(click.toByteArray()));
     * }</pre>
     *
     * <p>It asks nothing of the broker, and any thread may call it.
     *
     * @throws DataException if the value is a bad record
     */
    public T decode(byte[] value) {
        if (hasRecordColumns) {
            throw new IllegalStateException(
                    "A value alone has no key, header or timestamp; decode with the source from before with(...), and add those columns");
        }
        try {
            PollFormat.Decoder<T> decoder = format.decoder(1, RowUse.WHOLE);
            decoder.add(new ConsumerRecord<>(
                    settings.topics().names().stream().findFirst().orElse(""), 0, 0, null, ByteBuffer.wrap(value)));
            return decoder.rows().get(0);
        } catch (DataException | SourceException e) {
            throw e;
        } catch (Exception e) {
            throw new DataException("Cannot decode the value: " + e, e);
        }
    }

    /**
     * Returns, for {@code Checkpoints.skip}, each partition's records from its first at or after one time up to its first at or after another.
     * It asks the broker, and covers only records that are there now.
     */
    public List<OffsetRange> rangesBetween(Instant from, Instant to) {
        if (!from.isBefore(to)) {
            throw new IllegalArgumentException("A range of time must end after it starts, got " + from + " and " + to);
        }
        try (Cluster cluster = new Cluster(settings, Topology.SINGLE)) {
            return cluster.between(from, to);
        }
    }

    /** Like {@link #rangesBetween}, for a partition's offsets from one up to another. */
    public OffsetRange range(String topic, int partition, long from, long to) {
        try (Cluster cluster = new Cluster(settings, Topology.SINGLE)) {
            Cluster.Listed listed = cluster.list(cluster.topicNames()).get(new TopicPartition(topic, partition));
            if (listed == null) {
                throw new IllegalArgumentException(
                        "There is no partition " + partition + " of " + topic + " in " + settings);
            }
            return new OffsetRange(listed.split().name(), from, to);
        }
    }

    @Override
    public Length length() {
        return settings.untilEnd() ? Length.UNKNOWN : Length.UNBOUNDED;
    }

    @Override
    public boolean isSeekable() {
        return !settings.joinsGroup();
    }

    @Override
    public boolean startsAtNow() {
        return settings.start().spec() instanceof OffsetSpec.LatestSpec;
    }

    @Override
    public boolean isShardable() {
        return true;
    }

    @Override
    public String toString() {
        return settings.toString();
    }

    private static String notBlank(String setting, String value) {
        if (value.isBlank()) {
            throw new IllegalArgumentException(setting + " must not be blank");
        }
        return value;
    }

    /** The settings of a source. Choosing the record format ends it. */
    public static final class Builder {
        private final String bootstrap;
        private final Topics topics;
        private final Map<String, Object> properties = new HashMap<>();
        private @Nullable String group;
        private boolean joinsGroup;
        private StartAt start = StartAt.earliest();
        private boolean untilEnd;
        private boolean allowDataLoss;
        private @Nullable Envelope envelope;

        private Builder(String bootstrap, Topics topics) {
            this.bootstrap = bootstrap;
            this.topics = topics;
        }

        /**
         * Commits progress under this group id, once a second and on closing, and starts from what it has committed.
         * After a crash, records may be trained again but none is missed. Without it, nothing is committed.
         */
        public Builder commitAs(String id) {
            return group("commitAs", id, false);
        }

        /**
         * Like {@link #commitAs}, as a member of a consumer group, which shares the partitions and moves those of a member
         * that dies. It is at least once, and has no state to save.
         */
        public Builder joinGroup(String id) {
            return group("joinGroup", id, true);
        }

        /** Says where to start when there is neither a saved state nor a commit. The default is the earliest record. */
        public Builder startAt(StartAt start) {
            this.start = start;
            return this;
        }

        /** Ends each epoch where the topics ended when the run was opened. Every epoch then has the same records. */
        public Builder untilEnd() {
            untilEnd = true;
            return this;
        }

        /**
         * Goes on with a warning where records were lost, which is otherwise an error: from the earliest record if the position has been
         * deleted, and from where a log diverged if its tail was replaced.
         */
        public Builder allowDataLoss() {
            allowDataLoss = true;
            return this;
        }

        /** Takes each row out of a connector's envelope. That goes for JSON, Avro and Protobuf. */
        public Builder unwrap(Envelope envelope) {
            this.envelope = envelope;
            return this;
        }

        /**
         * Sets a Kafka client property, such as those of TLS and SASL. The few on which the guarantees rest are refused. */
        public Builder property(String name, Object value) {
            KafkaSettings.checkProperty(name);
            properties.put(name, value);
            return this;
        }

        /** Like {@link #property}, for several. */
        public Builder properties(Map<String, ?> all) {
            all.forEach(this::property);
            return this;
        }

        /**
         * Reads each value as JSON into a Java record. Fields that the record lacks are ignored. A value that a
         * component cannot hold exactly is an error, as is a missing one for a primitive.
         */
        public <T> KafkaSource<T> json(Class<T> type) {
            return buildUnwrapping(new Unwrapping(envelope).around(new JsonFormat<>(type)));
        }

        /** Reads each value as a JSON object of any structure. Row steps get it as a map, and each key becomes a column. */
        @SuppressWarnings("unchecked") // The keys of a JSON object are strings.
        public KafkaSource<Map<String, Object>> json() {
            return json((Class<Map<String, Object>>) (Class<?>) Map.class);
        }

        /** Reads each value as a bare Avro record of this schema, given as JSON. It needs {@code org.apache.avro:avro}. */
        public KafkaSource<Map<String, Object>> avro(String schema) {
            return buildMaps(Needs.avro(() -> AvroFormat.bare(schema, envelope)));
        }

        /**
         * Reads each value as Avro, Protobuf or JSON, whichever the schema in its header is. Older records are read as the latest version of
         * their subject, as it was when this source first needed it. A registry that is out is asked again as a {@link #deserializer} is called.
         */
        public KafkaSource<Map<String, Object>> fromRegistry(SchemaRegistry registry) {
            return buildMaps(RegistryFormats.latest(registry.client(retries().patience()), topics::includes, envelope));
        }

        /** Reads each value as Avro whose schema is in a registry, resolved to this one. Later versions then change no column. */
        public KafkaSource<Map<String, Object>> avro(String readerSchema, SchemaRegistry registry) {
            return buildMaps(
                    RegistryFormats.avro(registry.client(retries().patience())::schema, readerSchema, envelope));
        }

        /**
         * Reads each value as Avro behind a schema registry's header: a zero byte and a four-byte id. Each is read as it was written, so two schemas that
         * differ in the name, unit or default of a field are an error.
         *
         * @param schemaOfId returns a schema as JSON, or null for an unknown id; each schema is asked for once. If it throws, it is called again as a {@link #deserializer} is
         */
        public KafkaSource<Map<String, Object>> avroWithRegistry(RowFunction<Integer, @Nullable String> schemaOfId) {
            return buildMaps(RegistryFormats.avro(RegistryFormats.asking(schemaOfId, retries()), null, envelope));
        }

        /** Like {@link #avroWithRegistry(RowFunction)}, with every record resolved to this schema. */
        public KafkaSource<Map<String, Object>> avroWithRegistry(
                RowFunction<Integer, @Nullable String> schemaOfId, String readerSchema) {
            return buildMaps(
                    RegistryFormats.avro(RegistryFormats.asking(schemaOfId, retries()), readerSchema, envelope));
        }

        /** Reads each value as a Protobuf message of this generated class, bare or behind a registry's header. The rows are maps of its fields. */
        public KafkaSource<Map<String, Object>> protobuf(Class<?> generated) {
            return buildMaps(Needs.protobuf(() -> ProtobufFormat.ofClass(generated, envelope)));
        }

        /** Like {@link #protobuf(Class)}, for a message in a file that {@code protoc --include_imports --descriptor_set_out} wrote. */
        public KafkaSource<Map<String, Object>> protobuf(Path descriptorSet, String message) {
            return buildMaps(Needs.protobuf(() -> ProtobufFormat.inDescriptorSet(descriptorSet, message, envelope)));
        }

        /** Reads each value as these dense columns, in order, little-endian and with nothing between them. */
        public KafkaSource<Row> binary(Schema layout) {
            return format(new BinaryFormat(new PackedRows(layout)));
        }

        /** Reads the values in a format of your own, on several threads at once. */
        public <T> KafkaSource<T> format(RecordFormat<T> format) {
            return build(PollFormat.ofValues((maxRecords, use) -> format.newDecoder(maxRecords)));
        }

        /** Takes each value as it is. */
        public KafkaSource<byte[]> bytes() {
            return build(PollFormat.byRecord(record -> PollFormat.bytesOf(record.value())));
        }

        /**
         * Reads each value with a deserializer that the caller has configured and will close. Calls to it never overlap. If it fails
         * because a service is out, it is called again for 30 seconds, or the property {@code default.api.timeout.ms}, and then the run
         * ends: that is no bad record.
         */
        public <T> KafkaSource<T> deserializer(Deserializer<T> deserializer) {
            return build(PollFormat.byRecord(new UsersDeserializer<>(deserializer, retries())));
        }

        /**
         * Like {@link #deserializer}, on all cores. The function is asked for a new deserializer whenever those that it gave are all in use. The caller
         * closes them, if they need that.
         */
        public <T> KafkaSource<T> deserializers(Supplier<? extends Deserializer<T>> deserializers) {
            return build(UsersDeserializer.pooled(deserializers, retries()));
        }

        private Retries retries() {
            Object millis = properties.getOrDefault(ConsumerConfig.DEFAULT_API_TIMEOUT_MS_CONFIG, 30_000);
            return new Retries(
                    Duration.ofMillis(Long.parseLong(millis.toString().strip())));
        }

        private Builder group(String setting, String id, boolean join) {
            if (group != null && joinsGroup != join) {
                throw new IllegalStateException("commitAs and joinGroup exclude each other; keep one");
            }
            group = notBlank(setting, id);
            joinsGroup = join;
            return this;
        }

        private KafkaSource<Map<String, Object>> buildMaps(ValueSchema schema) {
            return buildUnwrapping(schema.format());
        }

        private <T> KafkaSource<T> build(PollFormat<T> format) {
            if (envelope != null) {
                throw new IllegalStateException("unwrap is for JSON, Avro and Protobuf; leave it out for this format");
            }
            return buildUnwrapping(format);
        }

        private <T> KafkaSource<T> buildUnwrapping(PollFormat<T> format) {
            if (joinsGroup && untilEnd) {
                throw new IllegalStateException(
                        "A group's partitions move between members, so it has no end; use commitAs with untilEnd");
            }
            return new KafkaSource<>(
                    new KafkaSettings(
                            bootstrap,
                            topics,
                            group,
                            joinsGroup,
                            start,
                            untilEnd,
                            allowDataLoss,
                            Map.copyOf(properties)),
                    format,
                    false);
        }
    }
}
