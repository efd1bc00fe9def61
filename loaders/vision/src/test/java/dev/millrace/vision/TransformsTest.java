package dev.millrace.vision;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.Run;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Tensor;
import dev.millrace.vision.internal.Colors;
import dev.millrace.vision.internal.Decoder;
import dev.millrace.vision.internal.Geometry;
import dev.millrace.vision.internal.Raster;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.DoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.assertj.core.data.Offset;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The pixels of the transforms that torchvision gives no fixed answer for. */
class TransformsTest {
    private static final Raster RGB =
            Raster.of(Tensor.uint8(new byte[] {0, 51, (byte) 255, (byte) 255, 102, 0}, 1, 2, 3));

    private static Set<String> outcomes(Transform transform, Image image) {
        return LongStream.range(0, 200)
                .mapToObj(seed -> Arrays.toString(Samples.values(transform, image, seed)))
                .collect(Collectors.toSet());
    }

    private static Tensor tensor(Image image, Transform... steps) {
        return Samples.apply(Transform.compose(steps), image, 0).image().toTensor();
    }

    @Test
    void floats_areScaledNormalisedAndReordered() {
        double[] mean = {0, 0.2, 1};
        double[] deviation = {1, 0.1, 0.5};
        Transform identity = Images.linearTransformation(
                IntStream.range(0, 6)
                        .mapToObj(i -> {
                            float[] row = new float[6];
                            row[i] = 1;
                            return row;
                        })
                        .toArray(float[][]::new),
                new float[6]);

        assertThat(tensor(RGB, Images.toTensor())).isEqualTo(Tensor.of(new float[] {0, 1, 0.2f, 0.4f, 1, 0}, 3, 1, 2));
        assertThat(tensor(RGB, Images.hwcToChw()))
                .isEqualTo(
                        Tensor.of(new int[] {0, 255, 51, 102, 255, 0}, 3, 1, 2).as(ElementType.UINT8));
        assertThat(tensor(RGB, Images.rescale(2, -1)).toFloatArray()).containsExactly(-1, 101, 509, 509, 203, -1);
        assertThat(tensor(
                                RGB,
                                Images.normalizeLevels(new double[] {1, 51, 5}, new double[] {2, 51, 5}),
                                identity,
                                Images.hwcToChw())
                        .toFloatArray())
                .containsExactly(-0.5f, 127, 0, 1, 50, -1);
        assertThat(tensor(RGB, Images.toTensor(), Images.normalize(mean, deviation))
                        .toFloatArray())
                .containsExactly(new float[] {0, 1, 0, 2, 0, -2}, Offset.offset(1e-6f))
                .isEqualTo(tensor(RGB, Images.toTensor(), identity, Images.normalize(mean, deviation))
                        .toFloatArray());
        assertThat(tensor(
                                Samples.grey(1, 2, 3, 5),
                                Images.linearTransformation(new float[][] {{1, 2}, {3, 4}}, new float[] {1, 1}))
                        .toFloatArray())
                .containsExactly(14, 20);
        assertThatThrownBy(() -> tensor(RGB, Images.normalize(mean, deviation)))
                .hasMessageContaining("put toTensor before it");
        assertThatThrownBy(() -> tensor(Samples.grey(1, 1, 0), Images.normalizeLevels(mean, deviation)))
                .hasMessageContaining("3 means");
        assertThatThrownBy(() -> tensor(Samples.grey(1, 1, 0), identity)).hasMessageContaining("side of 6");
        assertThatThrownBy(() -> tensor(RGB, Images.toTensor(), Images.invert()))
                .hasMessageContaining("before toTensor");
    }

    @Test
    void randomChoices_reachEveryOutcomeAndNoOther() {
        Raster line = Samples.grey(1, 3, 1, 2, 3);
        Transform flip = Images.randomHorizontalFlip(1);

        assertThat(outcomes(Images.randomCrop(1, 2), line)).containsOnly("[1, 2]", "[2, 3]");
        assertThat(outcomes(Images.randomCrop(1, 4).padIfNeeded().fill(9), line))
                .containsOnly("[9, 1, 2, 3]", "[1, 2, 3, 9]");
        assertThatThrownBy(() -> tensor(line, Images.randomCrop(2))).hasMessageContaining("smaller than the crop");
        assertThat(outcomes(Images.randomResize(1, 2), Samples.grey(1, 4, 0, 0, 80, 160)))
                .containsOnly("[0, 160]", "[11, 103]", "[4, 110]", "[0, 120]");
        assertThat(outcomes(Images.randomPosterize(1, 2), Samples.grey(1, 1, 255)))
                .containsOnly("[128]", "[192]");
        assertThat(outcomes(Images.uniformAugment(List.of(flip, Images.invert()), 1), line))
                .containsOnly("[1, 2, 3]", "[3, 2, 1]", "[254, 253, 252]");
        assertThat(outcomes(
                        Images.randomSelectSubpolicy(List.of(
                                List.of(new Images.Chance(flip, 1), new Images.Chance(Images.invert(), 0.5)),
                                List.of(new Images.Chance(flip, 0)))),
                        line))
                .containsOnly("[1, 2, 3]", "[3, 2, 1]", "[252, 253, 254]");
        assertThat(outcomes(Images.cutout(2, 1), line)).containsOnly("[0, 2, 3]", "[0, 0, 3]", "[1, 0, 0]");
        assertThat(line.data).containsExactly(1, 2, 3);
    }

