package dev.millrace.sampling.internal;

import java.util.Arrays;
import java.util.Iterator;
import java.util.Objects;
import java.util.PrimitiveIterator;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds and reads iterators of indices. */
public final class Indices {
    /** What a generator returns when it has no more. No index has this value. */
    public static final long END = Long.MIN_VALUE;

    private Indices() {}

    static PrimitiveIterator.OfLong generate(LongSupplier next) {
        return LongStream.generate(next).takeWhile(index -> index != END).iterator();
    }

    static PrimitiveIterator.OfLong concat(PrimitiveIterator.OfLong first, PrimitiveIterator.OfLong second) {
        return generate(() -> first.hasNext() ? first.nextLong() : second.hasNext() ? second.nextLong() : END);
    }

    /** Takes the next {@code count} indices, or as many as are left. */
    public static long[] take(PrimitiveIterator.OfLong indices, int count) {
        long[] taken = new long[count];
        int size = 0;
        while (size < count && indices.hasNext()) {
            taken[size++] = indices.nextLong();
        }
        return size == count ? taken : Arrays.copyOf(taken, size);
    }

    /** Returns an iterator that ends when {@code next} gives null. */
    static Iterator<long[]> batches(Supplier<long @Nullable []> next) {
        return Stream.generate(next).takeWhile(Objects::nonNull).iterator();
    }

    /** Returns a whole order at once, by the Fisher-Yates method. */
    public static int[] table(int size, long key) {
        int[] order = new int[size];
        for (int i = 0; i < size; i++) {
            int other = (int) Seeds.below(Seeds.mix(key, i), i + 1L);
            order[i] = order[other];
            order[other] = i;
        }
        return order;
    }

    public static void checkSize(long size) {
        if (size < 0 || size > Permutation.MAX_SIZE) {
            throw new IllegalArgumentException("size must be from 0 to 2^40 rows, got " + size);
        }
    }

    static long count(PrimitiveIterator.OfLong indices) {
        long count = 0;
        for (; indices.hasNext(); indices.nextLong()) {
            count++;
        }
        return count;
    }
}
