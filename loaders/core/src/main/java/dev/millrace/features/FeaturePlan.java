package dev.millrace.features;

import dev.millrace.Internal;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Which column to predict, and how to encode the others. Immutable. Whatever is not stated is chosen from the training rows.
 *
 * <pre>{@code
 * Features features = training.fit(FeaturePlan.predicting("price").drop("note"));
 * }</pre>
 */
public final class FeaturePlan {
    private final LabelFit.Wanted label;
    private final Map<String, Encoding> encodings;

    private FeaturePlan(LabelFit.Wanted label, Map<String, Encoding> encodings) {
        this.label = label;
        this.encodings = encodings;
    }

    /** The label is a class if it is text, a boolean, or a whole number with at most 20 values, and otherwise a quantity. */
    public static FeaturePlan predicting(String label) {
        return new FeaturePlan(new LabelFit.Wanted(label, false, 0, List.of()), Map.of());
    }

    public FeaturePlan with(String column, Encoding encoding) {
        if (column.equals(label.column())) {
            throw new IllegalArgumentException(
                    "\"" + column + "\" is the label, and cannot be a feature or be dropped");
        }
        Map<String, Encoding> more = new LinkedHashMap<>(encodings);
        more.put(column, encoding);
        return new FeaturePlan(label, more);
    }

    public FeaturePlan drop(String... columns) {
        FeaturePlan plan = this;
        for (String column : columns) {
            plan = plan.with(column, Encoding.dropped());
        }
        return plan;
    }

    /** Takes the label for a quantity. */
    public FeaturePlan regression() {
        return new FeaturePlan(new LabelFit.Wanted(label.column(), true, 0, List.of()), encodings);
    }

    /** States the number of classes. If the rows show another number of whole numbers, the classes are 0 to {@code count - 1}. */
    public FeaturePlan classes(int count) {
        return new FeaturePlan(new LabelFit.Wanted(label.column(), false, checkClasses(count), List.of()), encodings);
    }

    /** Names the classes in order, as a stream needs if its first rows may not show all. */
    public FeaturePlan classes(List<?> values) {
        List<String> names = values.stream().map(Values::key).distinct().toList();
        return new FeaturePlan(
                new LabelFit.Wanted(label.column(), false, checkClasses(names.size()), names), encodings);
    }

    /**
     * Fits on these batches, in one pass. {@code DataLoader.fit} is the usual way to call it.
     *
     * @param prefix whether they are only the start of the data, so that any value may turn out to be missing later
     * @param tolerant whether training will skip bad records, so that a few values of the wrong kind are no error
     * @hidden
     */
    @Internal
    public Features fit(Iterator<Rows> batches, boolean prefix, boolean tolerant) {
        Map<String, ColumnFit> columns = new LinkedHashMap<>();
        LabelFit labels = new LabelFit(label);
        long count = 0;
        while (batches.hasNext()) {
            Rows rows = batches.next();
            count += rows.size();
            labels.add(rows);
            for (String name : rows.schema().names()) {
                ColumnFit column =
                        columns.computeIfAbsent(name, unused -> new ColumnFit(encodings.get(name), tolerant));
                if (!name.equals(label.column())) {
                    column.add(rows, name);
                }
            }
        }
        if (count == 0) {
            throw new DataException("There are no rows to fit features on");
        }
        Stream.concat(Stream.of(label.column()), encodings.keySet().stream())
                .filter(name -> !columns.containsKey(name))
                .findFirst()
                .ifPresent(name -> {
                    throw new DataException("There is no column \"" + name + "\"; the columns are "
                            + String.join(", ", columns.keySet()));
                });
        columns.remove(label.column());
        Map<String, Encoder> encoders = new LinkedHashMap<>();
        for (Map.Entry<String, ColumnFit> column : columns.entrySet()) {
            encoders.put(column.getKey(), column.getValue().encoder(column.getKey(), count, prefix));
        }
        return new Features(new Features.Stored(labels.label(), encoders));
    }

    private static int checkClasses(int count) {
        if (count < 2 || count > LabelFit.MAX_CLASSES) {
            throw new IllegalArgumentException(
                    "There must be from 2 to " + LabelFit.MAX_CLASSES + " classes, got " + count);
        }
        return count;
    }
}
