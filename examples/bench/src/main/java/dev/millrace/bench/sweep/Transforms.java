package dev.millrace.bench.sweep;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.Tensor;
import dev.millrace.vision.Border;
import dev.millrace.vision.ImagePipeline;
import dev.millrace.vision.Images;
import dev.millrace.vision.Interpolation;
import dev.millrace.vision.Transform;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SplittableRandom;

/** Each image transform on one thread, from a decoded photograph. */
final class Transforms {
    private Transforms() {}

    static Map<String, Transform> all() {
        double[] mean = {0.485, 0.456, 0.406};
        Map<String, Transform> all = new LinkedHashMap<>();
        all.put("centerCrop", Images.centerCrop(200));
        all.put("randomCrop", Images.randomCrop(200).padding(8));
        all.put("pad", Images.pad(16).border(Border.REFLECT));
        all.put("resize", Images.resize(256));
        all.put("resize to a tenth", Images.resize(48));
        all.put("resize, cubic", Images.resize(256).interpolation(Interpolation.CUBIC));
        all.put("resize, nearest", Images.resize(256).interpolation(Interpolation.NEAREST));
        all.put("randomResizedCrop", Images.randomResizedCrop(160));
        all.put("randomHorizontalFlip", Images.randomHorizontalFlip(1));
        all.put("randomVerticalFlip", Images.randomVerticalFlip(1));
        all.put("randomRotation", Images.randomRotation(30));
        all.put("randomAffine", Images.randomAffine(30));
        all.put("randomPerspective", Images.randomPerspective(0.5, 1));
        all.put("brightness", Images.randomColorAdjust().brightness(0.4));
        all.put("contrast", Images.randomColorAdjust().contrast(0.4));
        all.put("saturation", Images.randomColorAdjust().saturation(0.4));
        all.put("hue", Images.randomColorAdjust().hue(0.1));
        all.put("randomSharpness", Images.randomSharpness(2, 2));
        all.put("grayscale", Images.grayscale(3));
        all.put("randomPosterize", Images.randomPosterize(3));
        all.put("randomSolarize", Images.randomSolarize(128, 128));
        all.put("autoContrast", Images.autoContrast(0));
        all.put("equalize", Images.equalize());
        all.put("invert", Images.invert());
        all.put("hwcToChw", Images.hwcToChw());
        all.put("normalize", Transform.compose(Images.toTensor(), Images.normalize(mean, mean)));
        all.put("randomErasing", Images.randomErasing(1));
        return all;
    }

    static Timing time(String name, Transform transform, Path photo) {
        Object pixels = requireNonNull(ImagePipeline.of().apply(photo).get("image"));
        ImagePipeline pipeline = ImagePipeline.of(transform);
        SplittableRandom random = new SplittableRandom(1);
        ByteBuffer batch = ByteBuffer.allocateDirect(1 << 23).order(ByteOrder.nativeOrder());
        return Timing.best(name, "one thread", Sweep.SMALL, 1, more -> {
            for (int i = 0; i < Sweep.SMALL && (i == 0 || more.test(1)); i++) {
                ((Tensor) requireNonNull(pipeline.apply(pixels, random).get("image"))).writeTo(batch.clear());
            }
        });
    }
}
