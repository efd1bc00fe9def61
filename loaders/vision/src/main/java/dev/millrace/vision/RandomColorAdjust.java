package dev.millrace.vision;

import dev.millrace.vision.internal.Choices;
import dev.millrace.vision.internal.Colors;
import dev.millrace.vision.internal.Raster;
import dev.millrace.vision.internal.Rules;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.random.RandomGenerator;

/** See {@link Images#randomColorAdjust}. A single number {@code n} means factors from {@code 1 - n}, or 0, to {@code 1 + n}. */
public final class RandomColorAdjust extends Configurable<RandomColorAdjust> {
    private Map<String, Transform> steps = Map.of();

    RandomColorAdjust() {
        super("randomColorAdjust");
    }

    public RandomColorAdjust brightness(double spread) {
        return brightness(lowest("brightness", spread), 1 + spread);
    }

    public RandomColorAdjust brightness(double min, double max) {
        return add("brightness", rules.range("brightness", min, max, 0, Rules.ANY), Colors::brightness);
    }

    public RandomColorAdjust contrast(double spread) {
        return contrast(lowest("contrast", spread), 1 + spread);
    }

    public RandomColorAdjust contrast(double min, double max) {
        return add("contrast", rules.range("contrast", min, max, 0, Rules.ANY), Colors::contrast);
    }

    public RandomColorAdjust saturation(double spread) {
        return saturation(lowest("saturation", spread), 1 + spread);
    }

    public RandomColorAdjust saturation(double min, double max) {
        return add("saturation", rules.range("saturation", min, max, 0, Rules.ANY), Colors::saturation);
    }

    /** Turns the hue by up to this share of the circle, either way. */
    public RandomColorAdjust hue(double most) {
        return hue(-rules.within("hue", most, 0, 0.5), most);
    }

    public RandomColorAdjust hue(double min, double max) {
        return add("hue", rules.range("hue", min, max, -0.5, 0.5), Colors::hue);
    }

    @Override
    public Sample apply(Sample sample, RandomGenerator random) {
        return Transform.compose(Choices.shuffled(steps.values(), random).toArray(Transform[]::new))
                .apply(sample, random);
    }

    private double lowest(String argument, double spread) {
        return Math.max(0, 1 - rules.within(argument, spread, 0, Rules.ANY));
    }

    private RandomColorAdjust add(String name, Rules.Range range, BiFunction<Raster, Double, Raster> operation) {
        Map<String, Transform> more = new TreeMap<>(steps);
        more.put(name, (sample, random) -> sample.with(operation.apply(Raster.of(sample), range.draw(random))));
        return with(copy -> copy.steps = more);
    }
}
