package dev.millrace.features;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.Internal;
import dev.millrace.internal.StoredJson;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.internal.collate.Collator;
import dev.millrace.rows.internal.collate.DenseValues;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A fitted {@link FeaturePlan}. Immutable and thread-safe. A row's numbers depend on that row alone. */
public final class Features {
    /** The float32 column of shape [rows, {@link #width()}]. */
    public static final String FEATURES = "features";
    /** The column of int64 classes, or of standardised float32 quantities. */
    public static final String LABEL = "label";

    private static final String KIND = "set of features";
    /** Format 2 adds the bound of numbers. */
    private static final int FORMAT = 2;

    private static final int MAX_WIDTH = 1 << 22;
    private static final ObjectMapper JSON = new ObjectMapper();

    private final Label label;
    private final Map<String, Encoder> encoders;
    private final int width;

    record Stored(Label label, Map<String, Encoder> columns) {}

    Features(Stored stored) {
        label = stored.label;
        encoders = stored.columns;
        long total = encoders.values().stream().mapToLong(Encoder::width).sum();
        if (total > MAX_WIDTH || columns().isEmpty()) {
            throw new DataException(
                    total == 0
                            ? "No column is left to learn from: " + describe()
                            : "There would be " + total + " features, and the most is " + MAX_WIDTH);
        }
        width = (int) total;
        if (encoders.get(FEATURES) instanceof Encoder.Codes || encoders.get(LABEL) instanceof Encoder.Codes) {
            throw new DataException(
                    "Codes cannot go in a column named " + FEATURES + " or " + LABEL + "; rename it in a map");
        }
    }

    /** Parses what {@link #toJson} returned. */
    public static Features fromJson(String json) {
        return new Features(
                JSON.convertValue(StoredJson.parse(json, KIND, FORMAT).required("fitted"), Stored.class));
    }

    public String toJson() {
        return StoredJson.sealed(document(FORMAT));
    }

    private ObjectNode document(int format) {
        return StoredJson.document(KIND, format).set("fitted", JSON.valueToTree(new Stored(label, encoders)));
    }

    public int width() {
        return width;
    }

    /** Returns the number of classes, or 0 if the label is a quantity. */
    public int classCount() {
        return label.classes().size();
    }

    /** Returns the classes' names, by code. */
    public List<String> classNames() {
        return label.classes().list();
    }

    public String labelColumn() {
        return label.column();
    }

    /** Returns the raw columns that are used. */
    public List<String> columns() {
        return encoders.keySet().stream()
                .filter(name -> !(encoders.get(name) instanceof Encoder.Dropped))
                .toList();
    }

    /** Returns the encoded columns that a model takes: {@value #FEATURES}, unless it is empty, and then those of codes. */
    public List<String> inputs() {
        return Stream.concat(
                        Stream.of(FEATURES).filter(unused -> width > 0),
                        encoders.keySet().stream().filter(name -> encoders.get(name) instanceof Encoder.Codes))
                .toList();
    }

    /**
     * Whether rows of these types are encoded alike in any batch. They are not if a list of codes is padded to the batch's longest, or if a
     * float32 is a category, whose name changes when its column widens.
     */
    public boolean encodeAlike(Schema types) {
        return encoders.entrySet().stream().noneMatch(column -> {
                    Encoder encoder = column.getValue();
                    boolean isCategory = encoder instanceof Encoder.Codes
                            || encoder instanceof Encoder.OneHot
                            || encoder instanceof Encoder.Hashed;
                    return (encoder instanceof Encoder.Codes codes && codes.lists())
                            || (isCategory && hasFloats(types, column.getKey()));
                })
                && !(classCount() > 0 && hasFloats(types, label.column()));
    }

    private static boolean hasFloats(Schema types, String column) {
        return types.has(column) && DenseValues.elementOf(types.type(column)) == ElementType.FLOAT32;
    }

    /** Returns the size of embedding that a column of codes needs, with the reserved ones. */
    public int codeCount(String column) {
        if (encoders.get(column) instanceof Encoder.Codes codes) {
            return codes.count();
        }
        throw new IllegalArgumentException("\"" + column + "\" is not encoded as codes");
    }

    /** Returns what was chosen for each column, and last for the label. */
    public Map<String, String> describe() {
        Map<String, String> choices = new LinkedHashMap<>();
        encoders.forEach((name, encoder) -> choices.put(name, encoder.describe()));
        choices.put(label.column(), "the label, " + label.describe());
        return choices;
    }

