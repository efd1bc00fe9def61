package dev.millrace.sampling.internal;

import java.util.Objects;
import java.util.function.LongUnaryOperator;

/** Random orders of the numbers from 0 to {@code size - 1}, each fixed by a key. */
public final class Permutation {
    /** The most rows that can be shuffled: 2^40. */
    public static final long MAX_SIZE = 1L << 40;

    /** A Feistel network over a few bits favours some orders, so sizes up to this one get a table. */
    private static final int TABLE_SIZE = 4096;

    private static final int ROUNDS = 6;

    private Permutation() {}

    /** Returns a function from position to index that takes constant time and memory. */
    public static LongUnaryOperator of(long size, long key) {
        Indices.checkSize(size);
        if (size <= TABLE_SIZE) {
            int[] table = Indices.table((int) size, key);
            return position -> table[(int) Objects.checkIndex(position, size)];
        }
        return new Feistel(size, key);
    }

    /** Permutes the next power of two, and walks on from any result past the size: under two steps on average. */
    private static final class Feistel implements Order {
        private final long size;
        private final int lowBits;
        private final int highBits;
        private final long[] keys = new long[ROUNDS];

        Feistel(long size, long key) {
            this.size = size;
            int bits = Long.SIZE - Long.numberOfLeadingZeros(size - 1);
            lowBits = bits / 2;
            highBits = bits - lowBits;
            for (int round = 0; round < ROUNDS; round++) {
                keys[round] = Seeds.mix(key, round);
            }
        }

        @Override
        public long applyAsLong(long position) {
            long index = Objects.checkIndex(position, size);
            do {
                index = step(index);
            } while (index >= size);
            return index;
        }

        /** Those that must walk on are listed for a further pass, since no processor could predict which they are. */
        @Override
        public void replaceAll(long[] positions) {
            long[] walking = new long[positions.length];
            int[] places = new int[positions.length];
            for (int i = 0; i < positions.length; i++) {
                walking[i] = Objects.checkIndex(positions[i], size);
                places[i] = i;
            }
            for (int count = positions.length; count > 0; ) {
                for (int round = 0; round < ROUNDS; round += 2) {
                    twoRounds(walking, count, keys[round], keys[round + 1]);
                }
                int left = 0;
                for (int i = 0; i < count; i++) {
                    long index = walking[i];
                    int place = places[i];
                    positions[place] = index;
                    walking[left] = index;
                    places[left] = place;
                    left += (int) ((size - 1 - index) >>> (Long.SIZE - 1));
                }
                count = left;
            }
        }

        private void twoRounds(long[] indices, int count, long first, long second) {
            for (int i = 0; i < count; i++) {
                indices[i] = twoRounds(indices[i], first, second);
            }
        }

        private long step(long index) {
            for (int round = 0; round < ROUNDS; round += 2) {
                index = twoRounds(index, keys[round], keys[round + 1]);
            }
            return index;
        }

        private long twoRounds(long index, long first, long second) {
            long low = index & ((1L << lowBits) - 1);
            long high = (index >>> lowBits) ^ hash(low ^ first, highBits);
            return high << lowBits | (low ^ hash(high ^ second, lowBits));
        }

        private static long hash(long value, int bits) {
            value *= 0xBF58476D1CE4E5B9L;
            return ((value ^ (value >>> 32)) * 0x94D049BB133111EBL) >>> (Long.SIZE - bits);
        }
    }
}
