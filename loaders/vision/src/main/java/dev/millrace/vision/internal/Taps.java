package dev.millrace.vision.internal;

import dev.millrace.vision.Interpolation;

/**
 * For each pixel of a resized axis, the run of source pixels that it is a weighted sum of. The filter widens when the axis
 * shrinks, which is what antialiases.
 *
 * @param weights {@code count} for each pixel, adding up to exactly {@code 1 << bits}
 */
record Taps(int[] starts, int count, int[] weights) {
    static Taps of(Axis axis, Interpolation interpolation, int bits) {
        int from = axis.from();
        int to = axis.to();
        double scale = axis.scale();
        // The variance of a linear filter is a sixth of its reach squared, and averaging has added a twelfth.
        double stretch = Math.max(
                1, axis.isReduced() && interpolation == Interpolation.LINEAR ? Math.sqrt(scale * scale - 0.5) : scale);
        double reach = switch (interpolation) {
            case CUBIC -> 2 * stretch;
            case AREA -> (scale + 1) / 2;
            default -> stretch;
        };
        int count = (int) Math.min(from, Math.ceil(2 * reach));
        int[] starts = new int[to];
        int[] weights = new int[to * count];
        double[] exact = new double[count];
        for (int i = 0; i < to; i++) {
            double centre = axis.start() + (i + 0.5) * scale;
            starts[i] = Math.max(0, Math.min(from - count, (int) Math.floor(centre - reach + 0.5)));
            double sum = 0;
            for (int k = 0; k < count; k++) {
                double distance = Math.abs(starts[i] + k + 0.5 - centre);
                sum += switch (interpolation) {
                    case CUBIC -> cubic(distance / stretch);
                    case AREA -> Math.max(0, Math.min(Math.min(1, scale), reach - distance));
                    default -> Math.max(0, 1 - distance / stretch);
                };
                exact[k] = sum;
            }
            // Rounding the running sum keeps a flat image flat.
            for (int k = 0, before = 0; k < count; k++) {
                int upTo = (int) Math.round(exact[k] / sum * (1 << bits));
                weights[i * count + k] = upTo - before;
                before = upTo;
            }
        }
        return new Taps(starts, count, weights);
    }

    private static double cubic(double x) {
        return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? ((2.5 - 0.5 * x) * x - 4) * x + 2 : 0;
    }
}
