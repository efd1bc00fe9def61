package dev.millrace.features;

import dev.millrace.internal.Shown;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Tensor;
import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.stream.Collectors;

/**
 * What is to be predicted. Its component names are part of the stored format.
 *
 * @param classes empty for a number, which is standardised
 * @param kind how a predicted class is given back
 */
record Label(String column, Names classes, Kind kind, double mean, double deviation) {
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
        long[] codes = new long[rows.size()];
        float[] numbers = new float[rows.size()];
        Values.forEach(rows, column, (value, row) -> {
            if (value == null || Values.isMissing(value)) {
                throw new DataException("the label is missing; filter such rows out, or skip them as bad records");
            }
            if (classes.size() == 0) {
                numbers[row] = (float) ((Values.number(value) - mean) / deviation);
                if (Math.abs(numbers[row]) > Values.LARGEST) {
                    throw new DataException(Shown.value(value) + " is too large to be a label");
                }
            } else if ((codes[row] = classes.positionOf(Values.key(value))) < 0) {
                throw new DataException("the label " + Shown.value(value) + " is not one of " + describe());
            }
        });
        return Tensor.of(classes.size() == 0 ? numbers : codes);
    }

    Object valueOf(int code) {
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
