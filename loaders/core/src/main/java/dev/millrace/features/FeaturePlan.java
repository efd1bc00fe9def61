package dev.millrace.features;

import dev.millrace.Internal;
import dev.millrace.internal.Shown;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import dev.millrace.rows.internal.storage.Paths;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Which column to predict, and how to encode the others. Immutable. Whatever is not stated is chosen from the training rows.
 * A field of a struct goes by its path, such as {@code user.age}.
 *
 * <pre>{@code
 * Features features = training.fit(FeaturePlan.predicting("price").drop("note"));
 * }</pre>
 */
public final class FeaturePlan {
    private static final Logger LOG = LoggerFactory.getLogger(FeaturePlan.class);

    private final LabelFit.Wanted label;
    private final Map<String, Encoding> encodings;

    private final @Nullable String weights;

    private FeaturePlan(LabelFit.Wanted label, Map<String, Encoding> encodings, @Nullable String weights) {
        this.weights = weights;
        this.label = label;
        this.encodings = encodings;
    }

    /** The label is a class if it is text, a boolean, or a whole number with at most 20 values, and otherwise a quantity. If it is exactly the numbers from 0 or 1 up to more than that, fitting asks which. */
    public static FeaturePlan predicting(String label) {
        return new FeaturePlan(new LabelFit.Wanted(label, false, 0, List.of()), Map.of(), null);
    }

    /** Encodes a column in this way, in place of what would be chosen. */
    public FeaturePlan with(String column, Encoding encoding) {
        if (column.equals(label.column()) || column.equals(weights)) {
            throw new IllegalArgumentException("\"%s\" is the %s, and cannot be a feature or be dropped"
                    .formatted(column, column.equals(weights) ? "weight" : "label"));
        }
        Map<String, Encoding> more = new LinkedHashMap<>(encodings);
        more.put(column, encoding);
        return new FeaturePlan(label, more, weights);
    }

    /** Leaves these columns out of the features. */
    public FeaturePlan drop(String... columns) {
        FeaturePlan plan = this;
        for (String column : columns) {
            plan = plan.with(column, Encoding.dropped());
        }
        return plan;
    }

    /** Makes each row count as much as this column says, in training and in metrics. The column is never an input. */
    public FeaturePlan weightedBy(String column) {
        if (column.equals(label.column()) || encodings.containsKey(column)) {
            throw new IllegalArgumentException(
                    "\"" + column + "\" has another use already, and cannot hold the weights");
        }
        return new FeaturePlan(label, encodings, column);
    }

    /** Takes the label for a quantity. */
    public FeaturePlan regression() {
        return new FeaturePlan(new LabelFit.Wanted(label.column(), true, 0, List.of()), encodings, weights);
    }

    /** States the number of classes. If the rows show another number of whole numbers, the classes are 0 to {@code count - 1}. */
    public FeaturePlan classes(int count) {
        return new FeaturePlan(
                new LabelFit.Wanted(label.column(), false, checkClasses(count), List.of()), encodings, weights);
    }

    /** Names the classes in order, as a stream needs if its first rows may not show all. */
    public FeaturePlan classes(List<?> values) {
        List<String> names = values.stream().map(Values::key).distinct().toList();
        return new FeaturePlan(
                new LabelFit.Wanted(label.column(), false, checkClasses(names.size()), names), encodings, weights);
    }