    @Test
    void erasing_paintsOneRectangle_andTheInputOnlyOnRequest() {
        Raster image = Samples.grey(3, 3, 1);
        RandomErasing erasing =
                Images.randomErasing(1).scale(4 / 9.0, 4 / 9.0).ratio(1, 1).value(7);

        assertThat(outcomes(erasing, image)).hasSize(4).contains("[7, 7, 1, 7, 7, 1, 1, 1, 1]");
        assertThat(outcomes(Transform.compose(Images.rescale(1, 0), Images.hwcToChw(), erasing), image))
                .isEqualTo(outcomes(erasing, image));
        assertThat(outcomes(erasing.randomValues(), image)).hasSize(200);
        assertThat(image.data).containsOnly(1);
        assertThat(tensor(image, erasing.inPlace())).isEqualTo(image.toTensor());
        assertThat(image.data).contains(7);
    }

    static Stream<Transform> geometric() {
        return Stream.of(
                Images.centerCrop(50, 70),
                Images.randomCrop(60, 70).padding(3).fill(99),
                Images.pad(1, 2, 3, 4).fill(99),
                Images.resize(37, 111).interpolation(Interpolation.CUBIC),
                Images.randomResize(90),
                Images.randomResizedCrop(77).scale(0.5, 1),
                Images.randomCropDecodeResize(77).scale(0.5, 1),
                Images.randomHorizontalFlip(1),
                Images.randomVerticalFlip(1),
                Images.randomRotation(40).interpolation(Interpolation.CUBIC).fill(99),
                Images.randomRotation(40).expand(),
                Images.randomAffine(20)
                        .translate(-0.1, 0.1)
                        .scale(0.8, 1.2)
                        .shear(9)
                        .interpolation(Interpolation.LINEAR),
                Images.randomPerspective(0.3, 1),
                (sample, random) ->
                        Images.tenCrop(Images.Flip.HORIZONTAL, 55).apply(sample).get(random.nextInt(10)));
    }

    @ParameterizedTest
    @MethodSource("geometric")
    void boxesAndMasks_moveWithTheImage(Transform transform) {
        Raster mask = Raster.blank(60, 80, 1);
        mask.paste(Samples.grey(18, 20, 20), 20, 28);
        Sample sample = new Sample(
                Colors.map(mask, (value, channel) -> 12 * value), List.of(new Box(28, 20, 48, 38)), List.of(mask));
        for (int seed = 0; seed < 5; seed++) {
            Sample moved = transform.apply(sample, new SplittableRandom(seed));

            assertThat(Raster.of(moved.masks().get(0)).packed()).containsOnly(0, 20);
            for (Box found : List.of(around(Raster.of(moved.masks().get(0)), 10), around(Raster.of(moved), 120))) {
                assertThat(found)
                        .usingRecursiveComparison()
                        .withEqualsForType((a, b) -> Math.abs(a - b) <= 1.5, Float.class)
                        .isEqualTo(moved.boxes().get(0));
            }
        }
    }

    private static Box around(Raster pixels, int least) {
        int[] bright = IntStream.range(0, pixels.height * pixels.width)
                .filter(i -> pixels.get(i / pixels.width, i % pixels.width, 0) >= least)
                .toArray();
        var xs = Arrays.stream(bright).map(i -> i % pixels.width).summaryStatistics();
        var ys = Arrays.stream(bright).map(i -> i / pixels.width).summaryStatistics();
        return new Box(xs.getMin(), ys.getMin(), xs.getMax() + 1, ys.getMax() + 1);
    }

    @Test
    void boundingBoxAugment_changesOnlyTheInsideOfItsShare() {
        Sample sample = new Sample(
                Samples.grey(1, 5, 1, 2, 3, 4, 5),
                List.of(new Box(0, 0, 2, 1), new Box(3, 0, 5, 1)),
                List.of(Samples.grey(1, 5, 20, 0)));
        DoubleFunction<Sample> flipped = share ->
                Images.boundingBoxAugment(Images.randomHorizontalFlip(1), share).apply(sample, new SplittableRandom(1));

        assertThat(Raster.of(flipped.apply(1)).data).containsExactly(2, 1, 3, 5, 4);
        assertThat(Raster.of(flipped.apply(1).masks().get(0)).data).containsExactly(0, 20, 20, 20, 0);
        assertThat(Arrays.toString(Raster.of(flipped.apply(0.5)).data)).isIn("[2, 1, 3, 4, 5]", "[1, 2, 3, 5, 4]");
        assertThat(Raster.of(sample).data).containsExactly(1, 2, 3, 4, 5);
    }

