package dev.millrace.vision;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.DoubleFunction;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Each rule of each transform, just inside and just outside. */
class RulesTest {
    private static final double TINY = 1e-9;
    private static final int SIDE = 1 << 24;
    private static final Transform ANY = Images.invert();

    /** Tries the last values that pass, and the first that fail. */
    private static void rule(String transform, String argument, DoubleFunction<?> build, double[] good, double... bad) {
        Arrays.stream(good).forEach(value -> assertThat(build.apply(value)).isNotNull());
        for (double value : bad) {
            assertThatIllegalArgumentException()
                    .as("%s of %s", argument, value)
                    .isThrownBy(() -> build.apply(value))
                    .withMessageStartingWith(transform + ": ")
                    .withMessageContainingAll(argument, "must", "got");
        }
    }

    private static void real(String transform, String argument, DoubleFunction<?> build, double low, double high) {
        rule(
                transform,
                argument,
                build,
                new double[] {low, Math.min(high, 1e6)},
                low == TINY ? 0 : low - TINY,
                high + TINY,
                Double.NaN,
                Double.POSITIVE_INFINITY);
    }

    private static void whole(String transform, String argument, IntFunction<?> build, int low, int high) {
        rule(
                transform,
                argument,
                value -> build.apply((int) value),
                new double[] {low, high},
                low - 1,
                high == Integer.MAX_VALUE ? -1 : high + 1);
    }

