package dev.millrace.loaders;

import dev.millrace.rows.Origins;
import java.util.List;

/** Which rows made one training step. */
public interface JournalStep {
    long number();

    long epoch();

    /** Returns the origins of each batch's rows, in order. Their splits have only a name. */
    List<Origins> batches();
}
