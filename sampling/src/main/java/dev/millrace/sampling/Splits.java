package dev.millrace.sampling;

import static java.util.Objects.requireNonNull;

import dev.millrace.sampling.internal.Indices;
import dev.millrace.sampling.internal.Permutation;
import dev.millrace.sampling.internal.Seeds;
import java.time.temporal.Temporal;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.LongUnaryOperator;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Divides rows into parts, such as training, validation and test. Each method takes the parts' fractions, which add up
 * to 1, and returns the parts in that order. Every row is in exactly one.
 */
public final class Splits {
    private Splits() {}

    /** Splits at random, with sizes that are exact to a row. */
    public static List<IndexSet> random(long size, long seed, double... fractions) {
        Parts parts = new Parts(fractions);
        parts.deal(size, Permutation.of(size, Seeds.mix(seed, 0)), 0.5);
        return parts.sets();
    }

    /** Splits at random so that every label has the same share in each part, to a row. */
    public static List<IndexSet> stratified(long size, LongFunction<?> label, long seed, double... fractions) {
        Parts parts = new Parts(fractions);
        long stratum = 0;
        for (IndexSet rows : group(size, label, new LinkedHashMap<>()).values()) {
            long[] members = rows.stream().toArray();
            long key = Seeds.mix(seed, stratum++);
            LongUnaryOperator order = Permutation.of(members.length, key);
            // Rounding at random keeps many small classes from all going to the largest part.
            parts.deal(members.length, order.andThen(rank -> members[(int) rank]), Seeds.fraction(Seeds.mix(key, -1)));
        }
        return parts.sets();
    }

    /** Splits at random with all the rows of a group, such as one patient's, in one part. */
    public static List<IndexSet> byGroup(long size, LongFunction<?> group, long seed, double... fractions) {
        List<IndexSet> groups =
                List.copyOf(group(size, group, new LinkedHashMap<>()).values());
        int[] order = Indices.table(groups.size(), Seeds.mix(seed, 0));
        return new Parts(fractions)
                .dealWhole(size, Arrays.stream(order).mapToObj(groups::get).toList());
    }

    /** Splits so that each part's rows are later than those of the part before. Rows of one time stay together. */
    public static <T extends Comparable<? super T>> List<IndexSet> byTime(
            long size, LongFunction<T> time, double... fractions) {
        return new Parts(fractions)
                .dealWhole(
                        size,
                        group(size, time, new TreeMap<T, MutableIndexSet>()).values());
    }

    /**
     * Returns a filter for each part of a stream. A key is in the same part on every machine and in every run.
     *
     * @param key gives a string, whole number, enum constant, UUID or {@code java.time} value
     */
    public static <T> List<Predicate<T>> byHash(Function<? super T, ?> key, long seed, double... fractions) {
        Parts parts = new Parts(fractions);
        return IntStream.range(0, fractions.length)
                .<Predicate<T>>mapToObj(part -> row -> parts.at(Seeds.fraction(hash(key.apply(row), seed))) == part)
                .toList();
    }

    /** Throws an {@link IllegalStateException} that names the rows, if any is in two of these named parts. */
    public static void checkNoLeak(Map<String, IndexSet> parts) {
        List<String> names = List.copyOf(new TreeSet<>(parts.keySet()));
        StringJoiner leaks = new StringJoiner("; ");
        for (int i = 0; i < names.size(); i++) {
            for (String other : names.subList(i + 1, names.size())) {
                IndexSet shared =
                        requireNonNull(parts.get(names.get(i))).intersection(requireNonNull(parts.get(other)));
                if (!shared.isEmpty()) {
                    leaks.add(names.get(i) + " and " + other + " share the rows " + shared);
                }
            }
        }
        if (leaks.length() > 0) {
            throw new IllegalStateException("Rows leak between splits: " + leaks);
        }
    }

    static <K> Map<K, MutableIndexSet> group(
            long size, LongFunction<? extends K> keyOf, Map<K, MutableIndexSet> groups) {
        for (long row = 0; row < size; row++) {
            K key = keyOf.apply(row);
            if (key == null || key.getClass().isArray()) {
                throw new IllegalArgumentException("row " + row + " needs a key that compares by value, got " + key);
            }
            groups.computeIfAbsent(key, unused -> new MutableIndexSet()).add(row);
        }
        return groups;
    }

    private static long hash(@Nullable Object key, long seed) {
        boolean stable = Stream.of(
                        CharSequence.class,
                        Long.class,
                        Integer.class,
                        Short.class,
                        Byte.class,
                        Enum.class,
                        UUID.class,
                        Temporal.class)
                .anyMatch(type -> type.isInstance(key));
        if (!stable) {
            throw new IllegalArgumentException(
                    "A key must be a string, whole number, enum constant, UUID or time, got " + key);
        }
        String text = key instanceof Enum<?> constant ? constant.name() : String.valueOf(key);
        return text.chars().asLongStream().reduce(Seeds.mix(seed, text.length()), Seeds::mix);
    }

    /** The parts being filled, and where each ends on a scale from 0 to 1. */
    private static final class Parts {
        private final double[] ends;
        private final List<MutableIndexSet> sets;

        Parts(double[] fractions) {
            if (!Arrays.stream(fractions).allMatch(fraction -> fraction > 0)
                    || Math.abs(Arrays.stream(fractions).sum() - 1) > 1e-9) {
                throw new IllegalArgumentException(
                        "Fractions must be more than zero and add up to 1, got " + Arrays.toString(fractions));
            }
            ends = fractions.clone();
            Arrays.parallelPrefix(ends, Double::sum);
            sets = Stream.generate(MutableIndexSet::new).limit(ends.length).toList();
        }

        int at(double fraction) {
            int part = 0;
            while (part < ends.length - 1 && fraction >= ends[part]) {
                part++;
            }
            return part;
        }

        void deal(long count, LongUnaryOperator rowAt, double rounding) {
            for (long position = 0; position < count; position++) {
                sets.get(at((position + rounding) / count)).add(rowAt.applyAsLong(position));
            }
        }

        /** Gives each group to the part that its middle falls in. */
        List<IndexSet> dealWhole(long size, Collection<? extends IndexSet> groups) {
            long before = 0;
            for (IndexSet group : groups) {
                group.stream().forEach(sets.get(at((before + group.size() / 2.0) / size))::add);
                before += group.size();
            }
            if (size > 0 && sets.stream().anyMatch(IndexSet::isEmpty)) {
                throw new IllegalArgumentException("Keeping the " + groups.size()
                        + " groups whole leaves a part empty; use larger fractions or finer groups");
            }
            return sets();
        }

        List<IndexSet> sets() {
            return sets.stream().map(IndexSet::copyOf).toList();
        }
    }
}
