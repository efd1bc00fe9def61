package dev.millrace.streams;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Origin;
import org.jspecify.annotations.Nullable;

/**
 * A row that could not be decoded, loaded, transformed or collated.
 *
 * @param record what there is of it: a Kafka {@code ConsumerRecord<byte[], byte[]>}, a step's input, or null
 */
public record BadRecord(
        Origin origin, DataException cause, @Nullable Object record) {}
