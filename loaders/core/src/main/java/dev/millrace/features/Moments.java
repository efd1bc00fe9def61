package dev.millrace.features;

import java.util.stream.IntStream;

/** The mean and standard deviation of each place in a column's numbers, by Welford's method. */
final class Moments {
    private long[] counts = {};
    private double[] means = {};
    private double[] squares = {};
    boolean hasGaps;
    boolean varies;

    /** Adds a row. Rows of another length than the first only set {@link #varies}. */
    void add(double[] numbers) {
        if (counts.length == 0 && !varies && numbers.length > 0 && numbers.length < Encoding.MAX_WIDTH) {
            counts = new long[numbers.length];
            means = new double[numbers.length];
            squares = new double[numbers.length];
        }
        varies |= numbers.length != counts.length || numbers.length == 0;
        for (int i = 0; i < numbers.length && !varies; i++) {
            hasGaps |= Double.isNaN(numbers[i]);
            if (Double.isFinite(numbers[i])) {
                double before = numbers[i] - means[i];
                means[i] += before / ++counts[i];
                squares[i] += before * (numbers[i] - means[i]);
            }
        }
    }

    double[] means() {
        return means.clone();
    }

    /** A constant gets 1, also if it differs by rounding. */
    double[] deviations() {
        return IntStream.range(0, means.length)
                .mapToDouble(i -> Math.sqrt(squares[i] / counts[i]) > 4 * Math.ulp(means[i])
                        ? Math.sqrt(squares[i] / counts[i])
                        : 1)
                .toArray();
    }
}
