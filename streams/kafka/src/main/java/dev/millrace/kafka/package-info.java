/**
 * Kafka topics as stream sources. Start at {@link dev.millrace.kafka.KafkaSource#topic}. Offsets are committed for
 * records that training has finished with, never for ones that were only read.
 */
@NullMarked
package dev.millrace.kafka;

import org.jspecify.annotations.NullMarked;
