package dev.millrace.streams.internal.chunks;

import dev.millrace.rows.Origins;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.streams.internal.ledger.Skipped;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * What stages pass along with a chunk's rows.
 *
 * @param heldSince the {@link System#nanoTime()} at which a stage began to hold the oldest row, so that the stages after it keep the same
 *     deadline
 * @param windowLeft how many rows of the shuffle window come after the chunk's last row, or -1 if it never had a row
 * @param schemas what each collating stage had reached with this chunk, in the order of the stages
 * @param inputs the origins of the rows that went into a batch function that returned another number of them
 * @param tolerant whether steps collect bad records and go on
 * @param failure ends the stream after this chunk
 * @param encoded what fitted features make of the rows, if that was worked out ahead. It is void once a row has been taken out
 */
public record Trail(
        Skipped skipped,
        OptionalLong heldSince,
        int windowLeft,
        List<Schema> schemas,
        @Nullable Origins inputs,
        boolean tolerant,
        @Nullable RuntimeException failure,
        @Nullable Place place,
        @Nullable Rows encoded) {
    public static final Trail NONE =
            new Trail(Skipped.NONE, OptionalLong.empty(), 0, List.of(), null, false, null, null, null);

    public Trail skipping(Skipped more) {
        return withSkipped(skipped.plus(more));
    }

    public Trail withSkipped(Skipped all) {
        return new Trail(all, heldSince, windowLeft, schemas, inputs, tolerant, failure, place, encoded);
    }

    /** Returns the trail of rows that a stage holds; the stage takes over the skipped origins. */
    public Trail held(long now) {
        return new Trail(
                Skipped.NONE,
                OptionalLong.of(heldSince.orElse(now)),
                windowLeft,
                schemas,
                inputs,
                tolerant,
                failure,
                null,
                encoded);
    }

    public Trail withWindowLeft(int rows) {
        return new Trail(skipped, heldSince, rows, schemas, inputs, tolerant, failure, place, encoded);
    }

    public Trail withSchema(Schema schema) {
        List<Schema> all = new ArrayList<>(schemas);
        all.add(schema);
        return new Trail(skipped, heldSince, windowLeft, List.copyOf(all), inputs, tolerant, failure, place, encoded);
    }

    /** Returns the trail of rows that were computed from these as a whole, and so settle them as a whole. */
    public Trail computedFrom(Origins rows) {
        return new Trail(
                skipped.plus(Skipped.of(rows)),
                heldSince,
                windowLeft,
                schemas,
                inputs != null ? inputs : rows,
                tolerant,
                failure,
                place,
                encoded);
    }

    public Trail tolerating() {
        return new Trail(skipped, heldSince, windowLeft, schemas, inputs, true, failure, place, encoded);
    }

    /** A failure leaves rows behind, so the cuts that counted on them go too. */
    public Trail failing(@Nullable RuntimeException cause) {
        return new Trail(
                cause == null ? skipped : skipped.withCuts(List.of()),
                heldSince,
                windowLeft,
                schemas,
                inputs,
                tolerant,
                cause,
                place,
                encoded);
    }

    public Trail at(Place where) {
        return new Trail(skipped, heldSince, windowLeft, schemas, inputs, tolerant, failure, where, encoded);
    }

    public Trail withEncoded(@Nullable Rows rows) {
        return new Trail(skipped, heldSince, windowLeft, schemas, inputs, tolerant, failure, place, rows);
    }
}
