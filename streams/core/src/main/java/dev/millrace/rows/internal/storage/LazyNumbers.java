package dev.millrace.rows.internal.storage;

import java.lang.reflect.Array;
import org.jspecify.annotations.Nullable;

/** The numbers of a {@link DenseStorage}, in runs of one length that are written only where they are needed, as into a batch's tensor. */
public abstract class LazyNumbers {
    private final Class<?> primitive;
    private final int runs;
    final int length;
    private volatile @Nullable Object joined;

    protected LazyNumbers(Class<?> primitive, int runs, int length) {
        this.primitive = primitive;
        this.runs = runs;
        this.length = length;
    }

    /** Writes every element of a run into an array. Any threads may call it at once. */
    protected abstract void write(int run, Object target, int at);

    /** Returns all runs in one array. A race only writes them twice. */
    public final Object joined() {
        Object all = joined;
        if (all == null) {
            all = Array.newInstance(primitive, Math.multiplyExact(runs, length));
            for (int run = 0; run < runs; run++) {
                write(run, all, run * length);
            }
            joined = all;
        }
        return all;
    }
}
