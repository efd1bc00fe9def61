package dev.millrace.streams;

import dev.millrace.rows.Schema;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * What stages pass along with a chunk's rows.
 *
 * @param heldSince the {@link System#nanoTime()} at which a stage began to hold the oldest row, so that the stages
 *     after it keep the same deadline
 * @param failure ends the stream after this chunk
 */
record Trail(
        Skipped skipped,
        OptionalLong heldSince,
        int windowLeft,
        List<Schema> schemas,
        @Nullable RuntimeException failure) {
    static final Trail NONE = new Trail(Skipped.NONE, OptionalLong.empty(), 0, List.of(), null);

    Trail skipping(Skipped more) {
        return withSkipped(skipped.plus(more));
    }

    Trail withSkipped(Skipped all) {
        return new Trail(all, heldSince, windowLeft, schemas, failure);
    }

    /** Returns the trail of rows that a stage holds; the stage takes over the skipped origins. */
    Trail held(long now) {
        return new Trail(Skipped.NONE, OptionalLong.of(heldSince.orElse(now)), windowLeft, schemas, failure);
    }

    Trail withWindowLeft(int rows) {
        return new Trail(skipped, heldSince, rows, schemas, failure);
    }

    Trail withSchema(Schema schema) {
        List<Schema> all = new ArrayList<>(schemas);
        all.add(schema);
        return new Trail(skipped, heldSince, windowLeft, List.copyOf(all), failure);
    }

    Trail failing(@Nullable RuntimeException failure) {
        return new Trail(skipped, heldSince, windowLeft, schemas, failure);
    }
}
