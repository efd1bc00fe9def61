package dev.millrace.loaders;

import dev.millrace.loaders.internal.state.SavedState;
import dev.millrace.rows.Schema;
import dev.millrace.sampling.Topology;
import java.nio.file.Path;

/**
 * Where one rank's run stands between two batches, as a small JSON document. {@link DataLoader#open(LoaderState)} goes on
 * from there. Immutable.
 */
public interface LoaderState {
    /** Parses what {@link #toJson} returned. */
    static LoaderState fromJson(String json) {
        return SavedState.parse(json);
    }

    /** Reads a file that {@link #save} wrote. */
    static LoaderState load(Path file) {
        return SavedState.load(file);
    }

    /** Returns the epoch that the first loop of a resumed run finishes. After a whole epoch, that is the next one. */
    long epoch();

    /** Returns how many batches of that epoch are done. */
    long steps();

    /** Returns the types that collation had reached, vocabularies included. It is empty before the first batch. */
    Schema schema();

    Topology topology();

    String toJson();

    /** Writes the JSON to a file, atomically. */
    void save(Path file);
}
