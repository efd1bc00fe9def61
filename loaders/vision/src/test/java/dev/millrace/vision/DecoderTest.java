package dev.millrace.vision;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Tensor;
import dev.millrace.vision.internal.Header;
import dev.millrace.vision.internal.OpenCv;
import dev.millrace.vision.internal.Raster;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class DecoderTest {
    /** The native decoders report each damaged file on the process's own standard error, which the test runner cannot capture. */
    @BeforeAll
    static void silenceNativeDecoders() throws IOException {
        new FileOutputStream(FileDescriptor.err).close();
    }

    private static Raster decode(byte[] bytes, ColorMode mode) {
        return Raster.of(Images.decode(mode).apply(Sample.of(bytes), new SplittableRandom(0)));
    }

    static Stream<String> files() {
        return Samples.FILES.keySet().stream().filter(name -> name.startsWith("files/"));
    }

    @ParameterizedTest
    @MethodSource("files")
    void aFileAsCamerasAndEditorsSaveIt_matchesPillow(String name) {
        Raster pixels = Samples.pixels(name);
        Header header = Header.of(Samples.FILES.get(name));

        assertThat(Samples.differences(pixels, Samples.pixels(name.replace("files/", "expected/")))
                        .getMax())
                .isLessThanOrEqualTo(name.contains("CMYK") || name.equals("files/RGBA.tiff") ? 1 : 0);
        assertThat(List.of(header.height(), header.width())).containsExactly(18L, 24L);
    }

    @ParameterizedTest
    @MethodSource("files")
    void aCropFromBytes_equalsTheCropOfTheDecodedImage(String name) {
        Transform crop = Images.randomResizedCrop(9);
        Sample encoded = Sample.of(Samples.FILES.get(name));
        for (int seed = 0; seed < 20; seed++) {
            assertThat(Raster.of(crop.apply(encoded, new SplittableRandom(seed)))
                            .packed())
                    .isEqualTo(Raster.of(crop.apply(encoded.with(Raster.of(encoded)), new SplittableRandom(seed)))
                            .packed());
        }
    }

    @ParameterizedTest
    @MethodSource("files")
    void aFileThatIsCutShort_isAnError(String name) {
        byte[] bytes = Samples.FILES.get(name);
        for (int length : new int[] {0, 9, bytes.length / 2}) {
            assertThatThrownBy(() -> decode(Arrays.copyOf(bytes, length), ColorMode.RGB))
                    .isInstanceOf(DataException.class);
        }
    }

    @Test
    void aJpegWhoseDataRunsOutBeforeItsEndMark_isAnError_butAGreyOneIsNot() throws IOException {
        byte[] bytes = Samples.FILES.get("large.jpg").clone();
        System.arraycopy(bytes, bytes.length - 2, bytes, bytes.length / 2, 2);
        BufferedImage grey = new BufferedImage(8, 8, BufferedImage.TYPE_INT_RGB);
        grey.setRGB(0, 0, 8, 8, IntStream.generate(() -> 0x808080).limit(64).toArray(), 0, 8);
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        ImageIO.write(grey, "jpeg", file);

        assertThatThrownBy(() -> decode(bytes, ColorMode.RGB)).hasMessageContaining("cut short or corrupt");
        IntStream.range(0, 20)
                .forEach(seed -> assertThatThrownBy(() -> Images.randomResizedCrop(9)
                                .scale(0.01, 0.02)
                                .apply(Sample.of(bytes), new SplittableRandom(seed)))
                        .as("wherever a crop falls")
                        .hasMessageContaining("cut short or corrupt"));
        assertThat(decode(file.toByteArray(), ColorMode.RGB).data).containsOnly(128);
    }

    @Test
    void aProgressiveJpegWhoseDataRunsOut_isAnError() {
        byte[] whole = Samples.FILES.get("files/progressive.jpg");
        byte[] cut = Arrays.copyOf(whole, whole.length - 12);
        System.arraycopy(whole, whole.length - 2, cut, cut.length - 2, 2);

        assertThatThrownBy(() -> decode(cut, ColorMode.RGB)).hasMessageContaining("cut short or corrupt");
    }

    @Test
    void greyStaysExact_sixteenBitsAreScaled_andAMaskKeepsItsIndices() {
        assertThat(decode(Samples.FILES.get("grey.png"), ColorMode.GREY)
                        .toTensor()
                        .toLongArray())
                .containsExactly(0, 39, 128, 255);
        assertThat(decode(Samples.FILES.get("grey.png"), ColorMode.RGB).get(0, 1, 2))
                .isEqualTo(39);
        assertThat(decode(Samples.FILES.get("sixteen.png"), ColorMode.GREY)
                        .toTensor()
                        .toLongArray())
                .containsExactly(0, 1, 128, 255);
        assertThat(decode(Samples.FILES.get("mask.png"), ColorMode.INDICES)
                        .toTensor()
                        .toLongArray())
                .containsExactly(0, 20, 255);
        assertThatThrownBy(() -> decode(Samples.FILES.get("coffee/original"), ColorMode.INDICES))
                .hasMessageContaining("palette or grey");
    }

    @Test
    void tooManyPixels_areRefusedFromTheHeader() {
        byte[] bomb = ByteBuffer.wrap(Samples.FILES.get("grey.png").clone())
                .putInt(16, 16_385)
                .putInt(20, 16_384)
                .array();

        assertThatThrownBy(() -> decode(bomb, ColorMode.RGB))
                .hasMessageContaining("268435456 pixels, got 16384 by 16385");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8})
    void decodingLess_givesNearlyTheSameCrop_whicheverWayIsUp(int orientation) throws IOException {
        // Neither side is a multiple of 2, so the reduced image has a partial last row and column.
        Raster photo = Raster.of(Samples.apply(Images.resize(301, 411), Samples.pixels("astronaut/original"), 0));
        ByteArrayOutputStream plain = new ByteArrayOutputStream();
        ImageIO.write(ImageIO.read(new ByteArrayInputStream(OpenCv.png(photo))), "jpeg", plain);
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        file.write(HexFormat.of()
                .parseHex("ffd8ffe10022457869660000" + "4d4d002a00000008" + "0001" + "0112000300000001000" + orientation
                        + "0000" + "00000000"));
        file.write(plain.toByteArray(), 2, plain.size() - 2);
        Sample encoded = Sample.of(file.toByteArray());
        Sample decoded = Sample.of(encoded.pixels());
        for (Transform transform : List.of(
                Images.resize(16),
                Images.resize(60, 70),
                Images.randomResizedCrop(18).scale(0.5, 1),
                Images.randomCropDecodeResize(20))) {
            for (int seed = 0; seed < 3; seed++) {
                assertThat(Samples.differences(
                                        Raster.of(transform.apply(encoded, new SplittableRandom(seed))),
                                        Raster.of(transform.apply(decoded, new SplittableRandom(seed))))
                                .getAverage())
                        .isPositive()
                        .isLessThan(1);
            }
        }
        for (Transform exact : List.of(Images.resize(200), Images.resize(16).interpolation(Interpolation.NEAREST))) {
            assertThat(exact.apply(encoded, new SplittableRandom(0)).image().toTensor())
                    .isEqualTo(exact.apply(decoded, new SplittableRandom(0))
                            .image()
                            .toTensor());
        }
    }

    @Test
    void losslessJpeg_isResizedWhole() {
        // 64 by 64 in three channels. The code 0 repeats the pixel before, and 101 adds one, so each row rises from 128
        // to 191.
        String bits = ("000" + "101".repeat(3 * 63)).repeat(64);
        StringBuilder hex = new StringBuilder("ffd8" + "ffc30011080040004003" + "521100471100421100" + "ffc4001500"
                + "0101" + "00".repeat(14) + "0001" + "ffda000c03" + "520047004200" + "010000");
        for (int at = 0; at < bits.length(); at += 8) {
            hex.append("%02x".formatted(Integer.parseInt(bits.substring(at, at + 8), 2)));
        }
        Sample file = Sample.of(HexFormat.of().parseHex(hex + "ffd9"));
        assertThat(Images.resize(4)
                        .apply(file, new SplittableRandom(0))
                        .pixels()
                        .get(0, 3, 0))
                .isBetween(180, 185);
    }

    @Test
    void aCmykJpegWhoseDataRunsOut_isAnError() {
        byte[] bytes = files().filter(name -> name.contains("CMYK"))
                .map(Samples.FILES::get)
                .findFirst()
                .orElseThrow()
                .clone();
        System.arraycopy(bytes, bytes.length - 2, bytes, bytes.length * 3 / 4, 2);

        assertThatThrownBy(() -> decode(bytes, ColorMode.RGB)).hasMessageContaining("cut short or corrupt");
    }

    @Test
    void anOrientationStoredInFourBytes_isRead() {
        byte[] start = HexFormat.of()
                .parseHex("ffd8ffe1001e457869660000" + "4d4d002a00000008" + "0001" + "011200040000000100000006"
                        + "ffc00011080002000303");

        assertThat(Header.of(start).orientation()).isEqualTo(6);
    }

    @Test
    void transparentPixels_showTheBackgroundThatIsAskedFor() {
        byte[] file = Samples.FILES.get("files/RGBA.webp");
        Tensor onRed = (Tensor) ImagePipeline.of(Images.decode(ColorMode.RGB, 0xFF0000))
                .apply(file)
                .get("image");
        Tensor onWhite = (Tensor) ImagePipeline.of()
                .apply(Map.of("image", Map.of("bytes", file, "path", "a.webp")))
                .get("image");

        // Its top row is nearly clear.
        assertThat(onRed.toLongArray()[0]).isGreaterThan(245);
        assertThat(onRed.toLongArray()[1]).isLessThan(10);
        assertThat(onWhite.toLongArray()[1]).isGreaterThan(245);
    }

    @Test
    void anImageOfFloats_orAStructWithOnlyAPath_isRefused() {
        assertThatThrownBy(() -> Samples.pixels("floats.tiff")).hasMessageContaining("holds floats");
        Map<String, Object> onlyPath = new HashMap<>(Map.of("path", "a.png"));
        onlyPath.put("bytes", null);
        assertThatThrownBy(() -> ImagePipeline.of().apply(Map.of("image", onlyPath)))
                .hasMessageContaining("has only a path");
    }
}
