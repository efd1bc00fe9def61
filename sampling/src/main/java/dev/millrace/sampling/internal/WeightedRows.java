package dev.millrace.sampling.internal;

/** Takes random bits to a row, each as often as its weight says: to the first whose running total is above their share of the sum. */
final class WeightedRows implements Order {
    private final double[] upTo;
    private final double sum;

    /** For each value of the top bits, the first row that it can lead to. A search then stays within a cache line or two. */
    private final int[] firsts;

    private final int shift;

    WeightedRows(double[] weights) {
        upTo = new double[weights.length];
        double total = 0;
        for (int row = 0; row < weights.length; row++) {
            if (!(weights[row] >= 0 && Double.isFinite(total + weights[row]))) {
                throw new IllegalArgumentException("weights must not be negative and must have a finite sum, got "
                        + weights[row] + " for row " + row);
            }
            total += weights[row];
            upTo[row] = total;
        }
        if (total == 0) {
            throw new IllegalArgumentException("At least one weight must be more than zero");
        }
        sum = total;
        int parts = Math.max(2, Integer.highestOneBit(weights.length) / 2);
        shift = Long.SIZE - Integer.numberOfTrailingZeros(parts);
        firsts = new int[parts + 1];
        for (int part = 0, row = 0; part < parts; part++) {
            double least = valueOf((long) part << shift);
            while (upTo[row] <= least) {
                row++;
            }
            firsts[part] = row;
        }
        firsts[parts] = weights.length - 1;
    }

    @Override
    public long applyAsLong(long bits) {
        int part = (int) (bits >>> shift);
        return firstAbove(valueOf(bits), firsts[part], firsts[part + 1]);
    }

    @Override
    public void replaceAll(long[] bits) {
        int[] lows = new int[bits.length];
        double[] totals = new double[bits.length];
        for (int i = 0; i < bits.length; i++) {
            lows[i] = firsts[(int) (bits[i] >>> shift)];
        }
        for (int i = 0; i < bits.length; i++) {
            totals[i] = upTo[lows[i]];
        }
        for (int i = 0; i < bits.length; i++) {
            bits[i] = totals[i] > valueOf(bits[i]) ? lows[i] : applyAsLong(bits[i]);
        }
    }

    private double valueOf(long bits) {
        return Math.min(Seeds.fraction(bits) * sum, Math.nextDown(sum));
    }

    /** A row of weight zero has the same running total as the one before it, so it is never the first. */
    private int firstAbove(double value, int low, int high) {
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (upTo[middle] > value) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return low;
    }
}
