package dev.millrace.features;

import java.util.Arrays;

/**
 * The mean and standard deviation of some numbers, by Welford's method. A few wild ones are left out, since one of them would
 * otherwise squeeze all the others into one value.
 */
final class Spread {
    /** How many of the lowest, and of the highest, are held back until the rest is known. */
    private static final int HELD = 8;
    /** A number is wild if it is this many deviations from the rest. */
    private static final double WILD = 1000;

    /** Sorted. */
    private final double[] extremes = new double[2 * HELD];

    private int held;
    private long count;
    private double mean;
    private double squares;
    private double lowest = Double.POSITIVE_INFINITY;
    private double highest = Double.NEGATIVE_INFINITY;

    void add(double number) {
        if (held < extremes.length) {
            insert(number, held++);
        } else if (number < extremes[HELD - 1] || number > extremes[HELD]) {
            int innermost = number < extremes[HELD - 1] ? HELD - 1 : HELD;
            include(extremes[innermost]);
            insert(number, innermost);
        } else {
            include(number);
        }
    }

    private void insert(double number, int free) {
        for (; free > 0 && extremes[free - 1] > number; free--) {
            extremes[free] = extremes[free - 1];
        }
        for (; free + 1 < held && extremes[free + 1] < number; free++) {
            extremes[free] = extremes[free + 1];
        }
        extremes[free] = number;
    }

    private void include(double number) {
        double before = number - mean;
        mean += before / ++count;
        squares += before * (number - mean);
        lowest = Math.min(lowest, number);
        highest = Math.max(highest, number);
    }

    /** Takes in the held numbers that are not wild, nearest first. Call it after the last {@link #add}. */
    Spread finish() {
        boolean enough = count >= extremes.length;
        double centre = mean;
        Arrays.stream(extremes, 0, held)
                .boxed()
                .sorted((a, b) -> Double.compare(Math.abs(a - centre), Math.abs(b - centre)))
                .forEach(number -> {
                    if (!enough || isConstant() || Math.abs(number - mean) <= WILD * deviation()) {
                        include(number);
                    }
                });
        held = 0;
        return this;
    }

    double mean() {
        return mean;
    }

    /** A constant gets 1, also if it differs by rounding. */
    double deviation() {
        return isConstant() ? 1 : Math.sqrt(squares / count);
    }

    /** Returns how many deviations the furthest number is from the mean. */
    double reach() {
        return count == 0 ? 0 : Math.max(highest - mean, mean - lowest) / deviation();
    }

    private boolean isConstant() {
        return !(Math.sqrt(squares / count) > 4 * Math.ulp(mean));
    }
}
