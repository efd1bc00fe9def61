package dev.millrace.bench;

import java.util.SplittableRandom;

/** Random rows: {@code width} floats and a label from 0 to 9. The same on every run. */
record Table(int rows, int width, float[] x, long[] y) {
    static Table random(int rows, int width) {
        SplittableRandom random = new SplittableRandom(0);
        float[] x = new float[Math.multiplyExact(rows, width)];
        for (int i = 0; i < x.length; i++) {
            x[i] = (float) random.nextGaussian();
        }
        return new Table(rows, width, x, random.longs(rows, 0, 10).toArray());
    }

    long checksum() {
        return Passes.checksum(x, y);
    }
}
