package dev.millrace.spi;

import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import java.util.List;

/** A kind of file that holds a table. Pass it to {@code FileSource.Builder.format}, which finds the files and notices changes. */
public interface TableFormat {
    /** Whether a folder's file of this name is one to read. */
    boolean recognizes(String fileName);

    /** Finds out what is in some files: at least one, in order of name. */
    Table inspect(List<InputFile> files) throws Exception;

    /** Files with one schema. Each is a split, as {@link SplitSource} describes. */
    interface Table {
        Schema schema();

        /** Adds what is known of a file, such as its number of rows, to its name and size. */
        default SplitInfo describe(InputFile file, SplitInfo known) {
            return known;
        }

        /** Like {@link #describe}, where that takes reading the file; see {@link SplitSource#measure}. */
        default SplitInfo measure(InputFile file, SplitInfo known) throws Exception {
            return known;
        }

        /** See {@link SplitSource#bytesToOpen}. */
        default long bytesToOpen() {
            return 0;
        }

        /** See {@link SplitSource#open}. Blocks are fastest if they give {@link Rows}. */
        SplitReader<Row> open(InputFile file, long from, long to) throws Exception;

        /** Like {@link #open(InputFile, long, long)}, when only some columns are wanted. Override it to leave the others undecoded. */
        default SplitReader<Row> open(InputFile file, long from, long to, Schema wanted) throws Exception {
            return open(file, from, to);
        }
    }
}
