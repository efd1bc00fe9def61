package dev.millrace.vision.internal;

import java.util.Arrays;

/**
 * A weighted sum of lines, each of which has four bytes in an int. Its loops are simple enough for the JIT compiler to turn into vector instructions.
 */
sealed interface Blend {
    void begin(int[] line, int weight);

    void add(int[] line, int weight);

    /** Returns the sum, in an array that the next call overwrites. */
    int[] result();

    /** For weights of 8 bits, none negative. Two sums then fit in an int, which halves the work. */
    record Coarse(int[] even, int[] odd) implements Blend {
        static final int BITS = 8;
        private static final int LANES = 0x00FF00FF;
        private static final int HALVES = 0x00800080;

        Coarse(int length) {
            this(new int[length], new int[length]);
        }

        @Override
        public void begin(int[] line, int weight) {
            for (int i = 0; i < line.length; i++) {
                even[i] = HALVES + weight * (line[i] & LANES);
                odd[i] = HALVES + weight * ((line[i] >>> 8) & LANES);
            }
        }

        @Override
        public void add(int[] line, int weight) {
            for (int i = 0; i < line.length; i++) {
                even[i] += weight * (line[i] & LANES);
                odd[i] += weight * ((line[i] >>> 8) & LANES);
            }
        }

        @Override
        public int[] result() {
            for (int i = 0; i < even.length; i++) {
                even[i] = ((even[i] >>> 8) & LANES) | (odd[i] & ~LANES);
            }
            return even;
        }
    }

    /** For any weights of 20 bits. It has a line of sums for each of the four bytes. */
    record Fine(int[][] sums, int[] joined) implements Blend {
        static final int BITS = 20;

        Fine(int length) {
            this(new int[Integer.BYTES][length], new int[length]);
        }

        @Override
        public void begin(int[] line, int weight) {
            for (int[] sum : sums) {
                Arrays.fill(sum, 1 << (BITS - 1));
            }
            add(line, weight);
        }

        @Override
        public void add(int[] line, int weight) {
            for (int lane = 0; lane < sums.length; lane++) {
                add(line, Byte.SIZE * lane, weight, sums[lane]);
            }
        }

        private static void add(int[] line, int shift, int weight, int[] sum) {
            for (int i = 0; i < line.length; i++) {
                sum[i] += weight * ((line[i] >>> shift) & 0xFF);
            }
        }

        @Override
        public int[] result() {
            Arrays.fill(joined, 0);
            for (int lane = 0; lane < sums.length; lane++) {
                join(sums[lane], Byte.SIZE * lane, joined);
            }
            return joined;
        }

        private static void join(int[] sum, int shift, int[] joined) {
            for (int i = 0; i < sum.length; i++) {
                joined[i] |= Raster.clamped(sum[i] >> BITS) << shift;
            }
        }
    }
}
