package dev.millrace.gpu.internal.metrics;

import java.util.Arrays;

/** The places of a {@link Task}'s tally that are not 0. Its component names are part of the checkpoint format. */
record Tally(int[] places, double[] values) {
    static final Tally NONE = new Tally(new int[0], new double[0]);

    static Tally of(double[] all) {
        int[] places = new int[all.length];
        double[] values = new double[all.length];
        int count = 0;
        for (int place = 0; place < all.length; place++) {
            places[count] = place;
            values[count] = all[place];
            count += all[place] != 0 ? 1 : 0;
        }
        return new Tally(Arrays.copyOf(places, count), Arrays.copyOf(values, count));
    }

    void addTo(double[] all) {
        for (int i = 0; i < places.length; i++) {
            all[places[i]] += values[i];
        }
    }

    boolean hasOnlyFinite() {
        double sum = 0;
        for (double value : values) {
            sum += value;
        }
        return Double.isFinite(sum);
    }

    long bytes() {
        return (long) places.length * (Integer.BYTES + Double.BYTES);
    }
}
