package dev.millrace.spi;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.Rows;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Turns the values of a topic's records into rows. Pass it to {@code KafkaSource.Builder.format}. */
@FunctionalInterface
public interface RecordFormat<T> {
    /** Starts on up to this many records. Several threads call it at once, and each decoder stays with one. */
    Decoder<T> newDecoder(int maxRecords);

    /** Collects the rows of some records, so that it can write them straight into columns. */
    interface Decoder<T> {
        /** Takes one value, which is never null and must not be changed. If this throws, the record is bad and must leave no trace. */
        void add(ByteBuffer value) throws Exception;

        /** Returns a row for each value that was taken, in order. It may return {@link Rows}. */
        List<T> rows();
    }

    /** Returns the format that parses each value by itself. The parser must not return null. */
    static <T> RecordFormat<T> of(Parser<ByteBuffer, ? extends T> parser) {
        return maxRecords -> new Decoder<>() {
            private final List<T> rows = new ArrayList<>(maxRecords);

            @Override
            public void add(ByteBuffer value) throws Exception {
                rows.add(
                        requireNonNull(parser.parse(value), "the parser returned null; use filter to leave a row out"));
            }

            @Override
            public List<T> rows() {
                return rows;
            }
        };
    }
}
