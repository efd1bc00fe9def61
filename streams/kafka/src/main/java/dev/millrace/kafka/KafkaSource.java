package dev.millrace.kafka;

import dev.millrace.internal.ExactJson;
import dev.millrace.rows.PackedRows;
import dev.millrace.rows.Row;
import dev.millrace.rows.Schema;
import dev.millrace.sampling.Length;
import dev.millrace.streams.SourceContext;
import dev.millrace.streams.SourceException;
import dev.millrace.streams.SourceReader;
import dev.millrace.streams.StreamSource;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The records of a Kafka topic as rows.
 *
 * <pre>{@code
 * var clicks = KafkaSource.topic("localhost:9092", "clicks").commitAs("ctr").json(Click.class);
 * }</pre>
 *
 * <p>Partitions go to ranks in turn, with no group membership, so a trainer may stall for any time without a rebalance.
 * Reading starts at the committed offsets if there are any, and otherwise at the earliest. Aborted records and
 * tombstones give no rows.
 */
public final class KafkaSource<T> implements StreamSource<T> {
    private final KafkaSettings settings;
    private final RecordFormat<T> format;

    private KafkaSource(KafkaSettings settings, RecordFormat<T> format) {
        this.settings = settings;
        this.format = format;
    }

    /**
     * Starts describing a source. Nothing connects until a loader is opened.
     *
     * @param bootstrap one or more {@code host:port}, separated by commas
     */
    public static Builder topic(String bootstrap, String topic) {
        return new Builder(notBlank("bootstrap", bootstrap), notBlank("topic", topic));
    }

    /**
     * Checks the broker and the topic, and finds where to start.
     *
     * @throws SourceException within about 10 seconds, if either is not there
     */
    @Override
    public SourceReader<T> open(SourceContext context) {
        return new KafkaReader<>(settings, format, context);
    }

    @Override
    public Length length() {
        return settings.untilEnd() ? Length.UNKNOWN : Length.UNBOUNDED;
    }

    @Override
    public boolean isSeekable() {
        return true;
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
        private final String topic;
        private final Map<String, Object> properties = new HashMap<>();
        private @Nullable String group;
        private boolean untilEnd;

        private Builder(String bootstrap, String topic) {
            this.bootstrap = bootstrap;
            this.topic = topic;
        }

        /**
         * Commits progress under this group id, once a second and on closing, and starts from what it has committed.
         * After a crash, records may be trained again but none is missed. Without it, nothing is committed.
         */
        public Builder commitAs(String group) {
            this.group = notBlank("commitAs", group);
            return this;
        }

        /** Ends each epoch where the topic ended when the run was opened. Every epoch then has the same records. */
        public Builder untilEnd() {
            untilEnd = true;
            return this;
        }

        /** Sets a Kafka consumer property. The few on which the guarantees rest are refused. */
        public Builder property(String name, Object value) {
            KafkaSettings.checkProperty(name);
            properties.put(name, value);
            return this;
        }

        /**
         * Reads each value as JSON into a Java record. Fields that the record lacks are ignored. A value that a
         * component cannot hold exactly is an error, as is a missing one for a primitive.
         */
        public <T> KafkaSource<T> json(Class<T> type) {
            ExactJson<T> json = new ExactJson<>(type);
            return build(RecordFormat.byRecord(record -> json.read(record.value())));
        }

        /** Reads each value as these dense columns, in order, little-endian and with nothing between them. */
        public KafkaSource<Row> binary(Schema layout) {
            return build(new BinaryFormat(new PackedRows(layout)));
        }

        private <T> KafkaSource<T> build(RecordFormat<T> format) {
            return new KafkaSource<>(
                    new KafkaSettings(bootstrap, topic, group, untilEnd, Map.copyOf(properties)), format);
        }
    }
}
