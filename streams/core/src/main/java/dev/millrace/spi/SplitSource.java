package dev.millrace.spi;

import dev.millrace.rows.Row;
import dev.millrace.rows.Schema;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Stored rows, in splits such as files, shards or tables. The source only lists its splits and reads one. Millrace shares them between
 * ranks, shuffles them, reads several at once, skips what was trained and handles bad records. Pass it to {@code StreamSource.of}.
 *
 * <p>Each row has an offset in its split, which must be the same in every read. Offsets start at 0 or later, increase, and stay below
 * 2^62.
 */
public interface SplitSource<T> {
    /** Returns the splits: the same ones, in the same order, on every call and on every rank. */
    List<SplitInfo> splits();

    /**
     * Starts reading a split. Several threads call this at once, also for different parts of one split.
     *
     * @param from the first offset that is needed. A reader that cannot seek there may start anywhere before it
     * @param to the offset from which nothing is needed, or {@link Long#MAX_VALUE}. A reader may ignore it
     */
    SplitReader<T> open(SplitInfo split, long from, long to) throws Exception;

    /** Returns the columns, if the rows are {@link Row}s and their schema is known in advance. */
    default Optional<Schema> schema() {
        return Optional.empty();
    }

    /**
     * Returns facts about the data, by name. Saved state holds them, and is refused if one has changed. If there are none, it holds the
     * splits' names, and their numbers of rows or else their sizes.
     */
    default Map<String, String> identity() {
        return Map.of();
    }

    /** Returns a text that changes whenever the rows do, as far as the source can tell. A cache is only used for the same. */
    default String contentVersion() {
        return "";
    }

    /**
     * Returns a split with its rows counted and its seek points found, if that takes reading it. It is asked for only where the splits are
     * too few to shuffle, or too uneven to share.
     */
    default SplitInfo measure(SplitInfo split) throws Exception {
        return split;
    }

    /**
     * Whether each split's offsets are 0, 1, 2 and so on, as those of a counted split are. Otherwise they are taken as keys, which say
     * nothing of how many rows lie between them. A resumed shuffle or mix then has the rows that remained in another order.
     */
    default boolean numbersRows() {
        return splits().stream().allMatch(split -> split.rows().isExact());
    }

    /** Whether ranks must get whole splits, in turn. Otherwise they get equal numbers of rows, which needs {@link #numbersRows}. */
    default boolean keepsSplitsWhole() {
        return !numbersRows();
    }

    /** Returns about how large a row is. A shuffle reads that many fewer from each split at a time, so that a window mixes them all. */
    default long bytesInRow() {
        return 1;
    }

    /** Returns about how much memory an open reader holds beside its block. A shuffle opens fewer at once if that is much. */
    default long bytesToOpen() {
        return 0;
    }

    /** Returns a source with the same splits and identity, whose rows need only these of their columns. Override it if that saves decoding. */
    default SplitSource<T> narrowedTo(Set<String> columns) {
        return this;
    }
}
