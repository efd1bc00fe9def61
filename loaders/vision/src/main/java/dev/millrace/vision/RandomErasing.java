package dev.millrace.vision;

import dev.millrace.vision.internal.Canvas;
import dev.millrace.vision.internal.Floats;
import dev.millrace.vision.internal.Rules;
import java.util.Arrays;
import java.util.random.RandomGenerator;

/** See {@link Images#randomErasing}. */
public final class RandomErasing extends Configurable<RandomErasing> {
    private final double probability;
    private Rules.Range scale = new Rules.Range(0.02, 0.33);
    private Rules.Range ratio = new Rules.Range(0.3, 3.3);
    /** Empty for noise. */
    private double[] value = {0};

    private boolean inPlace;
    private int attempts = 10;

    RandomErasing(double probability) {
        super("randomErasing");
        this.probability = rules.probability(probability);
    }

    /** The patch's share of the area. The default is 0.02 to 0.33. */
    public RandomErasing scale(double min, double max) {
        return with(copy -> copy.scale = rules.range("scale", min, max, 0, Rules.ANY));
    }

    /** The patch's height over its width. The default is 0.3 to 3.3. */
    public RandomErasing ratio(double min, double max) {
        return with(copy -> copy.ratio = rules.range("ratio", min, max, Rules.POSITIVE, Rules.ANY));
    }

    /** One value or three, from 0 to 255, in the image's own range. The default is 0. */
    public RandomErasing value(double... values) {
        rules.require(values.length == 1 || values.length == 3, "value", "be 1 or 3 numbers", Arrays.toString(values));
        return with(copy -> copy.value = Arrays.stream(values)
                .map(each -> rules.within("value", each, 0, 255))
                .toArray());
    }

    /** Erases with noise: uniform bytes, or floats from a standard normal distribution. */
    public RandomErasing randomValues() {
        return with(copy -> copy.value = new double[0]);
    }

    /** Overwrites the image that it is given, which saves a copy. That must not be a dataset's or a cache's own. */
    public RandomErasing inPlace() {
        return with(copy -> copy.inPlace = true);
    }

    /** How often to draw a patch that may not fit, before erasing nothing. The default is 10. */
    public RandomErasing attempts(int count) {
        return with(copy -> copy.attempts = rules.atLeastOne("attempts", count));
    }

    @Override
    public Sample apply(Sample sample, RandomGenerator random) {
        if (random.nextDouble() >= probability) {
            return sample;
        }
        Canvas canvas = Canvas.of(sample, inPlace);
        for (int attempt = 0; attempt < attempts; attempt++) {
            double area = scale.draw(random) * canvas.height() * canvas.width();
            double shape = ratio.drawLogarithmically(random);
            int height = (int) Math.rint(Math.sqrt(area * shape));
            int width = (int) Math.rint(Math.sqrt(area / shape));
            if (height < canvas.height() && width < canvas.width()) {
                canvas.paint(
                        random.nextInt(canvas.height() - height + 1),
                        random.nextInt(canvas.width() - width + 1),
                        height,
                        width,
                        channel -> value.length > 0
                                ? value[channel % value.length]
                                : canvas.image() instanceof Floats ? random.nextGaussian() : random.nextInt(256));
                break;
            }
        }
        return sample.with(canvas.image());
    }
}
