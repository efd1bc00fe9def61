package dev.millrace.sampling;

import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/** How many rows or batches an epoch has: an exact number, an unknown one, or no end. */
public final class Length {
    /** The epoch may end, but nobody can say when without reading it. */
    public static final Length UNKNOWN = new Length(-1);

    /** The epoch never ends. */
    public static final Length UNBOUNDED = new Length(-2);

    private final long count;

    private Length(long count) {
        this.count = count;
    }

    public static Length of(long count) {
        if (count < 0) {
            throw new IllegalArgumentException("a length must not be negative, got " + count);
        }
        return new Length(count);
    }

    public boolean isExact() {
        return count >= 0;
    }

    public boolean isUnbounded() {
        return count == UNBOUNDED.count;
    }

    /**
     * Returns the exact number.
     *
     * @throws IllegalStateException if the length is unknown or unbounded
     */
    public long count() {
        if (!isExact()) {
            throw new IllegalStateException("The length is " + this + "; check isExact() before asking for count()");
        }
        return count;
    }

    /** Applies a function to an exact length, and leaves the other two as they are. */
    public Length map(LongUnaryOperator function) {
        return isExact() ? of(function.applyAsLong(count)) : this;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Length length && count == length.count;
    }

    @Override
    public int hashCode() {
        return Long.hashCode(count);
    }

    @Override
    public String toString() {
        return isExact() ? Long.toString(count) : isUnbounded() ? "unbounded" : "unknown";
    }
}
