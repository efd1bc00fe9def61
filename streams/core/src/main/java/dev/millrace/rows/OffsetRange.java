package dev.millrace.rows;

/**
 * Some rows of one split.
 *
 * @param split its {@linkplain Split#name name}, as the {@link Origin} of a row has it. {@code KafkaSource.range} and {@code FileSource.range} find and check it
 * @param to the first offset after them
 */
public record OffsetRange(String split, long from, long to) {
    public OffsetRange {
        if (from < 0 || to < from) {
            throw new IllegalArgumentException(
                    "A range of " + split + " needs 0 <= from <= to, got " + from + " and " + to);
        }
    }

    @Override
    public String toString() {
        return split + ":" + from + "-" + to;
    }
}
