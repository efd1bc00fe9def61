package dev.millrace.features;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Compares windows of one column's encoded values with those of the first rows. */
final class ColumnWatch {
    static final double MISSING = Double.NaN;
    static final double UNSEEN = Double.NEGATIVE_INFINITY;
    static final int CATEGORIES = 32;

    private static final int EDGES = 32;
    private static final double CLEAR_DISTANCE = 0.25;
    private static final double CLEAR_SHARE = 0.1;

    /** A number that this share of the rows has, as 0 often is, would hide a change in the others. */
    private static final double COMMON = 0.3;

    private final String column;
    private final boolean isOrdered;
    private double[] values = new double[256];
    private int count;

    @Nullable
    Reference reference;

    /** Its component names are part of the checkpoint format. */
    record Reference(@Nullable Double common, double[] edges, Counts counts) {}

    record Counts(int rows, int missing, int unseen, int common, int[] bins) {}

    /** Values that are not ordered are whole numbers below {@link #CATEGORIES}. */
    ColumnWatch(String column, boolean isOrdered) {
        this.column = column;
        this.isOrdered = isOrdered;
    }

    void add(double value) {
        if (count == values.length) {
            values = Arrays.copyOf(values, 2 * count);
        }
        values[count++] = value;
    }

    void endReference() {
        double[] sorted = Arrays.stream(values, 0, count)
                .filter(value -> isOrdered && Double.isFinite(value))
                .sorted()
                .toArray();
        int span = (int) (COMMON * sorted.length);
        Double common = IntStream.range(0, sorted.length - span)
                .filter(i -> sorted[i] == sorted[i + span])
                .mapToObj(i -> sorted[i])
                .findFirst()
                .orElse(null);
        double[] rest = Arrays.stream(sorted)
                .filter(value -> common == null || value != common)
                .toArray();
        double[] edges = IntStream.range(0, rest.length == 0 ? 0 : EDGES + 1)
                .mapToDouble(i -> rest[(rest.length - 1) * i / EDGES])
                .distinct()
                .toArray();
        reference = new Reference(common, edges, take(common, edges));
    }

    private Counts take(@Nullable Double common, double[] edges) {
        int[] bins = new int[isOrdered ? 2 * edges.length + 1 : CATEGORIES];
        int missing = 0;
        int unseen = 0;
        int commons = 0;
        for (int i = 0; i < count; i++) {
            double value = values[i];
            if (Double.isNaN(value)) {
                missing++;
            } else if (value == UNSEEN) {
                unseen++;
            } else if (common != null && value == common) {
                commons++;
            } else if (isOrdered) {
                int place =
                        Arrays.binarySearch(edges, value); // An edge is a bin of its own, for columns with few values.
                bins[place >= 0 ? 2 * place + 1 : -2 * (place + 1)]++;
            } else {
                bins[(int) value]++;
            }
        }
        Counts counts = new Counts(count, missing, unseen, commons, bins);
        count = 0;
        return counts;
    }

    Drift endWindow() {
        Reference first = requireNonNull(reference);
        Counts was = first.counts;
        Counts now = take(first.common, first.edges);
        double inFirst = IntStream.of(was.bins).sum();
        double inWindow = IntStream.of(now.bins).sum();
        double shape = inFirst == 0 || inWindow == 0 ? 0 : distance(was.bins, inFirst, now.bins, inWindow);
        double ofCommon =
                Math.abs(share(now.common, now.rows - now.missing, share(was.common, was.rows - was.missing, 0))
                        - share(was.common, was.rows - was.missing, 0));
        // Chance alone gets this far less than once in a million windows.
        double chance = (isOrdered ? 3.2 : 4.2) * Math.sqrt(1 / inFirst + 1 / inWindow);
        double distance = Math.max(ofCommon, shape > chance ? shape : Math.min(shape, CLEAR_DISTANCE));
        Optional<String> finding = change("missing", was.missing, was, now.missing, now)
                .or(() -> change("unseen in fitting", was.unseen, was, now.unseen, now))
                .or(() -> distance > CLEAR_DISTANCE
                        ? Optional.of(String.format(
                                Locale.ROOT,
                                "its values are at a distance of %.2f from those that training began with",
                                distance))
                        : Optional.empty());
        return new Drift(column, distance, share(now.missing, now.rows, 0), share(now.unseen, now.rows, 0), finding);
    }

    /** Kuiper's for numbers, which also sees a change of scale around the middle, and total variation for categories. */
    private double distance(int[] was, double inFirst, int[] now, double inWindow) {
        double running = 0;
        double highest = 0;
        double lowest = 0;
        double variation = 0;
        for (int i = 0; i < was.length; i++) {
            double difference = now[i] / inWindow - was[i] / inFirst;
            running += difference;
            highest = Math.max(highest, running);
            lowest = Math.min(lowest, running);
            variation += Math.abs(difference) / 2;
        }
        return isOrdered ? highest - lowest : variation;
    }

    private static Optional<String> change(String kind, int before, Counts was, int after, Counts now) {
        double earlier = share(before, was.rows, 0);
        double later = share(after, now.rows, earlier);
        double chance = 5 * Math.sqrt(earlier * (1 - earlier) * (1.0 / was.rows + 1.0 / now.rows));
        return Math.abs(later - earlier) > Math.max(CLEAR_SHARE, chance)
                ? Optional.of(String.format(
                        Locale.ROOT, "%.0f%% of its values are %s, and %.0f%% were", 100 * later, kind, 100 * earlier))
                : Optional.empty();
    }

    private static double share(int some, int all, double ifNone) {
        return all == 0 ? ifNone : (double) some / all;
    }
}