    /** Returns the {@link #inputs()} of these rows, and {@value #LABEL}. */
    public Map<String, Tensor> encode(Rows rows) {
        Map<String, Tensor> encoded = encodeInputs(rows);
        encoded.put(LABEL, label.encode(rows));
        return encoded;
    }

    private Map<String, Tensor> encodeInputs(Rows rows) {
        float[] features = new float[Math.multiplyExact(rows.size(), width)];
        Map<String, Tensor> encoded = new LinkedHashMap<>();
        if (width > 0) {
            encoded.put(FEATURES, Tensor.of(features, rows.size(), width));
        }
        int start = 0;
        for (Map.Entry<String, Encoder> column : encoders.entrySet()) {
            Encoder encoder = column.getValue();

            if (encoder instanceof Encoder.Codes codes) {
                encoded.put(column.getKey(), codes.encode(rows, column.getKey()));
            } else if (encoder.width() > 0) {
                encoder.write(rows, column.getKey(), features, start, width);
            }
            start += encoder.width();
        }
        return encoded;
    }

    /**
     * Returns the {@link #inputs()} of records, maps or rows as a server gets them. They need no label. An absent
     * column is missing in every row, and other columns are ignored.
     *
     * @throws DataException if a key may be misspelt: one is absent while another is unknown, or a number or time is absent
     *     that was never missing in training
     */
    public Map<String, Tensor> encodeRequests(List<?> requests) {
        return encodeInputs(tableOf(requests));
    }

    /**
     * Checks the keys of requests, and collates them.
     *
     * @hidden
     */
    @Internal
    public Rows tableOf(List<?> requests) {
        Rows rows = requests instanceof Rows table ? table : Collator.standard().toRows(requests);
        requests.stream()
                .map(request -> request instanceof Map<?, ?> map
                        ? map.keySet()
                        : rows.schema().names())
                .distinct()
                .forEach(this::checkKeys);
        return rows;
    }

    private void checkKeys(Collection<?> keys) {
        List<String> used = columns();
        List<String> absent = used.stream().filter(name -> !keys.contains(name)).toList();
        if (absent.isEmpty()) {
            return;
        }
        List<?> unknown = keys.stream()
                .filter(key -> !encoders.containsKey(key) && !key.equals(label.column()))
                .toList();
        List<String> lacking = !unknown.isEmpty() || absent.size() == used.size()
                ? absent
                : absent.stream()
                        .filter(name -> requireNonNull(encoders.get(name)).wasNeverMissing())
                        .toList();
        if (!lacking.isEmpty()) {
            throw new DataException("The rows lack the columns " + lacking
                    + (unknown.isEmpty() ? "" : ", and have the unknown " + unknown)
                    + "; give null for a value that is missing");
        }
    }

    /** Reads a model's outputs for one row: a score for each class, or one standardised quantity. */
    public Prediction decode(float[] outputs) {
        if (outputs.length != Math.max(1, classCount())) {
            throw new IllegalArgumentException("The model must give " + Math.max(1, classCount())
                    + " outputs for each row, got " + outputs.length);
        }
        if (classCount() == 0) {
            return new Prediction(label.mean() + label.deviation() * outputs[0], Map.of());
        }
        int best = IntStream.range(0, outputs.length)
                .reduce(0, (first, second) -> outputs[second] > outputs[first] ? second : first);
        double[] odds = IntStream.range(0, outputs.length)
                .mapToDouble(i -> Math.exp((double) outputs[i] - outputs[best]))
                .toArray();
        double sum = Arrays.stream(odds).sum();
        Map<String, Double> probabilities = new LinkedHashMap<>();
        classNames().forEach(name -> probabilities.put(name, odds[probabilities.size()] / sum));
        return new Prediction(label.valueOf(best), Collections.unmodifiableMap(probabilities));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Features features && toJson().equals(features.toJson());
    }

    /** Saved state holds this number, so it is the same in every process and release. */
    @Override
    public int hashCode() {
        return StoredJson.text(document(1)).hashCode();
    }

    @Override
    public String toString() {
        return describe().entrySet().stream()
                .map(choice -> "  " + choice.getKey() + ": " + choice.getValue())
                .collect(Collectors.joining("\n", width + " features\n", ""));
    }
}
