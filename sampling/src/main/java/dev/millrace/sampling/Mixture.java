package dev.millrace.sampling;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * The rule by which sources are mixed. The shares are exact to a row of each source at every point, and the order does not depend on which rows
 * have been read, or by which rank.
 *
 * <pre>{@code
 * Mixture.of(MixEnd.FIRST_EXHAUSTED, 9, 1).after(1_000_000, 1, 1).repeating(1)
 * }</pre>
 *
 * @param weights those at the start of an epoch, one for each source
 * @param schedule the weights that take their place, by the number of rows that the mix has given in the epoch, over all ranks
 * @param repeated the sources that start again when they run out, counted from 0
 */
public record Mixture(
        List<Double> weights, MixEnd end, SortedMap<Long, List<Double>> schedule, SortedSet<Integer> repeated) {
    /** The most sources in one mix. */
    public static final int MAX_SOURCES = 1024;

    /** The most changes of weights in one epoch. */
    public static final int MAX_CHANGES = 4096;

    public Mixture {
        int sources = weights.size();
        weights = checked(weights, sources);
        SortedMap<Long, List<Double>> changes = new TreeMap<>();
        schedule.forEach((rows, later) -> changes.put(rows, checked(later, sources)));
        if (changes.size() > MAX_CHANGES || (!changes.isEmpty() && changes.firstKey() < 1)) {
            throw new IllegalArgumentException(
                    "Weights can change up to %d times, each after 1 row or more, got %d changes from row %d on"
                            .formatted(MAX_CHANGES, changes.size(), changes.firstKey()));
        }
        schedule = Collections.unmodifiableSortedMap(changes);
        repeated = Collections.unmodifiableSortedSet(new TreeSet<>(List.copyOf(repeated)));
        if (!repeated.isEmpty() && (repeated.first() < 0 || repeated.last() >= sources)) {
            throw new IllegalArgumentException(
                    "The sources that repeat are counted from 0 to " + (sources - 1) + ", got " + repeated);
        }
    }

    /** Makes a mixture whose weights stay the same, and in which no source repeats. */
    public Mixture(List<Double> weights, MixEnd end) {
        this(weights, end, new TreeMap<>(), new TreeSet<>());
    }

    /** Starts a mixture with a weight for each source. A source of weight 0 gives no rows. */
    public static Mixture of(MixEnd end, double... weights) {
        return new Mixture(Arrays.stream(weights).boxed().toList(), end);
    }

    /** Returns this mixture with other weights once it has given so many rows. */
    public Mixture after(long rows, double... later) {
        SortedMap<Long, List<Double>> changes = new TreeMap<>(schedule);
        if (changes.put(rows, Arrays.stream(later).boxed().toList()) != null) {
            throw new IllegalArgumentException("The weights change after " + rows + " rows already");
        }
        return new Mixture(weights, end, changes, repeated);
    }

    /** Returns this mixture with a source that starts again whenever it runs out. The others then decide when the epoch ends. */
    public Mixture repeating(int source) {
        SortedSet<Integer> sources = new TreeSet<>(repeated);
        sources.add(source);
        return new Mixture(weights, end, schedule, sources);
    }

    private static List<Double> checked(List<Double> weights, int sources) {
        if (weights.size() != sources) {
            throw new IllegalArgumentException(
                    "Each change needs a weight for all " + sources + " sources, got " + weights);
        }
        if (sources > MAX_SOURCES
                || weights.stream().allMatch(weight -> weight == 0)
                || !weights.stream().allMatch(weight -> weight == 0 || (weight >= 1e-15 && weight <= 1e15))) {
            throw new IllegalArgumentException("A mix needs 1 to " + MAX_SOURCES
                    + " weights, each 0 or from 1e-15 to 1e15 and not all 0, got " + weights);
        }
        return List.copyOf(weights);
    }
}
