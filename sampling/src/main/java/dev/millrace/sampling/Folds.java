package dev.millrace.sampling;

import dev.millrace.sampling.internal.Indices;
import dev.millrace.sampling.internal.Permutation;
import dev.millrace.sampling.internal.Seeds;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.PriorityQueue;
import java.util.TreeMap;
import java.util.function.LongFunction;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Divides rows for cross-validation. Pass each part of a {@link Fold} to a loader's {@code only}.
 *
 * <p>Except in {@link #forwardInTime}, every row is validated in exactly one fold and trained on in all others.
 */
public final class Folds {
    private static final int MOST_FOLDS = 10_000;

    private Folds() {}

    /** Divides at random. The folds' sizes differ by at most one row. */
    public static List<Fold> random(long size, int folds, long seed) {
        List<MutableIndexSet> parts = emptyParts(folds, size, "rows");
        LongUnaryOperator order = Permutation.of(size, Seeds.mix(seed, 0));
        for (long position = 0; position < size; position++) {
            parts.get((int) (position % folds)).add(order.applyAsLong(position));
        }
        return leavingOneOut(size, parts);
    }

    /** Divides at random so that the folds' sizes, and their numbers of each label, differ by at most one row. */
    public static List<Fold> stratified(long size, LongFunction<?> label, int folds, long seed) {
        List<MutableIndexSet> parts = emptyParts(folds, size, "rows");
        long dealt = 0;
        for (IndexSet rows : Splits.group(size, label, new LinkedHashMap<>()).values()) {
            long[] members = rows.stream().toArray();
            for (int rank : Indices.table(members.length, Seeds.mix(seed, dealt))) {
                parts.get((int) (dealt++ % folds)).add(members[rank]);
            }
        }
        return leavingOneOut(size, parts);
    }

    /** Keeps all the rows of a group, such as one patient's, in one fold. The largest groups go first, each to the smallest fold. */
    public static List<Fold> byGroup(long size, LongFunction<?> group, int folds, long seed) {
        List<IndexSet> groups =
                List.copyOf(Splits.group(size, group, new LinkedHashMap<>()).values());
        List<MutableIndexSet> parts = emptyParts(folds, groups.size(), "groups");
        long[] sizes = new long[folds];
        PriorityQueue<Integer> smallest = new PriorityQueue<>(
                Comparator.<Integer>comparingLong(fold -> sizes[fold]).thenComparing(fold -> fold));
        IntStream.range(0, folds).forEach(smallest::add);
        Arrays.stream(Indices.table(groups.size(), Seeds.mix(seed, 0)))
                .mapToObj(groups::get)
                .sorted(Comparator.comparingLong(IndexSet::size).reversed())
                .forEachOrdered(rows -> {
                    int fold = smallest.remove();
                    rows.stream().forEach(parts.get(fold)::add);
                    sizes[fold] += rows.size();
                    smallest.add(fold);
                });
        return leavingOneOut(size, parts);
    }

    /**
     * Cuts time into {@code folds + 1} periods of about as many rows. Each fold validates on one period, from the second on, and trains on all
     * before it. Rows of one time stay together.
     */
    public static <T extends Comparable<? super T>> List<Fold> forwardInTime(
            long size, LongFunction<T> time, int folds) {
        Collection<MutableIndexSet> moments =
                Splits.group(size, time, new TreeMap<T, MutableIndexSet>()).values();
        List<MutableIndexSet> periods = new ArrayList<>(emptyParts(folds, moments.size() - 1, "times after the first"));
        periods.add(new MutableIndexSet());
        int period = -1;
        int momentsLeft = moments.size();
        long before = 0;
        for (IndexSet rows : moments) {
            int due = (int) ((before + rows.size() / 2.0) * (folds + 1) / size);
            // No period is passed over, and enough times are kept for those that remain.
            period = Math.max(Math.min(due, period + 1), folds + 1 - momentsLeft--);
            rows.stream().forEach(periods.get(period)::add);
            before += rows.size();
        }
        List<Fold> result = new ArrayList<>();
        IndexSet past = IndexSet.of();
        for (int fold = 0; fold < folds; fold++) {
            past = past.union(periods.get(fold));
            result.add(new Fold(past, IndexSet.copyOf(periods.get(fold + 1))));
        }
        return List.copyOf(result);
    }

    private static List<MutableIndexSet> emptyParts(int folds, long available, String units) {
        if (folds < 2 || folds > MOST_FOLDS) {
            throw new IllegalArgumentException("There must be from 2 to " + MOST_FOLDS + " folds, got " + folds);
        }
        if (available < folds) {
            throw new IllegalArgumentException(
                    folds + " folds need as many " + units + ", got " + Math.max(0, available) + "; use fewer folds");
        }
        return Stream.generate(MutableIndexSet::new).limit(folds).toList();
    }

    private static List<Fold> leavingOneOut(long size, List<MutableIndexSet> parts) {
        return parts.stream()
                .map(part -> new Fold(IndexSet.range(0, size).difference(part), IndexSet.copyOf(part)))
                .toList();
    }
}
