package dev.millrace.sampling.internal;

import dev.millrace.sampling.Sampler;
import java.util.PrimitiveIterator;

/** Another sampler's epochs, one after another without end. It must have a known length. */
public record RepeatedSampler(Sampler once) implements Sampler {
    /** Returns the epoch whose order a pass over a source that repeats has. */
    public static long epochOf(long epoch, long pass) {
        return pass == 0 ? epoch : Seeds.mix(epoch, pass) >>> 1;
    }

    @Override
    public PrimitiveIterator.OfLong indices(long epoch) {
        return indices(epoch, 0);
    }

    @Override
    public PrimitiveIterator.OfLong indices(long epoch, long start) {
        long size = once.length().count();
        return new PrimitiveIterator.OfLong() {
            private long pass = start / size;
            private PrimitiveIterator.OfLong current = once.indices(epochOf(epoch, pass), start % size);

            @Override
            public boolean hasNext() {
                return true;
            }

            @Override
            public long nextLong() {
                current = current.hasNext() ? current : once.indices(epochOf(epoch, ++pass));
                return current.nextLong();
            }
        };
    }
}
