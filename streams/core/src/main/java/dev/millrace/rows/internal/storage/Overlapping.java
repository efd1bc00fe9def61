package dev.millrace.rows.internal.storage;

import java.lang.reflect.Array;
import org.jspecify.annotations.Nullable;

/**
 * Numbers that are stretches of another array, one after another. The stretches may overlap, as sliding windows do, and are copied only when all
 * are asked for.
 */
public final class Overlapping {
    final Object source;
    final int[] starts;
    final int length;
    private volatile @Nullable Object joined;

    /** The stretches of {@code source} must not change afterwards. */
    public Overlapping(Object source, int[] starts, int length) {
        this.source = source;
        this.starts = starts;
        this.length = length;
    }

    /** A race only copies them twice. */
    public Object joined() {
        Object all = joined;
        if (all == null) {
            all = Array.newInstance(source.getClass().getComponentType(), Math.multiplyExact(starts.length, length));
            for (int i = 0; i < starts.length; i++) {
                System.arraycopy(source, starts[i], all, i * length, length);
            }
            joined = all;
        }
        return all;
    }
}