    /**
     * Fits on these batches, in one pass. {@code DataLoader.fit} is the usual way to call it.
     *
     * @param prefix whether they are only the start of the data, so that any value may turn out to be missing later
     * @param tolerant whether training will skip bad records, so that a few values of the wrong kind are no error
     * @param lacksClasses is told after each batch whether the label needs more rows
     * @hidden
     */
    @Internal
    public Features fit(Iterator<Rows> batches, boolean prefix, boolean tolerant, Consumer<Boolean> lacksClasses) {
        List<String> targets =
                Stream.of(label.column(), weights).filter(Objects::nonNull).toList();
        ColumnFits fits = new ColumnFits(encodings, Set.copyOf(targets), tolerant);
        LabelFit labels = new LabelFit(label);
        Spread weighed = new Spread();
        Map<String, Long> filled = new HashMap<>();
        long count = 0;
        while (batches.hasNext()) {
            Rows rows = Paths.flattened(batches.next(), encodings::containsKey);
            count += rows.size();
            labels.add(rows);
            lacksClasses.accept(labels.lacksClasses());
            fits.add(rows);
            for (String name : rows.schema().names()) {
                if (name.equals(weights)) {
                    Weighting.note(rows, name, weighed);
                } else if (!name.equals(label.column())) {
                    filled.merge(name, (long) rows.size() - rows.column(name).missingCount(), Long::sum);
                }
            }
        }
        fits.fitHeld();
        Map<String, ColumnFit> columns = fits.byName;
        if (count == 0) {
            throw new DataException("There are no rows to fit features on");
        }
        Stream.concat(targets.stream(), encodings.keySet().stream())
                .filter(name -> !columns.containsKey(name))
                .findFirst()
                .ifPresent(name -> {
                    throw new DataException("There is no column \"" + name + "\"; the columns are "
                            + String.join(", ", columns.keySet())
                            + (RequestKeys.isEnvelope(columns.keySet()) ? RequestKeys.UNWRAP : ""));
                });
        // A struct that was missing in the first batches was a column there.
        columns.keySet()
                .removeAll(columns.keySet().stream()
                        .flatMap(Paths::above)
                        .filter(name -> filled.getOrDefault(name, 1L) == 0)
                        .collect(Collectors.toSet()));
        columns.remove(label.column());
        columns.remove(weights);
        Map<String, Encoder> encoders = new LinkedHashMap<>();
        Map<String, Encoder> ids = new LinkedHashMap<>();
        List<String> texts = new ArrayList<>();
        List<String> inDoubt = new ArrayList<>();
        Map<String, Long> missing = new TreeMap<>();
        for (Map.Entry<String, ColumnFit> column : columns.entrySet()) {
            String name = column.getKey();
            Encoder plain = column.getValue().encoder(name, count, prefix);
            encoders.put(name, plain);
            column.getValue()
                    .numbersAsText(name, plain)
                    .ifPresent(example -> inDoubt.add(Shown.quoted(name) + " has " + example));
            if (filled.getOrDefault(name, 0L) < count) {
                missing.put(name, count - filled.getOrDefault(name, 0L));
            }
            if (!List.of(Features.FEATURES, Features.LABEL, Features.WEIGHT).contains(name)) {
                column.getValue().asIds(name, plain, prefix).ifPresent(encoder -> ids.put(name, encoder));
            }
            if (column.getValue().isSingleText()
                    && !(plain instanceof Encoder.Time || plain instanceof Encoder.Numbers)) {
                texts.add(name);
            }
        }
        if (!inDoubt.isEmpty()) {
            throw new DataException(
                    "Text that is mostly numbers may be quantities or ids: " + String.join(", ", inDoubt)
                            + ". For each, say which with Encoding.standardized() or Encoding.ids(), or drop it");
        }
        if (encoders.values().stream().allMatch(Encoder.Dropped.class::isInstance)) {
            encoders.putAll(ids);
        }
        encoders.forEach((name, encoder) -> {
            if (encoder instanceof Encoder.Dropped dropped && !dropped.reason().equals(Encoder.Dropped.ASKED)) {
                LOG.warn(
                        "Column {} is left out of the features{}: {}. Give it an encoding, or drop it",
                        Shown.quoted(name),
                        ids.containsKey(name) ? ", except in a model with embedding tables" : "",
                        dropped.reason());
            }
        });
        Label fitted = labels.label();
        return new Features(
                fitted,
                encoders,
                weights == null ? Weighting.EVEN : Weighting.of(weights, weighed),
                false,
                new Profile(count, labels.rowsOfEach(fitted), texts, ids, missing));
    }

    private static int checkClasses(int count) {
        if (count < 2 || count > LabelFit.MAX_CLASSES) {
            throw new IllegalArgumentException(
                    "There must be from 2 to " + LabelFit.MAX_CLASSES + " classes, got " + count);
        }
        return count;
    }
}
