package dev.millrace.vision.internal;

import dev.millrace.vision.Box;
import dev.millrace.vision.Images;
import dev.millrace.vision.Interpolation;
import dev.millrace.vision.Pixels;
import dev.millrace.vision.Sample;
import dev.millrace.vision.Transform;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/** The transforms that choose whether, which or where others are applied. */
public final class Choices {
    private Choices() {}

    public static Transform sometimes(String name, double probability, Transform transform) {
        new Rules(name).probability(probability);
        return (sample, random) -> probability == 1 || (probability > 0 && random.nextDouble() < probability)
                ? transform.apply(sample, random)
                : sample;
    }

    public static Transform uniform(List<Transform> transforms, int count) {
        Rules rules = new Rules("uniformAugment");
        rules.require(!transforms.isEmpty(), "transforms", "not be empty", transforms);
        rules.within("count", count, 1, transforms.size());
        List<Transform> all = List.copyOf(transforms);
        return (sample, random) -> {
            for (Transform transform : shuffled(all, random).subList(0, count)) {
                sample = random.nextBoolean() ? transform.apply(sample, random) : sample;
            }
            return sample;
        };
    }

    public static Transform subpolicy(List<List<Images.Chance>> policy) {
        Rules rules = new Rules("randomSelectSubpolicy");
        rules.require(!policy.isEmpty(), "policy", "not be empty", policy);
        List<Transform> choices = new ArrayList<>();
        for (List<Images.Chance> steps : policy) {
            String position = "policy[" + choices.size() + "]";
            rules.require(!steps.isEmpty(), position, "not be empty", steps);
            choices.add(Transform.compose(IntStream.range(0, steps.size())
                    .mapToObj(i -> sometimes(
                            rules.transform(),
                            rules.within(
                                    "the probability of " + position + "[" + i + "]",
                                    steps.get(i).probability(),
                                    0,
                                    1),
                            steps.get(i).transform()))
                    .toArray(Transform[]::new)));
        }
        return (sample, random) -> choices.get(random.nextInt(choices.size())).apply(sample, random);
    }

    public static Transform insideBoxes(Transform transform, double share) {
        new Rules("boundingBoxAugment").within("share", share, 0, 1);
        return (sample, random) -> {
            Sample result = new Sample(
                    Raster.of(sample).copy(),
                    sample.boxes(),
                    sample.masks().stream()
                            .<Pixels>map(mask -> Raster.of(mask).copy())
                            .toList());
            // Rounded at random, so that an image with one box is still changed that share of the time.
            int count = Math.min(
                    sample.boxes().size(), (int) (share * sample.boxes().size() + random.nextDouble()));
            for (Box box : shuffled(sample.boxes(), random).subList(0, count)) {
                applyInside(result, Geometry.clip(box, Raster.of(result)), transform, random);
            }
            return result;
        };
    }

    private static void applyInside(Sample target, Box box, Transform transform, RandomGenerator random) {
        int top = Math.round(box.top());
        int left = Math.round(box.left());
        int height = Math.round(box.bottom()) - top;
        int width = Math.round(box.right()) - left;
        if (height > 0 && width > 0) {
            Sample part = Geometry.resize(
                    transform.apply(Geometry.crop(target, top, left, height, width), random),
                    height,
                    width,
                    Interpolation.LINEAR);
            int channels = Raster.of(target).channels;
            Raster.of(target)
                    .paste(
                            Raster.of(part).channels == channels
                                    ? Raster.of(part)
                                    : Colors.grey(Raster.of(part), channels),
                            top,
                            left);
            for (int i = 0; i < part.masks().size(); i++) {
                Raster.of(target.masks().get(i)).paste(Raster.of(part.masks().get(i)), top, left);
            }
        }
    }

    public static <T> List<T> shuffled(Collection<T> items, RandomGenerator random) {
        List<T> list = new ArrayList<>(items);
        for (int i = list.size() - 1; i > 0; i--) {
            Collections.swap(list, i, random.nextInt(i + 1));
        }
        return list;
    }
}