    private static void range(
            String transform, String argument, BiFunction<Double, Double, ?> build, double low, double high) {
        real(transform, argument, value -> build.apply(value, value), low, high);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> build.apply(low + 0.2, low + 0.1))
                .withMessageContainingAll(transform, argument, "swapped");
    }

    private static void count(
            String transform, String argument, Function<int[], ?> build, double[] good, double... bad) {
        rule(
                transform,
                argument,
                count -> build.apply(
                        IntStream.generate(() -> 1).limit((long) count).toArray()),
                good,
                bad);
    }

    @Test
    void sizes() {
        Map.<String, Function<int[], ?>>of(
                        "centerCrop",
                        Images::centerCrop,
                        "fiveCrop",
                        Images::fiveCrop,
                        "tenCrop",
                        size -> Images.tenCrop(Images.Flip.VERTICAL, size),
                        "randomCrop",
                        Images::randomCrop,
                        "resize",
                        Images::resize,
                        "randomResize",
                        Images::randomResize,
                        "randomResizedCrop",
                        Images::randomResizedCrop,
                        "randomCropDecodeResize",
                        Images::randomCropDecodeResize)
                .forEach((name, build) -> {
                    whole(name, "size", side -> build.apply(new int[] {side}), 1, SIDE);
                    whole(name, "size", side -> build.apply(new int[] {1, side}), 1, SIDE);
                    count(name, "size", build, new double[] {1, 2}, 0, 3);
                });
    }

    @Test
    void probabilities() {
        Map.<String, DoubleFunction<?>>of(
                        "randomHorizontalFlip",
                        Images::randomHorizontalFlip,
                        "randomVerticalFlip",
                        Images::randomVerticalFlip,
                        "randomGrayscale",
                        Images::randomGrayscale,
                        "randomApply",
                        p -> Images.randomApply(p, ANY),
                        "randomPerspective",
                        p -> Images.randomPerspective(0, p),
                        "randomErasing",
                        Images::randomErasing,
                        "cutMixBatch",
                        p -> BatchMixing.cutMixBatch(2, BatchMixing.Layout.NCHW, 1, p))
                .forEach((name, build) -> real(name, "probability", build, 0, 1));
    }

    @Test
    void fillsAndPadding() {
        Map.<String, Function<int[], ?>>of(
                        "pad",
                        Images.pad(1)::fill,
                        "randomCrop",
                        Images.randomCrop(1)::fill,
                        "randomRotation",
                        Images.randomRotation(1)::fill,
                        "randomAffine",
                        Images.randomAffine(1)::fill)
                .forEach((name, build) -> {
                    whole(name, "fill", value -> build.apply(new int[] {0, 0, value}), 0, 255);
                    count(name, "fill", build, new double[] {1, 3}, 0, 2, 4);
                });
        Map.<String, Function<int[], ?>>of("pad", Images::pad, "randomCrop", Images.randomCrop(1)::padding)
                .forEach((name, build) -> {
                    whole(name, "padding", value -> build.apply(new int[] {0, value}), 0, SIDE);
                    count(name, "padding", build, new double[] {1, 2, 4}, 0, 3, 5);
                });
    }

    @Test
    void geometry() {
        double open = Double.POSITIVE_INFINITY;
        Map.of(
                        "randomResizedCrop",
                        Images.randomResizedCrop(1),
                        "randomCropDecodeResize",
                        Images.randomCropDecodeResize(1))
                .forEach((name, crop) -> {
                    range(name, "scale", crop::scale, 0, open);
                    range(name, "ratio", crop::ratio, TINY, open);
                    whole(name, "attempts", crop::attempts, 1, Integer.MAX_VALUE);
                });
        real("randomRotation", "degrees", Images::randomRotation, 0, open);
        rule(
                "randomRotation",
                "degrees",
                max -> Images.randomRotation(-5, max),
                new double[] {-5},
                -5.1,
                Double.NaN,
                open);
        rule(
                "randomRotation",
                "center",
                x -> Images.randomRotation(1).center(x, 0),
                new double[] {-5},
                Double.NaN,
                open);
        RandomAffine affine = Images.randomAffine(0);
        real("randomAffine", "degrees", Images::randomAffine, 0, open);
        rule("randomAffine", "degrees", max -> Images.randomAffine(-5, max), new double[] {-5}, -5.1, Double.NaN);
        range("randomAffine", "translate", affine::translate, -1, 1);
        range("randomAffine", "translate", (min, max) -> affine.translate(0, 0, min, max), -1, 1);
        range("randomAffine", "scale", affine::scale, TINY, open);
        real("randomAffine", "shear", affine::shear, TINY, open);
        rule("randomAffine", "shear", max -> affine.shear(-5, max), new double[] {-5}, -5.1, Double.NaN);
        rule("randomAffine", "shear", max -> affine.shear(0, 0, -5, max), new double[] {-5}, -5.1, open);
        real("randomPerspective", "distortion", distortion -> Images.randomPerspective(distortion, 1), 0, 1);
    }

    @Test
    void colours() {
        double open = Double.POSITIVE_INFINITY;
        RandomColorAdjust adjust = Images.randomColorAdjust();
        Map.<String, DoubleFunction<?>>of(
                        "brightness",
                        adjust::brightness,
                        "contrast",
                        adjust::contrast,
                        "saturation",
                        adjust::saturation)
                .forEach((name, build) -> real("randomColorAdjust", name, build, 0, open));
        Map.<String, BiFunction<Double, Double, ?>>of(
                        "brightness",
                        adjust::brightness,
                        "contrast",
                        adjust::contrast,
                        "saturation",
                        adjust::saturation)
                .forEach((name, build) -> range("randomColorAdjust", name, build, 0, open));
        real("randomColorAdjust", "hue", adjust::hue, 0, 0.5);
        range("randomColorAdjust", "hue", adjust::hue, -0.5, 0.5);
        range("randomColor", "factor", Images::randomColor, 0, open);
        range("randomSharpness", "factor", Images::randomSharpness, 0, open);
        rule("grayscale", "channels", channels -> Images.grayscale((int) channels), new double[] {1, 3}, 0, 2, 4);
        whole("randomPosterize", "bits", Images::randomPosterize, 1, 8);
        whole("randomPosterize", "bits", max -> Images.randomPosterize(4, max), 4, 8);
        whole("randomSolarize", "threshold", value -> Images.randomSolarize(value, value), 0, 255);
        whole("randomSolarize", "threshold", max -> Images.randomSolarize(9, max), 9, 255);
        real("autoContrast", "cutoff", Images::autoContrast, 0, 100);
        whole("autoContrast", "ignore", value -> Images.autoContrast(0, value), 0, 255);
    }

    @Test
    void arithmetic() {
        double open = Double.POSITIVE_INFINITY;
        double[] one = {1};
        real("rescale", "factor", factor -> Images.rescale(factor, -1), 0, open);
        rule("rescale", "shift", shift -> Images.rescale(1, shift), new double[] {-9}, Double.NaN, open);
        real("normalize", "mean", mean -> Images.normalize(new double[] {mean}, one), 0, 1);
        real("normalize", "deviation", deviation -> Images.normalize(one, new double[] {deviation}), TINY, 1);
        real("normalizeLevels", "mean", mean -> Images.normalizeLevels(new double[] {mean}, one), 0, open);
        real(
                "normalizeLevels",
                "deviation",
                deviation -> Images.normalizeLevels(one, new double[] {deviation}),
                TINY,
                open);
        rule("normalize", "mean and deviation", count -> Images.normalize(new double[(int) count], one), one, 0, 3);
        whole(
                "linearTransformation",
                "matrix",
                columns -> Images.linearTransformation(new float[2][columns], new float[2]),
                2,
                2);
        whole(
                "linearTransformation",
                "mean",
                length -> Images.linearTransformation(new float[2][2], new float[length]),
                2,
                2);
        rule(
                "linearTransformation",
                "matrix",
                value -> Images.linearTransformation(new float[][] {{(float) value}}, new float[1]),
                one,
                Double.NaN,
                open);
    }

    @Test
    void erasingMixingAndChoosing() {
        double open = Double.POSITIVE_INFINITY;
        RandomErasing erasing = Images.randomErasing(1);
        range("randomErasing", "scale", erasing::scale, 0, open);
        range("randomErasing", "ratio", erasing::ratio, TINY, open);
        real("randomErasing", "value", erasing::value, 0, 255);
        rule("randomErasing", "value", count -> erasing.value(new double[(int) count]), new double[] {1, 3}, 0, 2, 4);
        whole("randomErasing", "attempts", erasing::attempts, 1, Integer.MAX_VALUE);
        whole("cutout", "length", length -> Images.cutout(length, 1), 1, Integer.MAX_VALUE);
        whole("cutout", "patches", patches -> Images.cutout(1, patches), 1, Integer.MAX_VALUE);
        Map.<String, DoubleFunction<?>>of(
                        "mixUpBatch",
                        alpha -> BatchMixing.mixUpBatch(2, alpha),
                        "mixUp",
                        alpha -> BatchMixing.mixUp(2, 1, alpha),
                        "mixUpWithPrevious",
                        alpha -> BatchMixing.mixUpWithPrevious(2, 1, alpha),
                        "cutMixBatch",
                        alpha -> BatchMixing.cutMixBatch(2, BatchMixing.Layout.NHWC, alpha, 1))
                .forEach((name, build) -> real(name, "alpha", build, TINY, open));
        whole("mixUp", "batchSize", size -> BatchMixing.mixUp(2, size, 1), 1, Integer.MAX_VALUE);
        whole("mixUpBatch", "classes", classes -> BatchMixing.mixUpBatch(classes, 1), 2, Integer.MAX_VALUE);
        whole("uniformAugment", "count", count -> Images.uniformAugment(List.of(ANY, ANY), count), 1, 2);
        rule(
                "uniformAugment",
                "transforms",
                count -> Images.uniformAugment(Collections.nCopies((int) count, ANY), 1),
                new double[] {1},
                0);
        real("boundingBoxAugment", "share", share -> Images.boundingBoxAugment(ANY, share), 0, 1);
        List<Images.Chance> sure = List.of(new Images.Chance(ANY, 1));
        rule(
                "randomSelectSubpolicy",
                "policy",
                count -> Images.randomSelectSubpolicy(Collections.nCopies((int) count, sure)),
                new double[] {1},
                0);
        rule(
                "randomSelectSubpolicy",
                "policy[1]",
                count -> Images.randomSelectSubpolicy(List.of(sure, sure.subList(0, (int) count))),
                new double[] {1},
                0);
        real(
                "randomSelectSubpolicy",
                "policy[2][0]",
                p -> Images.randomSelectSubpolicy(List.of(sure, sure, List.of(new Images.Chance(ANY, p)))),
                0,
                1);
    }
}
