package dev.millrace.streams;

import dev.millrace.rows.Origins;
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
 * @param inputs the origins of the rows that went into a batch function that returned another number of them
 * @param tolerant whether steps collect bad records and go on
 * @param failure ends the stream after this chunk
 */
record Trail(
        Skipped skipped,
        OptionalLong heldSince,
        int windowLeft,
        List<Schema> schemas,
        @Nullable Origins inputs,
        boolean tolerant,
        @Nullable RuntimeException failure) {
    static final Trail NONE = new Trail(Skipped.NONE, OptionalLong.empty(), 0, List.of(), null, false, null);

    Trail skipping(Skipped more) {
        return withSkipped(skipped.plus(more));
    }

    Trail withSkipped(Skipped all) {
        return new Trail(all, heldSince, windowLeft, schemas, inputs, tolerant, failure);
    }

    /** Returns the trail of rows that a stage holds; the stage takes over the skipped origins. */
    Trail held(long now) {
        return new Trail(
                Skipped.NONE, OptionalLong.of(heldSince.orElse(now)), windowLeft, schemas, inputs, tolerant, failure);
    }

    Trail withWindowLeft(int rows) {
        return new Trail(skipped, heldSince, rows, schemas, inputs, tolerant, failure);
    }

    Trail withSchema(Schema schema) {
        List<Schema> all = new ArrayList<>(schemas);
        all.add(schema);
        return new Trail(skipped, heldSince, windowLeft, List.copyOf(all), inputs, tolerant, failure);
    }

    /** Returns the trail of rows that were computed from these as a whole, and so settle them as a whole. */
    Trail computedFrom(Origins rows) {
        return new Trail(
                skipped.plus(Skipped.of(rows)),
                heldSince,
                windowLeft,
                schemas,
                inputs != null ? inputs : rows,
                tolerant,
                failure);
    }

    Trail tolerating() {
        return new Trail(skipped, heldSince, windowLeft, schemas, inputs, true, failure);
    }

    Trail failing(@Nullable RuntimeException cause) {
        return new Trail(skipped, heldSince, windowLeft, schemas, inputs, tolerant, cause);
    }
}
