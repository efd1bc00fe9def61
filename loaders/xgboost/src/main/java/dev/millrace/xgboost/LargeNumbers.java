package dev.millrace.xgboost;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.Elements;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps times and large numbers apart, which float32 would merge: it cannot tell 20240311 from 20240312, nor two times 20 seconds apart.
 * They are counted from an origin near them, which changes no tree's choices.
 */
final class LargeNumbers {
    /** From here on, float32 skips whole numbers. */
    private static final double LARGE = 1 << 24;

    /** Among more values than this, XGBoost's bins merge far more neighbours than float32 does. */
    private static final int FEW = 4096;

    /** Doubles that are nearer than this share of their size differ only by rounding. */
    private static final double NOISE = 1e-15;

    private final String column;
    private @Nullable Long origin;

    /** The first value that each float has stood for, while those are few. */
    private @Nullable Map<Float, Number> seen;

    private final Map<Number, String> merged = new LinkedHashMap<>();

    /** Whether the origin is still this pass's own choice. */
    private final boolean choosing;

    /** Says that a column has small numbers after all, which an origin would merge. The pass must start again with none. */
    static final class BadOrigin extends RuntimeException {
        private static final long serialVersionUID = 1;
        final String column;

        BadOrigin(String column) {
            super(null, null, false, false);
            this.column = column;
        }
    }

    LargeNumbers(String column, boolean mayHaveOrigin) {
        this.column = column;
        choosing = true;
        origin = mayHaveOrigin ? null : (Long) 0L;
        seen = new HashMap<>();
    }

    LargeNumbers(String column, long origin) {
        this.column = column;
        this.origin = origin;
        choosing = false;
    }

    long origin() {
        return origin == null ? 0 : origin;
    }

    /** Whether a column's values are one number or time each. */
    static boolean suit(ColumnType type) {
        return type instanceof ColumnType.Timestamp
                || (type instanceof ColumnType.Dense dense && dense.shape().isEmpty());
    }

    /** Returns each value less the origin, with NaN for a missing one. The first values choose that. */
    float[] read(Column values) {
        DenseStorage stored = (DenseStorage) values.view().stored();
        ElementType element = stored.layout.element();
        long inSecond =
                values.type() instanceof ColumnType.Timestamp time ? time.unit().convert(1, TimeUnit.SECONDS) : 1;
        boolean isTime = values.type() instanceof ColumnType.Timestamp;
        long[] wholes = new long[stored.size()];
        double[] parts = new double[wholes.length];
        for (int row = 0; row < wholes.length; row++) {
            if (stored.isMissing(row) || element.isFloating()) {
                parts[row] = stored.isMissing(row) ? Double.NaN : Elements.getDouble(element, stored.array(), row);
            } else {
                long count = Elements.getLong(element, stored.array(), row);
                wholes[row] = inSecond == 1 ? count : Math.floorDiv(count, inSecond);
                parts[row] = inSecond == 1 ? 0 : (double) Math.floorMod(count, inSecond) / (double) inSecond;
            }
        }
        if (origin == null) {
            origin = originAmong(wholes, parts, isTime);
        }
        long from = origin();
        float[] floats = new float[wholes.length];
        for (int row = 0; row < floats.length; row++) {
            // The difference of two longs with one sign fits a long.
            double exact =
                    ((wholes[row] ^ from) < 0 ? (double) wholes[row] - (double) from : (double) (wholes[row] - from))
                            + parts[row];
            floats[row] = (float) exact;
            if (choosing && !isTime && from != 0 && exact < -0.5 * (double) from) {
                throw new BadOrigin(column);
            }
            if (seen != null && (isTime || from != 0 || Math.abs(exact) >= LARGE) && !Double.isNaN(exact)) {
                note(
                        floats[row],
                        isTime || element.isFloating()
                                ? (Number) ((double) wholes[row] + parts[row])
                                : (Number) wholes[row],
                        values,
                        row);
            }
        }
        return floats;
    }

    /** It takes the middle one, which a stand-in such as the year 1 does not move. */
    private static long originAmong(long[] wholes, double[] parts, boolean isTime) {
        long[] present = IntStream.range(0, wholes.length)
                .filter(row -> Double.isFinite(parts[row]))
                .mapToLong(row -> wholes[row] + (long) parts[row])
                .sorted()
                .toArray();
        return present.length > 0 && (isTime || present[0] >= LARGE) ? present[present.length / 2] : 0;
    }

    private void note(float rounded, Number exact, Column values, int row) {
        Map<Float, Number> all = requireNonNull(seen);
        Number first = all.putIfAbsent(rounded, exact);
        if (first != null && differ(first, exact) && merged.size() <= FEW) {
            merged.putIfAbsent(exact, String.valueOf(values.get(row)));
        }
        if (all.size() > FEW) {
            seen = null;
        }
    }

    private static boolean differ(Number one, Number another) {
        if (one instanceof Long && another instanceof Long) {
            return !one.equals(another);
        }
        return Math.abs(one.doubleValue() - another.doubleValue()) > NOISE * Math.abs(another.doubleValue());
    }

    /** Call it after the last row. */
    void refuseMerged() {
        boolean matters = seen != null && 100L * merged.size() > seen.size();
        seen = null;
        if (matters) {
            throw new DataException(
                    "Column \"%s\" has values so far apart that XGBoost's float32 cannot tell %s from its neighbour; round or split them in a map, or name it in categorical(...) if they are ids"
                            .formatted(column, merged.values().iterator().next()));
        }
    }
}
