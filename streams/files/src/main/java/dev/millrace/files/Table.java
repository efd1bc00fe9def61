package dev.millrace.files;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.sampling.Length;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Files of one format, with one schema. */
interface Table {
    Schema schema();

    Length rows(DataFile file);

    /** Returns about how much of a file is held while it is open, if that is more than a block. */
    default long bytesToOpen() {
        return 0;
    }

    Opener connect();

    /** Holds what reading needs across files. It is used by one thread at a time. */
    @FunctionalInterface
    interface Opener extends AutoCloseable {
        /** Opens a file at {@code firstRow}, or anywhere before it. */
        Blocks<?> open(DataFile file, long firstRow);

        @Override
        default void close() {}
    }

    /** The blocks of one file, in order. */
    interface Blocks<B extends Block> extends AutoCloseable {
        /** Returns null after the last block. */
        @Nullable
        B next();

        @Override
        void close();
    }

    /** Consecutive rows, which one thread has cut from a file and any other can decode. */
    interface Block {
        long firstRow();

        int size();

        /** Returns the wanted rows, except those that it puts in {@code bad}. Both count from the block's start. */
        Rows decode(int[] wanted, Map<Integer, DataException> bad);

        /** Returns a row as text, for a handler of bad records. */
        String text(int row);
    }
}
