package dev.millrace.vision;

import dev.millrace.vision.internal.Geometry;
import java.util.random.RandomGenerator;

/** See {@link Images#pad}. */
public final class Pad extends Configurable<Pad> {
    private final int[] padding;
    private int[] fill = Geometry.BLACK;
    private Border border = Border.CONSTANT;

    Pad(int[] padding) {
        super("pad");
        this.padding = rules.padding(padding);
    }

    /** One value or three, for a constant border. The default is black. */
    public Pad fill(int... values) {
        return with(copy -> copy.fill = rules.fill(values));
    }

    public Pad border(Border kind) {
        return with(copy -> copy.border = kind);
    }

    @Override
    public Sample apply(Sample sample, RandomGenerator random) {
        return Geometry.pad(sample.with(sample.pixels()), padding, border, fill);
    }
}
