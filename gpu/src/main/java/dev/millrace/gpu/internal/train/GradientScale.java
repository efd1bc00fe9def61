package dev.millrace.gpu.internal.train;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;

/** How large a model's gradients have been, which tells a row that is an outlier from a model that has diverged. */
public final class GradientScale {
    /** An unclipped gradient of this many times the largest so far stalls Adam for tens of thousands of steps, and wrecks SGD. */
    private static final double SPIKE = 1e6;
    /** Learning makes gradients smaller, so this many times the first is divergence. */
    private static final double GROWTH = 1e4;

    private double first;
    private double largest;
    private double last;

    public boolean isKnown() {
        return first > 0;
    }

    /** Takes the largest norm among one step's gradients. */
    public void note(double norm) {
        first = isKnown() ? first : Math.max(1, norm);
        largest = Math.max(largest, norm);
        last = norm;
    }

    /** Returns the largest norm that is no spike. */
    public double tolerable() {
        return SPIKE * Math.max(1, largest);
    }

    /** Returns the largest norm that a sound model gives for rows that it has learned. */
    public double ordinary() {
        return isKnown() ? GROWTH * first : Double.MAX_VALUE;
    }

    public boolean wasLastOrdinary() {
        return last <= ordinary();
    }

    public void write(DataOutputStream out) throws IOException {
        out.writeDouble(first);
        out.writeDouble(largest);
        out.writeDouble(last);
    }

    public void read(DataInputStream in) throws IOException {
        first = in.readDouble();
        largest = in.readDouble();
        last = in.readDouble();
    }
}
