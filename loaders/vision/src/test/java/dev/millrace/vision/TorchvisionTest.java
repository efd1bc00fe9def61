package dev.millrace.vision;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.millrace.vision.internal.Colors;
import dev.millrace.vision.internal.Geometry;
import dev.millrace.vision.internal.Raster;
import dev.millrace.vision.internal.Resampler;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Compares pixels with torchvision's on two photographs. */
class TorchvisionTest {
    private static Transform tenCrops(Images.Flip flip) {
        return (sample, random) -> {
            Raster all = Raster.blank(70, 9, 3);
            List<Sample> crops = Images.tenCrop(flip, 7, 9).apply(sample);
            IntStream.range(0, 10).forEach(i -> all.paste(Raster.of(crops.get(i)), 7 * i, 0));
            assertThat(Images.fiveCrop(7, 9).apply(sample))
                    .map(crop -> crop.image().toTensor())
                    .isEqualTo(crops.stream()
                            .limit(5)
                            .map(crop -> crop.image().toTensor())
                            .toList());
            return sample.with(all);
        };
    }

    /** Moves the corners inwards by these amounts. */
    private static Transform perspective(int... inwards) {
        return (sample, random) -> Images.randomPerspective(0.5, 1).apply(sample, new Random() {
            private int next;

            @Override
            public int nextInt(int bound) {
                return inwards[next++ % inwards.length];
            }
        });
    }

    private static void compare(String name, Transform transform, Consumer<LongSummaryStatistics> check) {
        for (String photo : List.of("astronaut/", "coffee/")) {
            Raster original = Samples.pixels(photo + "original");
            Raster result = Raster.of(Samples.apply(transform, original, 0));
            check.accept(Samples.differences(
                    result.channels == 1 ? Colors.grey(result, 3) : result, Samples.pixels(photo + name)));
            assertThat(original.toTensor())
                    .isEqualTo(Samples.pixels(photo + "original").toTensor());
        }
    }

    static Stream<Arguments> exact() {
        return Stream.of(
                arguments("centerCrop", Images.centerCrop(21, 30)),
                arguments("centerCropLarger", Images.centerCrop(41, 31)),
                arguments("tenCrop", tenCrops(Images.Flip.HORIZONTAL)),
                arguments("tenCropVertical", tenCrops(Images.Flip.VERTICAL)),
                arguments("flipHorizontal", Images.randomHorizontalFlip(1)),
                arguments("flipVertical", Images.randomVerticalFlip(1)),
                arguments("padConstant", Images.pad(1, 2, 3, 4).fill(10, 20, 30)),
                arguments("padEdge", Images.pad(3, 2).border(Border.EDGE)),
                arguments("padReflect", Images.pad(3).border(Border.REFLECT)),
                arguments("padSymmetric", Images.pad(3).border(Border.SYMMETRIC)),
                arguments(
                        "padConstant",
                        Images.randomCrop(42, 52).padding(1, 2, 3, 4).fill(10, 20, 30)),
                arguments("padReflect", Images.randomCrop(42, 54).padding(3).border(Border.REFLECT)),
                arguments("posterize", Images.randomPosterize(3)),
                arguments("solarize", Images.randomSolarize(100, 100)),
                arguments("invert", Images.invert()),
                arguments("invert", Images.randomApply(1, Images.invert())),
                arguments("original", Images.randomApply(0, Images.invert())),
                arguments("equalize", Images.equalize()),
                arguments("nearest", Images.resize(24, 32).interpolation(Interpolation.NEAREST)));
    }

    @ParameterizedTest
    @MethodSource
    void exact(String name, Transform transform) {
        compare(
                name,
                transform,
                difference -> assertThat(difference.getMax()).as(name).isZero());
    }

