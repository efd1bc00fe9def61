package dev.millrace.sampling;

import dev.millrace.sampling.internal.Indices;
import dev.millrace.sampling.internal.Permutation;
import dev.millrace.sampling.internal.Seeds;
import java.util.Arrays;
import java.util.Objects;
import java.util.PrimitiveIterator;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.longlong.LongIterator;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/**
 * A compressed set of row indices, in increasing order. Every method here that returns a set returns an immutable one.
 * Two sets are equal when their members are, mutable or not.
 */
public sealed class IndexSet implements Iterable<Long> permits MutableIndexSet {
    private static final int SHOWN = 10;

    Roaring64NavigableMap members;

    IndexSet(Roaring64NavigableMap members) {
        this.members = members;
    }

    public static IndexSet of(long... indices) {
        return of(Arrays.stream(indices));
    }

    public static IndexSet of(LongStream indices) {
        MutableIndexSet set = new MutableIndexSet();
        indices.forEachOrdered(set::add);
        return frozen(set);
    }

    /** Returns the indices from {@code from} up to, and not including, {@code to}. */
    public static IndexSet range(long from, long to) {
        if (from < 0 || to < from || to > Permutation.MAX_SIZE) {
            throw new IllegalArgumentException("A range needs 0 <= from <= to <= 2^40, got " + from + " and " + to);
        }
        MutableIndexSet set = new MutableIndexSet();
        if (from < to) {
            set.members.addRange(from, to);
        }
        return frozen(set);
    }

    /** Returns an immutable set of these indices. */
    public static IndexSet copyOf(Iterable<Long> indices) {
        if (indices instanceof IndexSet set) {
            return set instanceof MutableIndexSet ? frozen(set.mutableCopy()) : set;
        }
        return of(StreamSupport.stream(indices.spliterator(), false).mapToLong(Long::longValue));
    }

    private static IndexSet frozen(MutableIndexSet set) {
        set.members.runOptimize();
        set.members.getLongCardinality(); // Fills the bitmap's cache now, so that later reads change nothing.
        return new IndexSet(set.members);
    }

    public final MutableIndexSet mutableCopy() {
        MutableIndexSet copy = new MutableIndexSet();
        copy.members.or(members);
        return copy;
    }

    public final long size() {
        return members.getLongCardinality();
    }

    public final boolean isEmpty() {
        return size() == 0;
    }

    public final boolean contains(long index) {
        return members.contains(index);
    }

    /** Returns the member that has {@code rank} smaller ones. */
    public final long get(long rank) {
        return members.select(Objects.checkIndex(rank, size()));
    }

    public final IndexSet union(IndexSet... others) {
        return frozen(mutableCopy().addAll(others));
    }

    public final IndexSet intersection(IndexSet... others) {
        return frozen(mutableCopy().retainAll(others));
    }

    /** Returns the members that none of the others has. */
    public final IndexSet difference(IndexSet... others) {
        return frozen(mutableCopy().removeAll(others));
    }

    /** Returns the indices that exactly one of the two has. */
    public final IndexSet symmetricDifference(IndexSet other) {
        return frozen(mutableCopy().toggleAll(other));
    }

    public final boolean isSubsetOf(IndexSet other) {
        return size() <= other.size() && difference(other).isEmpty();
    }

    public final boolean isProperSubsetOf(IndexSet other) {
        return size() < other.size() && isSubsetOf(other);
    }

    public final boolean isSupersetOf(IndexSet other) {
        return other.isSubsetOf(this);
    }

    public final boolean isProperSupersetOf(IndexSet other) {
        return other.isProperSubsetOf(this);
    }

    /** Whether no index is in both. It reads {@code other} only up to the first that is. */
    public final boolean isDisjointFrom(Iterable<Long> other) {
        if (other instanceof IndexSet set) {
            return intersection(set).isEmpty();
        }
        for (long index : other) {
            if (contains(index)) {
                return false;
            }
        }
        return true;
    }

    @Override
    public final PrimitiveIterator.OfLong iterator() {
        return stream().iterator();
    }

    public final LongStream stream() {
        size(); // Counting drops the bitmap's empty blocks, which must not happen under an iterator.
        LongIterator iterator = members.getLongIterator();
        return LongStream.generate(() -> iterator.hasNext() ? iterator.next() : Indices.END)
                .takeWhile(index -> index != Indices.END);
    }

    @Override
    public final boolean equals(@Nullable Object other) {
        return other instanceof IndexSet set && size() == set.size() && isSubsetOf(set);
    }

    @Override
    public final int hashCode() {
        return Long.hashCode(stream().limit(SHOWN).reduce(size(), Seeds::mix));
    }

    @Override
    public final String toString() {
        return stream()
                .limit(SHOWN)
                .mapToObj(Long::toString)
                .collect(Collectors.joining(", ", "{", size() > SHOWN ? ", and " + (size() - SHOWN) + " more}" : "}"));
    }
}
