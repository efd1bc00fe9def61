package dev.millrace.spi;

import dev.millrace.rows.Rows;
import java.util.List;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Takes the rows of a block, in order of offset. An offset that it hears nothing of has no row. */
public interface RowSink<T> {
    void row(long offset, T value);

    /** Takes a value for each offset. If they are {@link Rows}, they stay in columns. Neither argument is copied. */
    void rows(long[] offsets, List<T> values);

    /** Like {@link #rows(long[], List)}, for offsets that count up from {@code first}. */
    default void rows(long first, List<T> values) {
        rows(LongStream.range(first, first + values.size()).toArray(), values);
    }

    /**
     * Says that an offset's record cannot be decoded. The loader's policy for bad records decides what follows.
     *
     * @param record what a handler of bad records is shown, such as the line
     */
    void bad(long offset, Throwable cause, @Nullable Object record);
}
