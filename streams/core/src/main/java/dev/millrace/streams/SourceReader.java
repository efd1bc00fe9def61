package dev.millrace.streams;

import akka.NotUsed;
import akka.stream.javadsl.Source;
import java.util.Map;

/** An open {@link StreamSource}. It outlives the streams that it starts, so that late acknowledgements still count. */
public interface SourceReader<T> extends AutoCloseable {
    /**
     * Starts an epoch, and ends the one before. Materialize the result once.
     *
     * <p>A seekable source leaves out what the ledger has settled, and may watch the ledger to commit.
     */
    Source<Chunk<T>, NotUsed> read(long epoch, Ledger ledger);

    /** Returns facts about the data, by name. Saved state holds them, and is refused if one has changed. */
    default Map<String, String> identity() {
        return Map.of();
    }

    /** Throws if the source cannot go on from a ledger. It is for what {@link #identity} cannot tell without the position. */
    default void check(Ledger start) {}

    /** Returns a text that changes whenever the rows do, as far as the source can tell. A cache is only used for the same. */
    default String contentVersion() {
        return "";
    }

    /** Commits what is settled, if the source commits, and frees its threads and connections. */
    @Override
    void close();
}
