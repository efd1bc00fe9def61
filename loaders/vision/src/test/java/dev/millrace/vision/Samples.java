package dev.millrace.vision;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.vision.internal.Raster;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;

/** What {@code make_samples.py} wrote. */
final class Samples {
    static final Map<String, byte[]> FILES = new TreeMap<>();

    static {
        try (ZipInputStream zip = new ZipInputStream(Samples.class.getResourceAsStream("samples.zip"))) {
            for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
                FILES.put(entry.getName(), zip.readAllBytes());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Samples() {}

    static Raster pixels(String name) {
        return Raster.of(Sample.of(FILES.get(name)));
    }

    static Raster grey(int height, int width, int... values) {
        Raster pixels = Raster.blank(height, width, 1);
        for (int i = 0; i < pixels.data.length; i++) {
            pixels.data[i] = (byte) values[i % values.length];
        }
        return pixels;
    }

    static Sample apply(Transform transform, Image image, long seed) {
        return transform.apply(Sample.of(image), new SplittableRandom(seed));
    }

    static long[] values(Transform transform, Image image, long seed) {
        return apply(transform, image, seed).image().toTensor().toLongArray();
    }

    static LongSummaryStatistics differences(Raster actual, Raster expected) {
        assertThat(actual.toTensor().shape()).isEqualTo(expected.toTensor().shape());
        long[] a = actual.toTensor().toLongArray();
        long[] b = expected.toTensor().toLongArray();
        return IntStream.range(0, a.length)
                .mapToLong(i -> Math.abs(a[i] - b[i]))
                .summaryStatistics();
    }
}
