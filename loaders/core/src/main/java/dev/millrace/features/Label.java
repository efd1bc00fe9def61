package dev.millrace.features;

import dev.millrace.internal.Shown;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.internal.storage.ColumnView;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * What is to be predicted. Its component names are part of the stored format.
 *
 * @param classes empty for a number, which is standardised
 * @param kind how a predicted class is given back
 */
record Label(String column, Names classes, Kind kind, double mean, double deviation) {
    private static final String MISSING = "the label is missing; filter such rows out, or skip them as bad records";

    enum Kind {
        TEXT,
        WHOLE,
        BOOLEAN
    }

    /** Whole numbers are put in order of value, and other classes in order of name. */
    static Label ofClasses(String column, Collection<String> names, Kind kind) {
        Comparator<String> order = kind == Kind.WHOLE ? Comparator.comparing(Long::valueOf) : Comparator.naturalOrder();
        return new Label(column, new Names(names.stream().sorted(order).toList()), kind, 0, 1);
    }

    Tensor encode(Rows rows) {
        return Tensor.of(classes.size() == 0 ? standardized(rows) : codes(rows));
    }

    private float[] standardized(Rows rows) {
        double[] given = Quantities.oneEach(rows, column, Values::number);
        float[] numbers = new float[given.length];
        for (int row = 0; row < numbers.length; row++) {
            numbers[row] = (float) ((given[row] - mean) / deviation);
            if (Double.isNaN(given[row]) || Math.abs(numbers[row]) > Values.LARGEST) {
                throw Values.badRow(
                        rows,
                        column,
                        row,
                        Double.isNaN(given[row]) ? MISSING : shown(rows, row) + " is too large to be a label");
            }
        }
        return numbers;
    }

    private long[] codes(Rows rows) {
        int[] found = Keys.oneEach(rows, column, classes);
        long[] codes = new long[found.length];
        for (int row = 0; row < codes.length; row++) {
            if (found[row] < 0) {
                throw Values.badRow(
                        rows,
                        column,
                        row,
                        found[row] == ColumnView.NONE
                                ? MISSING
                                : "the label " + shown(rows, row) + " is not one of " + describe());
            }
            codes[row] = found[row];
        }
        return codes;
    }

    private String shown(Rows rows, int row) {
        return Shown.value(rows.column(column).get(row));
    }

    Prediction decode(float[] outputs) {
        if (outputs.length == 1 && classes.size() == 2) {
            return decode(new float[] {0, outputs[0]});
        }
        if (outputs.length != Math.max(1, classes.size())) {
            throw new IllegalArgumentException("The model must give " + Math.max(1, classes.size())
                    + " outputs for each row, got " + outputs.length);
        }
        if (classes.size() == 0) {
            return new Prediction(mean + deviation * outputs[0], Map.of());
        }
        int best = 0;
        for (int i = 1; i < outputs.length; i++) {
            best = outputs[i] > outputs[best] ? i : best;
        }
        double[] odds = new double[outputs.length];
        double sum = 0;
        for (int i = 0; i < odds.length; i++) {
            odds[i] = Math.exp((double) outputs[i] - outputs[best]);
            sum += odds[i];
        }
        Map<String, Double> probabilities = new LinkedHashMap<>();
        for (String name : classes.list()) {
            probabilities.put(name, odds[probabilities.size()] / sum);
        }
        return new Prediction(valueOf(best), Collections.unmodifiableMap(probabilities));
    }

    private Object valueOf(int code) {
        String name = classes.list().get(code);
        return switch (kind) {
            case TEXT -> name;
            case WHOLE -> Long.valueOf(name);
            case BOOLEAN -> Boolean.valueOf(name);
        };
    }

    String describe() {
        return classes.size() == 0
                ? String.format(Locale.ROOT, "a number (mean %.4g, deviation %.4g)", mean, deviation)
                : classes.list().stream()
                        .limit(10)
                        .map(Shown::value)
                        .collect(Collectors.joining(
                                ", ", classes.size() + " classes: ", classes.size() > 10 ? ", ..." : ""));
    }
}
