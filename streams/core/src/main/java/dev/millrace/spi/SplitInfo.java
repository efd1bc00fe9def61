package dev.millrace.spi;

import dev.millrace.sampling.Length;
import java.util.List;
import java.util.stream.LongStream;

/**
 * What is known of a split before it is read. Start with {@link #named}.
 *
 * @param name tells it from the source's other splits, also in saved state
 * @param place the words before an offset in a message, such as {@code "sales.csv, row "}
 * @param rows if it is exact, the offsets are those from 0 up to this count
 * @param bytes its stored size, or 0. It evens out ranks where rows are not counted
 * @param seekPoints the offsets at which opening is cheap, in order. A shuffle reads from several of them at once
 */
public record SplitInfo(String name, String place, Length rows, long bytes, List<Long> seekPoints) {
    private static final int EVEN_POINTS = 1024;

    public SplitInfo {
        seekPoints = List.copyOf(seekPoints);
        if (rows.isUnbounded() || bytes < 0) {
            throw new IllegalArgumentException(
                    "The split " + name + " must have an end and a size from 0, got " + rows + " and " + bytes);
        }
        long before = -1;
        for (long point : seekPoints) {
            if (point <= before || !rows.isExact() || point > rows.count()) {
                throw new IllegalArgumentException(
                        "The seek points of " + name + " must increase and lie within its counted rows, got " + point);
            }
            before = point;
        }
    }

    /** Returns a split of unknown length that is read from its start. */
    public static SplitInfo named(String name) {
        return new SplitInfo(name, name + ", row ", Length.UNKNOWN, 0, List.of());
    }

    /** Sets the words before an offset in a message, such as {@code "table events, id "}. */
    public SplitInfo withPlace(String words) {
        return new SplitInfo(name, words, rows, bytes, seekPoints);
    }

    /** Says that the split has exactly this many rows, with the offsets 0, 1, 2 and so on. */
    public SplitInfo withRows(long count) {
        return new SplitInfo(name, place, Length.of(count), bytes, seekPoints);
    }

    /** Says how large the split is, by which ranks share splits that are not counted. */
    public SplitInfo withBytes(long size) {
        return new SplitInfo(name, place, rows, size, seekPoints);
    }

    /** Says where opening is cheap. Call {@link #withRows} first. */
    public SplitInfo seekableAt(List<Long> offsets) {
        return new SplitInfo(name, place, rows, bytes, offsets);
    }

    /** Says that opening is cheap at any offset. Call {@link #withRows} first. */
    public SplitInfo seekable() {
        if (!rows.isExact()) {
            throw new IllegalStateException("Give the split " + name + " its number of rows first, with withRows");
        }
        long step = rows.count() / EVEN_POINTS + 1;
        return seekableAt(LongStream.iterate(step, point -> point < rows.count(), point -> point + step)
                .boxed()
                .toList());
    }
}