    /** Each image is flat at its label's number, so its mean must equal its soft label's. */
    private static Rows flat(BatchMixing.Layout layout, long... labels) {
        float[] values = new float[labels.length * 3 * 70];
        IntStream.range(0, values.length).forEach(i -> values[i] = (float) labels[i / 210]);
        return Rows.of(Map.of(
                "image",
                layout == BatchMixing.Layout.NCHW
                        ? Tensor.of(values, labels.length, 3, 7, 10)
                        : Tensor.of(values, labels.length, 7, 10, 3),
                "label",
                labels));
    }

    @Test
    void mixUpWithPrevious_inALoader_startsAfreshInEachEpoch() {
        var loader = DataLoader.from(Dataset.of(flat(BatchMixing.Layout.NCHW, 0, 1, 2, 3)))
                .batchSize(1)
                .augmentBatchesSerially(1, BatchMixing.mixUpWithPrevious(4, 1, 8))
                .build();

        try (Run run = loader.open()) {
            for (int epoch = 0; epoch < 2; epoch++) {
                assertThat(run)
                        .extracting(batch -> {
                            double[] shares = batch.column("label").toDoubleArray();
                            return IntStream.range(0, 4)
                                    .filter(label -> shares[label] > 0)
                                    .boxed()
                                    .toList();
                        })
                        .containsExactly(List.of(0), List.of(0, 1), List.of(1, 2), List.of(2, 3));
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void mixedLabels_weighExactlyWhatWasMixedIn(BatchMixing.Layout layout) throws Exception {
        var withPrevious = BatchMixing.mixUpWithPrevious(4, 3, 1).get();
        withPrevious.apply(flat(layout, 3), new SplittableRandom(1));
        for (var mixing : List.of(
                withPrevious,
                BatchMixing.mixUpBatch(4, 1),
                BatchMixing.mixUp(4, 3, 1),
                BatchMixing.cutMixBatch(4, layout, 1, 1))) {
            Rows mixed = Rows.of(mixing.apply(flat(layout, 0, 1, 2), new SplittableRandom(2)));

            assertThat(mixed)
                    .anyMatch(row -> Arrays.stream(row.getTensor("label").toDoubleArray())
                            .allMatch(share -> share < 1))
                    .allSatisfy(row -> {
                        double[] shares = row.getTensor("label").toDoubleArray();
                        assertThat(Arrays.stream(shares).sum()).isCloseTo(1, Offset.offset(1e-6));
                        assertThat(Arrays.stream(row.getTensor("image").toDoubleArray())
                                        .average()
                                        .orElseThrow())
                                .isCloseTo(shares[1] + 2 * shares[2] + 3 * shares[3], Offset.offset(1e-5));
                        assertThat(shares[3] > 0).isEqualTo(mixing.equals(withPrevious));
                    });
        }
    }

    @Test
    void aQuarterTurn_ofAnOddByEvenImage_losesNoRow() {
        Raster rows =
                Samples.grey(9, 12, IntStream.range(0, 108).map(i -> i / 12 + 1).toArray());

        assertThat(Arrays.stream(Samples.values(Images.randomRotation(90, 90), rows, 1))
                        .distinct())
                .contains(1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L, 9L);
    }

    @Test
    void aFlippedLine_keepsItsLength_andAMaskMustFitItsImage() {
        Tensor image = Tensor.uint8(new byte[200], 10, 20);

        assertThat(ImagePipeline.of(Images.randomHorizontalFlip(1))
                        .boxes("b")
                        .apply(Map.of("image", image, "b", List.of(new Box(2, 1, 2, 8))), new SplittableRandom(1))
                        .get("b"))
                .isEqualTo(Tensor.of(new float[] {18, 1, 18, 8}, 1, 4));
        assertThatThrownBy(() -> ImagePipeline.of()
                        .masks("m")
                        .apply(Map.of("image", image, "m", Tensor.uint8(new byte[200], 20, 10))))
                .hasMessageContainingAll("\"m\"", "20 by 10");
        assertThatThrownBy(() -> Decoder.decode(Samples.FILES.get("coffee/original"), ColorMode.INDICES))
                .hasMessageContaining("a mask must be");
    }

    @Test
    void aFlip_mirrorsEveryColumn_ofNarrowImagesAndOfCrops() {
        Raster whole = Raster.blank(3, 6, 3);
        new SplittableRandom(0).nextBytes(whole.data);
        for (int left = 0; left < whole.width; left++) {
            Raster part = whole.crop(0, left, 3, whole.width - left);
            int[] backwards =
                    IntStream.iterate(part.width - 1, x -> x >= 0, x -> x - 1).toArray();

            assertThat(Geometry.flip(part, true, false).data)
                    .isEqualTo(part.pick(new int[] {0, 1, 2}, backwards, Geometry.BLACK).data);
        }
    }
}
