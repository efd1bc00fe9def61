package dev.millrace.streams;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What {@code LoaderBuilder.windows} does beyond sliding. Immutable. Start from {@link #DEFAULT}.
 *
 * @param horizon null for windows with no label
 * @param gap null if time plays no part
 * @param idleRecords after how many records of its split with no reading a key is forgotten
 * @param splitsApart whether each file or partition has series of its own
 */
public record WindowOptions(
        @Nullable Horizon horizon, @Nullable Gap gap, long idleRecords, boolean splitsApart) {
    /** No label and no time. Files are read in order as one, and a key is forgotten after 5 million records without it. */
    public static final WindowOptions DEFAULT = new WindowOptions(null, null, 5_000_000, false);

    /** The readings of a column that follow each window. */
    public record Horizon(String column, int readings) {
        public Horizon {
            if (readings < 1) {
                throw new IllegalArgumentException("A horizon must have at least 1 reading, got " + readings);
            }
        }
    }

    /**
     * The longest step of time inside a window.
     *
     * @param duration for a column of times, and otherwise null
     * @param difference for a column of numbers
     */
    public record Gap(String column, @Nullable Duration duration, double difference) {
        public Gap {
            if (duration != null ? duration.isNegative() || duration.isZero() : !(difference > 0)) {
                throw new IllegalArgumentException(
                        "The largest gap must be more than zero, got " + requireNonNullElse(duration, difference));
            }
        }
    }

    public WindowOptions {
        if (idleRecords < 1) {
            throw new IllegalArgumentException("Keys must be kept for at least 1 record, got " + idleRecords);
        }
    }

    /** Adds {@code <column>_label}, with the column's next so many readings after each window. A window waits until it has them. */
    public WindowOptions predicting(String column, int readings) {
        if (horizon != null && !horizon.column().equals(column)) {
            throw new IllegalArgumentException("Windows have one label, of \"" + horizon.column()
                    + "\"; to predict several columns, stack them first");
        }
        return new WindowOptions(new Horizon(column, readings), gap, idleRecords, splitsApart);
    }

    /** Starts a key's windows anew where two of its readings lie further apart than this. A reading that goes back in time is a bad record. */
    public WindowOptions withMaxGap(String timeColumn, Duration largest) {
        return new WindowOptions(horizon, new Gap(timeColumn, largest, 0), idleRecords, splitsApart);
    }

    /** Like {@link #withMaxGap(String, Duration)}, for times that are plain numbers. */
    public WindowOptions withMaxGap(String timeColumn, double largest) {
        return new WindowOptions(horizon, new Gap(timeColumn, null, largest), idleRecords, splitsApart);
    }

    /** Forgets a key once so many records of its partition, or of the files, have passed without it. */
    public WindowOptions forgettingKeysAfter(long records) {
        return new WindowOptions(horizon, gap, records, splitsApart);
    }

    /** Takes a key in two files or partitions for two series. Files can then be shuffled, and go to different ranks. */
    public WindowOptions keepingSplitsApart() {
        return new WindowOptions(horizon, gap, idleRecords, true);
    }
}
