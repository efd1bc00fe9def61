package dev.millrace.vision;

import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Tensor;
import dev.millrace.streams.RandomFunction;
import dev.millrace.vision.internal.Rules;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import java.util.stream.DoubleStream;
import org.apache.commons.rng.sampling.distribution.ChengBetaSampler;
import org.jspecify.annotations.Nullable;

/**
 * Augmentations that mix a batch's rows, for {@code augmentBatches}. They take the columns {@code image} and {@code label}, and
 * give float32 images and soft labels of shape [rows, classes]. CutMix keeps bytes as bytes. Each row is mixed with the one after it. Other columns, masks and boxes too, pass unchanged.
 */
public final class BatchMixing {
    private BatchMixing() {}

    /** The order of a batch's dimensions. */
    public enum Layout {
        NHWC,
        NCHW
    }

    /** Blends each pair by a weight from Beta(alpha, alpha). */
    public static RandomFunction<Rows, Map<String, ?>> mixUpBatch(int classes, double alpha) {
        check("mixUpBatch", classes, alpha);
        return (rows, random) -> blend(rows, rows, classes, alpha, random);
    }

    /** Like {@link #mixUpBatch}, for batches of at most this size. */
    public static RandomFunction<Rows, Map<String, ?>> mixUp(int classes, int batchSize, double alpha) {
        check("mixUp", classes, alpha).atLeastOne("batchSize", batchSize);
        return (rows, random) -> blend(checkSize(rows, batchSize), rows, classes, alpha, random);
    }

    /**
     * Like {@link #mixUp}, with the rows of the batch before, for {@code augmentBatchesSerially}. The first batch of an epoch, or
     * after a resume, is mixed with itself.
     */
    public static Supplier<RandomFunction<Rows, Map<String, ?>>> mixUpWithPrevious(
            int classes, int batchSize, double alpha) {
        check("mixUpWithPrevious", classes, alpha).atLeastOne("batchSize", batchSize);
        return () -> {
            AtomicReference<@Nullable Rows> previous = new AtomicReference<>();
            return (rows, random) -> blend(
                    checkSize(rows, batchSize),
                    Objects.requireNonNullElse(previous.getAndSet(rows), rows),
                    classes,
                    alpha,
                    random);
        };
    }

    /** With this probability for each row, pastes in a rectangle of the other. Labels are weighted by the area that was pasted. */
    public static RandomFunction<Rows, Map<String, ?>> cutMixBatch(
            int classes, Layout layout, double alpha, double probability) {
        check("cutMixBatch", classes, alpha).probability(probability);
        return (rows, random) -> {
            Tensor images = rows.column(ImagePipeline.IMAGE).toTensor();
            int[] shape = images.shape();
            if (shape.length != 4 || shape[layout == Layout.NHWC ? 3 : 1] > 3) {
                throw new DataException(
                        "cutMixBatch expects " + layout + ", and the batch has the shape " + Arrays.toString(shape));
            }
            int height = shape[layout == Layout.NHWC ? 1 : 2];
            int width = shape[layout == Layout.NHWC ? 2 : 3];
            int planes = layout == Layout.NHWC ? 1 : shape[1];
            int step = layout == Layout.NHWC ? shape[3] : 1;
            float[] own = images.toFloatArray();
            float[] mixed = own.clone();
            double[] kept = new double[rows.size()];
            for (int row = 0; row < kept.length; row++) {
                double side = random.nextDouble() < probability ? Math.sqrt(1 - beta(alpha, random)) : 0;
                int[] ys = span(height, side, random);
                int[] xs = span(width, side, random);
                for (int plane = 0; plane < planes; plane++) {
                    for (int y = ys[0]; y < ys[1]; y++) {
                        int at = ((plane * height + y) * width + xs[0]) * step;
                        int size = planes * height * width * step;
                        System.arraycopy(
                                own,
                                (row + 1) % kept.length * size + at,
                                mixed,
                                row * size + at,
                                (xs[1] - xs[0]) * step);
                    }
                }
                kept[row] = 1 - (double) (ys[1] - ys[0]) * (xs[1] - xs[0]) / height / width;
            }
            Tensor pasted = Tensor.of(mixed, shape);
            return result(
                    rows,
                    rows,
                    images.element() == ElementType.UINT8 ? pasted.as(ElementType.UINT8) : pasted,
                    kept,
                    classes);
        };
    }

    private static int[] span(int size, double share, RandomGenerator random) {
        int centre = random.nextInt(size);
        int half = (int) (size * share / 2);
        return new int[] {Math.max(0, centre - half), Math.min(size, centre + half)};
    }

    private static Map<String, ?> blend(Rows rows, Rows others, int classes, double alpha, RandomGenerator random) {
        Tensor images = rows.column(ImagePipeline.IMAGE).toTensor();
        float[] mixed = images.toFloatArray();
        float[] other = others.column(ImagePipeline.IMAGE).toTensor().toFloatArray();
        int size = mixed.length / rows.size();
        if (other.length != size * others.size()) {
            throw new DataException("The images of two batches differ in size; resize them first");
        }
        double[] kept = DoubleStream.generate(() -> beta(alpha, random))
                .limit(rows.size())
                .toArray();
        for (int row = 0; row < kept.length; row++) {
            float weight = (float) kept[row];
            int from = (row + 1) % others.size() * size;
            for (int i = 0; i < size; i++) {
                mixed[row * size + i] = weight * mixed[row * size + i] + (1 - weight) * other[from + i];
            }
        }
        return result(rows, others, Tensor.of(mixed, images.shape()), kept, classes);
    }

    private static Map<String, ?> result(Rows rows, Rows others, Tensor images, double[] kept, int classes) {
        float[] labels = soft(rows, classes);
        float[] other = soft(others, classes);
        for (int i = 0; i < labels.length; i++) {
            int row = i / classes;
            labels[i] = (float) (kept[row] * labels[i]
                    + (1 - kept[row]) * other[(row + 1) % others.size() * classes + i % classes]);
        }
        Map<String, Object> columns = rows.columns();
        columns.put(ImagePipeline.IMAGE, images);
        columns.put(ImagePipeline.LABEL, Tensor.of(labels, rows.size(), classes));
        return columns;
    }

    /** Labels that are soft already stay so. */
    private static float[] soft(Rows rows, int classes) {
        Column column = rows.column(ImagePipeline.LABEL);
        if (column.denseType().shape().equals(List.of(classes))) {
            return column.toFloatArray();
        }
        long[] labels = column.as(ColumnType.INT64).toLongArray();
        float[] soft = new float[labels.length * classes];
        for (int row = 0; row < labels.length; row++) {
            if (labels[row] < 0 || labels[row] >= classes) {
                throw new DataException(
                        rows.origins().get(row),
                        "the label " + labels[row] + " is not from 0 to " + (classes - 1),
                        null);
            }
            soft[row * classes + (int) labels[row]] = 1;
        }
        return soft;
    }

    private static double beta(double alpha, RandomGenerator random) {
        return ChengBetaSampler.of(random::nextLong, alpha, alpha).sample();
    }

    private static Rows checkSize(Rows rows, int batchSize) {
        if (rows.size() > batchSize) {
            throw new DataException("mixUp was built for batches of " + batchSize + " rows, got " + rows.size());
        }
        return rows;
    }

    private static Rules check(String name, int classes, double alpha) {
        Rules rules = new Rules(name);
        rules.within("classes", classes, 2, Rules.ANY);
        rules.within("alpha", alpha, Rules.POSITIVE, Rules.ANY);
        return rules;
    }
}
