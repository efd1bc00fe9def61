package dev.millrace.vision.internal;

import dev.millrace.rows.DataException;
import dev.millrace.vision.Transform;
import java.util.Arrays;
import java.util.stream.IntStream;

/** The transforms that give floats. */
public final class Arithmetic {
    private Arithmetic() {}

    public static Transform normalize(String name, double[] means, double[] deviations, boolean unitRange) {
        Rules rules = new Rules(name);
        double most = unitRange ? 1 : Rules.ANY;
        rules.require(
                means.length == deviations.length && (means.length == 1 || means.length == 3),
                "mean and deviation",
                "both have 1 or 3 numbers",
                means.length + " and " + deviations.length);
        double[] mean = Arrays.stream(means)
                .map(each -> rules.within("mean", each, 0, most))
                .toArray();
        double[] deviation = Arrays.stream(deviations)
                .map(each -> rules.within("deviation", each, Rules.POSITIVE, most))
                .toArray();
        return (sample, random) -> {
            if (unitRange && !(sample.image() instanceof Floats)) {
                throw new DataException(
                        "normalize is for values from 0 to 1; put toTensor before it, or use normalizeLevels");
            }
            Floats floats = Floats.of(sample);
            if (floats.channels != mean.length) {
                throw new DataException(
                        name + " has " + mean.length + " means, and the image " + floats.channels + " channels");
            }
            return sample.with(floats.map((value, channel) -> (float) ((value - mean[channel]) / deviation[channel])));
        };
    }

    public static Transform linear(float[][] rows, float[] means) {
        Rules rules = new Rules("linearTransformation");
        float[][] matrix = Arrays.stream(rows).map(float[]::clone).toArray(float[][]::new);
        float[] mean = means.clone();
        int side = matrix.length;
        rules.atLeastOne("the matrix's side", side);
        for (float[] row : matrix) {
            rules.require(row.length == side, "matrix", "be square", side + " by " + row.length);
            IntStream.range(0, side).forEach(i -> rules.within("matrix", row[i], -Rules.ANY, Rules.ANY));
        }
        rules.require(mean.length == side, "mean", "have the matrix's side of " + side, mean.length);
        IntStream.range(0, side).forEach(i -> rules.within("mean", mean[i], -Rules.ANY, Rules.ANY));
        return (sample, random) -> {
            Floats floats = Floats.of(sample);
            float[] values = floats.values();
            if (values.length != side) {
                throw new DataException(
                        "linearTransformation has a side of " + side + ", and the image " + values.length + " values");
            }
            float[] product = new float[side];
            for (int i = 0; i < side; i++) {
                float centred = values[i] - mean[i];
                for (int j = 0; j < side; j++) {
                    product[j] += centred * matrix[i][j];
                }
            }
            return sample.with(floats.withValues(product));
        };
    }
}
