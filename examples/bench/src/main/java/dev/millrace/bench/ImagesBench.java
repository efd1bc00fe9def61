package dev.millrace.bench;

import ai.djl.Device;
import ai.djl.ndarray.NDManager;
import dev.millrace.gpu.DeviceBatches;
import dev.millrace.loaders.DataLoader;
import dev.millrace.vision.ImageFolder;
import dev.millrace.vision.ImagePipeline;
import dev.millrace.vision.Images;
import dev.millrace.vision.Pixels;
import dev.millrace.vision.Sample;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.LongStream;

/** JPEG files, an antialiased random resized crop to 224, a flip and normalising, in shuffled batches of 64. */
public final class ImagesBench {
    private ImagesBench() {}

    /** {@code millrace-cached} starts from decoded images in memory. */
    public static Map<String, Race.Rate> run(Path folder, boolean alsoCached, Race.Plan plan) {
        var training = ImagePipeline.of(
                Images.randomResizedCrop(224),
                Images.randomHorizontalFlip(0.5),
                Images.toTensor(),
                Images.normalize(new double[] {0.485, 0.456, 0.406}, new double[] {0.229, 0.224, 0.225}));
        var images = ImageFolder.of(folder);
        var loader = DataLoader.from(images)
                .augment(42, training)
                .shuffle(42)
                .batchSize(64)
                .build();
        try (NDManager manager = NDManager.newBaseManager(Device.cpu());
                DeviceBatches decoding = DeviceBatches.open(loader, manager)) {
            long checksum = Passes.checksum(loader, "image");
            Race race = new Race(images.size(), plan).enter("millrace", () -> Passes.touchEach(decoding, "image"));
            if (!alsoCached) {
                Passes.verify(loader, manager, "image", checksum);
                return race.run();
            }
            var cached = DataLoader.from(images)
                    .map(ImagePipeline.of())
                    .cache()
                    .augment(42, training)
                    .shuffle(42)
                    .batchSize(64)
                    .build();
            Passes.verify(cached, manager, "image", checksum);
            try (DeviceBatches fromCache = DeviceBatches.open(cached, manager)) {
                return race.enter("millrace-cached", () -> Passes.touchEach(fromCache, "image"))
                        .limit(
                                "decode-only",
                                () -> LongStream.range(0, images.size())
                                        .parallel()
                                        .filter(row -> decode(images, row).height() > 0)
                                        .count())
                        .run();
            }
        }
    }

    private static Pixels decode(ImageFolder images, long row) {
        return Sample.of(images.get(row).bytes()).pixels();
    }
}
