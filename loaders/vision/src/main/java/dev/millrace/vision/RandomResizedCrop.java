package dev.millrace.vision;

import dev.millrace.vision.internal.Area;
import dev.millrace.vision.internal.Geometry;
import dev.millrace.vision.internal.Rules;
import java.util.random.RandomGenerator;

/** See {@link Images#randomResizedCrop} . */
public final class RandomResizedCrop extends Configurable<RandomResizedCrop> {
    private final int[] size;

    private Rules.Range scale = new Rules.Range(0.08, 1);
    private Rules.Range ratio = new Rules.Range(3 / 4.0, 4 / 3.0);
    private Interpolation interpolation = Interpolation.LINEAR;
    private int attempts = 10;

    RandomResizedCrop(String name, int[] size) {
        super(name);
        this.size = rules.size(size);
    }

    /** The crop's share of the area. The default is 0.08 to 1. */
    public RandomResizedCrop scale(double min, double max) {
        return with(copy -> copy.scale = rules.range("scale", min, max, 0, Rules.ANY));
    }

    /** The crop's width over its height. The default is 3/4 to 4/3. */
    public RandomResizedCrop ratio(double min, double max) {
        return with(copy -> copy.ratio = rules.range("ratio", min, max, Rules.POSITIVE, Rules.ANY));
    }

    public RandomResizedCrop interpolation(Interpolation kind) {
        return with(copy -> copy.interpolation = kind);
    }

    /** How often to draw a crop that may not fit, before taking the centre. The default is 10. */
    public RandomResizedCrop attempts(int count) {
        return with(copy -> copy.attempts = rules.atLeastOne("attempts", count));
    }

    @Override
    public Sample apply(Sample sample, RandomGenerator random) {
        return Geometry.frame(
                sample,
                (height, width) -> new Geometry.Frame(draw(height, width, random), size[0], size[1]),
                interpolation);
    }

    private Area draw(int height, int width, RandomGenerator random) {
        for (int attempt = 0; attempt < attempts; attempt++) {
            double area = scale.draw(random) * height * width;
            double shape = ratio.drawLogarithmically(random);
            int rows = (int) Math.rint(Math.sqrt(area / shape));
            int columns = (int) Math.rint(Math.sqrt(area * shape));
            if (rows > 0 && rows <= height && columns > 0 && columns <= width) {
                return new Area(random.nextInt(height - rows + 1), random.nextInt(width - columns + 1), rows, columns);
            }
        }
        int rows = (int) Math.max(1, Math.min(height, Math.rint(width / ratio.min())));
        int columns = (int) Math.max(1, Math.min(width, Math.rint(height * ratio.max())));
        return new Area((height - rows) / 2, (width - columns) / 2, rows, columns);
    }
}
