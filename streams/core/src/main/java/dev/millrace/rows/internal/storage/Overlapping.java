package dev.millrace.rows.internal.storage;

/** Stretches of an array that may overlap, as sliding windows do. */
public final class Overlapping extends LazyNumbers {
    final Object source;
    final int[] starts;

    /** The stretches of {@code source} must not change afterwards. */
    public Overlapping(Object source, int[] starts, int length) {
        super(source.getClass().getComponentType(), starts.length, length);
        this.source = source;
        this.starts = starts;
    }

    @Override
    protected void write(int run, Object target, int at) {
        System.arraycopy(source, starts[run], target, at, length);
    }
}
