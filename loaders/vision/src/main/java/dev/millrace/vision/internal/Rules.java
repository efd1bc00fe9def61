package dev.millrace.vision.internal;

import java.util.Arrays;
import java.util.List;
import java.util.random.RandomGenerator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Checks one transform's arguments. NaN and infinity pass no check. */
public record Rules(String transform) {
    public static final double ANY = Double.MAX_VALUE;
    /** As a lower bound, means "more than 0". */
    public static final double POSITIVE = Double.MIN_VALUE;

    private static final int MAX_SIDE = 1 << 24;

    /** Numbers to draw from. */
    public record Range(double min, double max) {
        public double draw(RandomGenerator random) {
            return min == max ? min : min + (max - min) * random.nextDouble();
        }

        public double drawLogarithmically(RandomGenerator random) {
            return Math.exp(new Range(Math.log(min), Math.log(max)).draw(random));
        }

        public int drawWhole(RandomGenerator random) {
            return min == max ? (int) min : random.nextInt((int) min, (int) max + 1);
        }
    }

    public void require(boolean holds, String argument, String rule, Object value) {
        if (!holds) {
            throw new IllegalArgumentException(transform + ": " + argument + " must " + rule + ", got " + value);
        }
    }

    public double within(String argument, double value, double low, double high) {
        String rule = high == ANY
                ? (low == -ANY ? "finite" : low == POSITIVE ? "more than 0" : "at least " + plain(low))
                : low == POSITIVE
                        ? "more than 0 and at most " + plain(high)
                        : "from " + plain(low) + " to " + plain(high);
        require(value >= low && value <= high, argument, "be " + rule, plain(value));
        return value;
    }

    public int atLeastOne(String argument, int value) {
        return (int) within(argument, value, 1, ANY);
    }

    public double probability(double value) {
        return within("probability", value, 0, 1);
    }

    public Range range(String argument, double min, double max, double low, double high) {
        Range range = new Range(within(argument, min, low, high), within(argument, max, low, high));
        require(min <= max, argument, "not be swapped: min comes before max", plain(min) + " and " + plain(max));
        return range;
    }

    /** Returns height and width. */
    public int[] size(int[] size) {
        return each("size", size, List.of(1, 2), 1, MAX_SIDE).length == 1 ? new int[] {size[0], size[0]} : size.clone();
    }

    public int[] fill(int[] fill) {
        return each("fill", fill, List.of(1, 3), 0, 255);
    }

    /** Returns left, top, right and bottom. Two numbers are for the sides, and for top and bottom. */
    public int[] padding(int[] padding) {
        each("padding", padding, List.of(1, 2, 4), 0, MAX_SIDE);
        return IntStream.range(0, 4).map(side -> padding[side % padding.length]).toArray();
    }

    private int[] each(String argument, int[] values, List<Integer> counts, int low, int high) {
        require(
                counts.contains(values.length),
                argument,
                counts.stream().map(String::valueOf).collect(Collectors.joining(" or ", "be ", " numbers")),
                Arrays.toString(values));
        Arrays.stream(values).forEach(value -> within(argument, value, low, high));
        return values.clone();
    }

    private static String plain(double value) {
        return value == (double) (long) value ? Long.toString((long) value) : Double.toString(value);
    }
}
