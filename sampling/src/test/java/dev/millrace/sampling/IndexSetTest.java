package dev.millrace.sampling;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Collections;
import java.util.NoSuchElementException;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class IndexSetTest {
    private static Set<Long> random(Random random) {
        return random.longs(random.nextInt(8), 0, 8)
                .map(index -> index % 2 == 0 ? index : index << 32)
                .boxed()
                .collect(Collectors.toCollection(TreeSet::new));
    }

    @Property(seed = "12", tries = 3000)
    void everyOperation_agreesWithJavasSets(@ForAll long seed) {
        Random random = new Random(seed);
        Set<Long> a = random(random);
        Set<Long> b = random(random);
        Set<Long> c = random(random);
        IndexSet x = IndexSet.copyOf(a);
        IndexSet y = IndexSet.copyOf(b).mutableCopy();
        IndexSet z = IndexSet.copyOf(c);
        Function<Predicate<Long>, IndexSet> where = test -> IndexSet.copyOf(
                Stream.of(a, b, c).flatMap(Set::stream).filter(test).toList());

        assertThat(x.union(y, z))
                .isEqualTo(where.apply(i -> true))
                .isEqualTo(x.mutableCopy().addAll(y, z));
        assertThat(x.intersection(y, z)).isEqualTo(where.apply(i -> a.contains(i) && b.contains(i) && c.contains(i)));
        assertThat(x.difference(y, z)).isEqualTo(where.apply(i -> !b.contains(i) && !c.contains(i)));
        assertThat(x.symmetricDifference(y))
                .isEqualTo(where.apply(i -> a.contains(i) != b.contains(i)))
                .hasSameHashCodeAs(y.mutableCopy().toggleAll(x));
        assertThat(x.isSubsetOf(y)).isEqualTo(b.containsAll(a)).isEqualTo(y.isSupersetOf(x));
        assertThat(x.isProperSubsetOf(y))
                .isEqualTo(b.containsAll(a) && !a.equals(b))
                .isEqualTo(y.isProperSupersetOf(x));
        assertThat(x.isDisjointFrom(y)).isEqualTo(Collections.disjoint(a, b)).isEqualTo(x.isDisjointFrom(b));
        assertThat(x.equals(y)).isEqualTo(a.equals(b));
        assertThat(x).containsExactlyElementsOf(a);
        assertThat(y).containsExactlyElementsOf(b);
    }

    @Test
    void aMutableSet_changesInPlace_andItsCopiesDoNot() {
        IndexSet original = IndexSet.of(1, 2, 3);
        MutableIndexSet set = original.mutableCopy();
        IndexSet snapshot = IndexSet.copyOf(set);

        assertThat(set.add(4)).isTrue();
        assertThat(set.add(4)).isFalse();
        set.remove(2);
        assertThatThrownBy(() -> set.remove(2)).isInstanceOf(NoSuchElementException.class);
        assertThat(set.discard(2)).isFalse();
        assertThat(set.pop()).isEqualTo(1);
        assertThat(set.retainAll(set, IndexSet.of(3, 4, 5)).removeAll(IndexSet.of(3)))
                .containsExactly(4L);
        assertThat(set.toggleAll(set)).isEmpty();
        set.addAll(original).clear();
        assertThatThrownBy(set::pop).isInstanceOf(NoSuchElementException.class);
        assertThat(snapshot).isEqualTo(original).containsExactly(1L, 2L, 3L).isNotInstanceOf(MutableIndexSet.class);
    }

    @Test
    void disjointness_stopsAtTheFirstSharedIndex() {
        assertThat(IndexSet.of(5)
                        .isDisjointFrom(
                                () -> LongStream.iterate(0, index -> index + 1).iterator()))
                .isFalse();
    }

    @Test
    void aRange_isCompressed() {
        IndexSet rows = IndexSet.range(0, 10_000_000_000L).difference(IndexSet.of(7));
        assertThat(rows.size()).isEqualTo(9_999_999_999L);
        assertThat(rows.get(7)).isEqualTo(8);
    }

    @Test
    void addingAfterAnOperationThatEmptiedTheSet_isNotLost() {
        MutableIndexSet set = new MutableIndexSet();
        set.add(1);
        set.retainAll(IndexSet.of(1L << 33));
        set.add(2);
        assertThat(set.stream()).containsExactly(2L);
    }
}