    static Stream<Arguments> withinOneLevel() {
        return Stream.of(
                arguments("brightness", Images.randomColorAdjust().brightness(1.4, 1.4)),
                arguments("contrast", Images.randomColorAdjust().contrast(0.6, 0.6)),
                arguments("saturation", Images.randomColorAdjust().saturation(1.7, 1.7)),
                arguments("hue", Images.randomColorAdjust().hue(-0.2, -0.2)),
                arguments("color", Images.randomColor(0.3, 0.3)),
                arguments("sharpness", Images.randomSharpness(1.9, 1.9)),
                arguments("grayscale", Images.grayscale(1)),
                arguments("grayscale", Images.grayscale(3)),
                arguments("grayscale", Images.randomGrayscale(1)),
                arguments(
                        "autoContrast",
                        Transform.compose(Images.randomColorAdjust().brightness(0.5, 0.5), Images.autoContrast(0))),
                arguments("autoContrastCutoff", Images.autoContrast(5, 0, 1)));
    }

    @ParameterizedTest
    @MethodSource
    void withinOneLevel(String name, Transform transform) {
        compare(
                name,
                transform,
                difference -> assertThat(difference.getMax()).as(name).isLessThanOrEqualTo(1));
    }

    static Stream<Arguments> resampled() {
        RandomRotation rotation = Images.randomRotation(25, 25).interpolation(Interpolation.LINEAR);
        return Stream.of(
                arguments("shrink", Images.resize(26)),
                arguments("shrinkThreefold", Images.resize(13, 17)),
                arguments("shrinkSixfold", Images.resize(6, 8)),
                arguments("enlarge", Images.resize(50, 61)),
                arguments("cubic", Images.resize(25, 60).interpolation(Interpolation.CUBIC)),
                arguments("area", Images.resize(12, 16).interpolation(Interpolation.AREA)),
                // No crop of twice the area fits, so this is the centre.
                arguments(
                        "resizedCrop", Images.randomResizedCrop(25).scale(2, 2).ratio(1, 1)),
                arguments("rotate", rotation),
                arguments("rotateNearest", Images.randomRotation(-40, -40).fill(10, 20, 30)),
                arguments("rotateExpand", rotation.expand()),
                arguments("rotateQuarter", Images.randomRotation(90, 90).expand()),
                arguments("rotateAbout", rotation.center(10, 30)),
                arguments(
                        "affine",
                        Images.randomAffine(15, 15)
                                .translate(0.125, 0.125, -0.25, -0.25)
                                .scale(1.2, 1.2)
                                .shear(10, 10, -5, -5)
                                .interpolation(Interpolation.LINEAR)
                                .fill(10, 20, 30)),
                arguments("perspective", perspective(3)),
                arguments("perspectiveSkewed", perspective(1, 2, 3, 4, 5, 6, 7, 1)));
    }

    @ParameterizedTest
    @MethodSource
    void resampled(String name, Transform transform) {
        compare(
                name,
                transform,
                difference -> assertThat(difference.getAverage()).as(name).isLessThanOrEqualTo(1));
    }

    @Test
    void aShiftOfHalfAPixel_wouldBeNoticed() {
        Transform shift = (sample, random) -> Geometry.warp(
                sample, Geometry.scaleAndShift(1, 1, 0.5, 0), 36, 48, Interpolation.LINEAR, Geometry.BLACK);

        compare(
                "shrink",
                Transform.compose(shift, Images.resize(26)),
                difference -> assertThat(difference.getAverage()).isGreaterThan(2));
    }

    @Property(seed = "7", tries = 300)
    void theFastResize_agreesWithTheGeneralOne(
            @ForAll @IntRange(min = 1, max = 36) int rows,
            @ForAll @IntRange(min = 1, max = 48) int columns,
            @ForAll @IntRange(min = 1, max = 60) int height,
            @ForAll @IntRange(min = 1, max = 60) int width) {
        Raster grey = Colors.grey(Samples.pixels("astronaut/original"), 1);
        Function<Raster, Raster> resize = pixels -> Resampler.resize(
                pixels.crop(36 - rows, 48 - columns, rows, columns), height, width, Interpolation.LINEAR);

        assertThat(Samples.differences(resize.apply(Colors.grey(grey, 3)), Colors.grey(resize.apply(grey), 3))
                        .getMax())
                .isLessThanOrEqualTo(2);
    }
}
