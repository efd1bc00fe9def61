package dev.millrace.features;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The {@link Spread} of each place in a column's numbers, over the rows of the usual length. */
final class Moments {
    /** Rows of any further length are only counted. */
    private static final int LENGTHS = 4;

    private final Map<Integer, OfLength> byLength = new HashMap<>();
    private long rows;
    boolean hasGaps;

    private static final class OfLength {
        final List<Spread> places;
        long rows;

        OfLength(int length) {
            places = Stream.generate(Spread::new).limit(length).toList();
        }
    }

    /** Whether so few of the rows are different that they are taken for bad records: one in a hundred rows, and then one in a thousand. */
    static boolean isNearlyAll(long alike, long rows) {
        return alike > 0 && rows - alike <= (rows < 100 ? 0 : Math.max(1, rows / 1000));
    }

    void add(double[] numbers) {
        rows++;
        OfLength same = byLength.get(numbers.length);
        if (same == null) {
            if (numbers.length == 0 || numbers.length >= Encoding.MAX_WIDTH || byLength.size() == LENGTHS) {
                return;
            }
            same = new OfLength(numbers.length);
            byLength.put(numbers.length, same);
        }
        same.rows++;
        for (int i = 0; i < numbers.length; i++) {
            hasGaps |= Double.isNaN(numbers[i]);
            if (Double.isFinite(numbers[i])) {
                same.places.get(i).add(numbers[i]);
            }
        }
    }

    boolean lengthsDiffer() {
        return byLength.values().stream().noneMatch(same -> same.rows == rows);
    }

    long rows() {
        return rows;
    }

    /** Returns nothing if the rows have no usual length. Call it after the last {@link #add}. */
    List<Spread> places() {
        return byLength.values().stream()
                .max(Comparator.comparingLong(same -> same.rows))
                .filter(usual -> isNearlyAll(usual.rows, rows))
                .map(usual -> usual.places.stream().map(Spread::finish).toList())
                .orElse(List.of());
    }
}
