package dev.millrace.kafka;

/** What a connector wraps each row in. See {@link KafkaSource.Builder#unwrap}. */
public enum Envelope {
    /** Kafka Connect's {@code schema} and {@code payload} in JSON. In JSON and Avro, its dates, times and decimals are read as such. */
    CONNECT,
    /** A Debezium change event, inside Connect's envelope or not. The row is its {@code after}, and a deletion gives none. */
    DEBEZIUM
}
