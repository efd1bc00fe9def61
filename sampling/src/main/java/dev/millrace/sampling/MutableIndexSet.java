package dev.millrace.sampling;

import dev.millrace.sampling.internal.Permutation;
import java.util.NoSuchElementException;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/** An {@link IndexSet} that can be changed in place. Not thread-safe. */
public final class MutableIndexSet extends IndexSet {
    public MutableIndexSet() {
        super(new Roaring64NavigableMap());
    }

    /** Adds an index from 0 up to 2^40, and returns whether it is new. */
    public boolean add(long index) {
        if (index < 0 || index >= Permutation.MAX_SIZE) {
            throw new IllegalArgumentException("An index must be from 0 to 2^40 - 1, got " + index);
        }
        boolean added = !contains(index);
        members.addLong(index);
        return added;
    }

    /** Removes a member, or throws {@link NoSuchElementException}. */
    public void remove(long index) {
        if (!discard(index)) {
            throw new NoSuchElementException("The set has no index " + index);
        }
    }

    /** Removes an index if it is a member, and returns whether it was. */
    public boolean discard(long index) {
        boolean present = contains(index);
        if (present) {
            members.removeLong(index);
        }
        return present;
    }

    /** Removes and returns the smallest member, or throws {@link NoSuchElementException}. */
    public long pop() {
        long smallest = stream().findFirst().orElseThrow(() -> new NoSuchElementException("The set is empty"));
        members.removeLong(smallest);
        return smallest;
    }

    public void clear() {
        members = new Roaring64NavigableMap();
    }

    /** Union in place. */
    public MutableIndexSet addAll(IndexSet... others) {
        return combine((mine, theirs) -> mine.or(theirs), others);
    }

    /** Intersection in place. */
    public MutableIndexSet retainAll(IndexSet... others) {
        return combine((mine, theirs) -> mine.and(theirs), others);
    }

    /** Difference in place. */
    public MutableIndexSet removeAll(IndexSet... others) {
        return combine((mine, theirs) -> mine.andNot(theirs), others);
    }

    /** Symmetric difference in place. */
    public MutableIndexSet toggleAll(IndexSet other) {
        return combine((mine, theirs) -> mine.xor(theirs), other);
    }

    @SuppressWarnings("ReferenceEquality") // A bitmap must not be its own operand.
    private MutableIndexSet combine(
            BiConsumer<Roaring64NavigableMap, Roaring64NavigableMap> operation, IndexSet... others) {
        for (IndexSet other :
                Stream.of(others).map(set -> set == this ? mutableCopy() : set).toList()) {
            operation.accept(members, other.members);
        }
        // After an operation, the bitmap can go on adding to a block that it has dropped. A copy starts afresh.
        members = mutableCopy().members;
        return this;
    }
}
