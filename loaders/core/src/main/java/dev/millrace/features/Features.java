package dev.millrace.features;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.Internal;
import dev.millrace.internal.StoredJson;
import dev.millrace.rows.Collation;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.internal.collate.Collator;
import dev.millrace.rows.internal.collate.DenseValues;
import dev.millrace.rows.internal.storage.Paths;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How each column becomes numbers, as {@code loader.fit(plan)} has worked it out from the training rows. Give it to
 * {@code TableModel.create}, or to {@code loader.encodedBy} for a loop of your own. Print it to see what was chosen.
 *
 * <p>It is immutable and thread-safe. A row's numbers depend on that row alone, so training and serving encode alike.
 */
public final class Features {
    /** The float32 column of shape [rows, {@link #width()}]. */
    public static final String FEATURES = "features";
    /** The column of int64 classes, or of standardised float32 quantities. */
    public static final String LABEL = "label";

    /** The float32 column of how much each row counts, if {@link #isWeighted}. */
    public static final String WEIGHT = "weight";

    private static final String KIND = "set of features";
    /** Format 2 adds the bound of numbers, ids, weights and the profile. */
    private static final int FORMAT = 2;

    private static final int MAX_WIDTH = 1 << 22;
    private static final ObjectMapper JSON = new ObjectMapper();

    private final Label label;
    private final Map<String, Encoder> encoders;
    private final Weighting weighting;
    private final boolean unlabelled;
    private final Profile profile;
    private final int width;

    /** The used names that may be the paths of fields. */
    private final List<String> nested;

    private final RequestKeys requestKeys;

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record Stored(
            Label label,
            Map<String, Encoder> columns,
            @Nullable Weighting weights,
            @Nullable Boolean unlabelled,
            @Nullable Profile profile) {}

    Features(Label label, Map<String, Encoder> encoders, Weighting weighting, boolean unlabelled, Profile profile) {
        this.label = label;
        this.encoders = encoders;
        this.weighting = weighting;
        this.unlabelled = unlabelled;
        this.profile = profile;
        long total = encoders.values().stream().mapToLong(Encoder::width).sum();
        if (total > MAX_WIDTH || columns().isEmpty()) {
            throw new DataException(
                    total == 0
                            ? "No column is left to learn from: " + describe()
                            : "There would be " + total + " features, and the most is " + MAX_WIDTH);
        }
        width = (int) total;
        List<String> targets = Stream.concat(Stream.of(label.column()), weightColumn().stream())
                .toList();
        requestKeys = new RequestKeys(encoders, columns(), targets);
        nested = Stream.concat(columns().stream(), targets.stream())
                .filter(name -> name.contains("."))
                .toList();
        for (String taken : isWeighted() ? List.of(FEATURES, LABEL, WEIGHT) : List.of(FEATURES, LABEL)) {
            if (encoders.get(taken) instanceof Encoder.Apart) {
                throw new DataException(
                        "Codes cannot go in a column named " + taken + ", and neither can ids; rename it in a map");
            }
        }
    }

    /** Parses what {@link #toJson} returned. */
    public static Features fromJson(String json) {
        Stored stored = JSON.convertValue(StoredJson.parse(json, KIND, FORMAT).required("fitted"), Stored.class);
        return new Features(
                stored.label,
                stored.columns,
                requireNonNullElse(stored.weights, Weighting.EVEN),
                stored.unlabelled != null,
                requireNonNullElse(stored.profile, Profile.UNKNOWN));
    }

    public String toJson() {
        return StoredJson.sealed(document(FORMAT, profile));
    }

    private ObjectNode document(int format, @Nullable Profile seen) {
        Stored stored = new Stored(
                label, encoders, weighting.equals(Weighting.EVEN) ? null : weighting, unlabelled ? true : null, seen);
        return StoredJson.document(KIND, format).set("fitted", JSON.valueToTree(stored));
    }

    /** Returns these features for a model with embedding tables: each column that was recognised as ids is encoded by {@link Encoding#ids}. */
    public Features withIds() {
        Map<String, Encoder> changed = new LinkedHashMap<>(encoders);
        changed.putAll(profile.ids());
        return new Features(label, changed, weighting, unlabelled, profile);
    }

    /** Returns these features for rows that have no label and no weight. Their columns are checked as in {@link #encodeRequests}. */
    public Features withoutLabel() {
        return new Features(label, encoders, weighting, true, profile);
    }

    /**
     * Returns these features for training on every row of the second class, and on only this share of the first. A loader that is encoded by
     * them drops the other rows. Those that it keeps count for more, so probabilities and metrics are as if it had dropped none.
     */
    public Features keepingNegatives(double share) {
        if (!(share >= 1e-6 && share <= 1) || (share < 1 && classCount() != 2)) {
            throw new IllegalArgumentException(
                    "Keeping a share of negatives needs two classes and a share from 0.000001 to 1, got %d classes and %s"
                            .formatted(classCount(), share));
        }
        if (share < 1
                && !classRows().isEmpty()
                && classRows().get(0) < classRows().get(1)) {
            throw new IllegalArgumentException(
                    "The negatives are the first class, and \"%s\" is the rarer of the two; name the classes with the common one first"
                            .formatted(classNames().get(0)));
        }
        return new Features(
                label, encoders, new Weighting(weighting.column(), weighting.mean(), share), unlabelled, profile);
    }

    /**
     * Returns these features, and after them the columns and classes that only {@code later} has, as it encodes them. A trainer of the default
     * network goes on from its checkpoint with the result, and predicts at first as it did before.
     *
     * @param later fitted for the same label, on rows that have what is new
     */
    public Features extendedBy(Features later) {
        if (!later.labelColumn().equals(labelColumn()) || (later.classCount() == 0) != (classCount() == 0)) {
            throw new IllegalArgumentException("The later features must be fitted for the same label, \"%s\" as %s"
                    .formatted(labelColumn(), label.describe()));
        }
        Map<String, Encoder> all = new LinkedHashMap<>(encoders);
        List<String> used = columns();
        (idColumns().isEmpty() ? later : later.withIds()).encoders.forEach((name, encoder) -> {
            if (!used.contains(name)
                    && !(encoder instanceof Encoder.Dropped)
                    && !new Encoder.Dropped(Encoder.Dropped.ASKED).equals(all.get(name))) {
                all.remove(name);
                all.put(name, encoder);
            }
        });
        Names classes = new Names(Stream.concat(classNames().stream(), later.classNames().stream())
                .distinct()
                .toList());
        Label wider = new Label(
                label.column(),
                classes,
                label.kind() == later.label.kind() ? label.kind() : Label.Kind.TEXT,
                label.mean(),
                label.deviation());
        return new Features(wider, all, weighting, unlabelled, profile.extendedBy(later.profile, used, classes.size()));
    }

    /** Whether these are {@code earlier} {@linkplain #extendedBy extended by} at least one column or class. */
    public boolean isExtensionOf(Features earlier) {
        return !equals(earlier)
                && earlier.labelColumn().equals(labelColumn())
                && (earlier.classCount() == 0) == (classCount() == 0)
                && equals(earlier.extendedBy(this));
    }

    /** Whether these are not {@link #withoutLabel}. */
    public boolean hasLabel() {
        return !unlabelled;
    }

    /** Returns what was given to {@link #keepingNegatives}, or 1. */
    public double keptNegatives() {
        return unlabelled ? 1 : weighting.negatives();
    }

    /** Whether {@link #encode} gives {@value #WEIGHT}. */
    public boolean isWeighted() {
        return !unlabelled && !weighting.equals(Weighting.EVEN);
    }

    /** Returns the raw column of weights. */
    public Optional<String> weightColumn() {
        return Optional.ofNullable(weighting.column());
    }

    /** Returns how many rows were fitted, or 0 if that was not stored. */
    public long fittedRows() {
        return profile.rows();
    }

    /** Returns how many of the fitted rows each class had, or nothing if that was not stored. */
    public List<Long> classRows() {
        return profile.classRows();
    }

    /** Returns the share of the fitted rows in which a column had no value, if that was stored. */
    public OptionalDouble missingShare(String column) {
        Map<String, Long> missing = profile.missing();
        return missing == null || !encoders.containsKey(column)
                ? OptionalDouble.empty()
                : OptionalDouble.of((double) missing.getOrDefault(column, 0L) / profile.rows());
    }

    /** Returns the used columns that held text. Declare them so when reading a CSV file in which they may all look like numbers. */
    public List<String> textColumns() {
        return columns().stream().filter(profile.texts()::contains).toList();
    }

    /** Returns the columns that are encoded by {@link Encoding#ids}. */
    public List<String> idColumns() {
        return encoders.keySet().stream()
                .filter(name -> encoders.get(name) instanceof Encoder.Ids)
                .toList();
    }

    /** Returns how many numbers each row has in the column {@value #FEATURES}. */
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

    /** Returns the encoded columns that a model takes: {@value #FEATURES}, unless it is empty, and then those of codes and ids. */
    public List<String> inputs() {
        return Stream.concat(
                        Stream.of(FEATURES).filter(unused -> width > 0),
                        encoders.keySet().stream().filter(name -> encoders.get(name) instanceof Encoder.Apart))
                .toList();
    }

    /**
     * Whether rows of these types are encoded alike in any batch. They are not if a list of codes is padded to the batch's longest, or if a
     * float32 is a category, whose name changes when its column widens.
     */
    public boolean encodeAlike(Schema types) {
        return encoders.entrySet().stream().noneMatch(column -> {
                    Encoder encoder = column.getValue();
                    boolean isCategory = encoder instanceof Encoder.Apart
                            || encoder instanceof Encoder.OneHot
                            || encoder instanceof Encoder.Hashed;
                    return (encoder instanceof Encoder.Apart apart && apart.lists())
                            || (isCategory && hasFloats(types, column.getKey()));
                })
                && !(classCount() > 0 && hasFloats(types, label.column()));
    }

    private static boolean hasFloats(Schema types, String column) {
        Predicate<ColumnType> floats = type -> DenseValues.elementOf(type) == ElementType.FLOAT32;
        return Stream.concat(Stream.of(column), Paths.above(column))
                .filter(types::has)
                .anyMatch(name -> ColumnType.contains(types.type(name), floats));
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
        weightColumn().ifPresent(name -> choices.put(name, "the weight of each row"));
        choices.put(label.column(), "the label, " + label.describe());
        return choices;
    }

    /** Returns the {@link #inputs()} of these rows, {@value #LABEL} and any {@value #WEIGHT}. */
    public Map<String, Tensor> encode(Rows given) {
        Rows rows = flat(given);
        if (unlabelled) {
            requestKeys.check(requestKeys.of(given.schema()));
            profile.checkTexts(rows.schema(), columns());
            return encodeInputs(rows);
        }
        Map<String, Tensor> encoded = encodeInputs(rows);
        Tensor labels = encodeLabels(rows);
        encoded.put(LABEL, labels);
        if (isWeighted()) {
            encoded.put(WEIGHT, weighting.encode(rows, labels));
        }
        return encoded;
    }

    /** Returns just {@value #LABEL}. */
    public Tensor encodeLabels(Rows rows) {
        return label.encode(Paths.with(rows, List.of(label.column()), name -> false));
    }

    Map<String, Encoder> encoders() {
        return encoders;
    }

    private Rows flat(Rows rows) {
        return nested.isEmpty() ? rows : Paths.with(rows, nested, encoders::containsKey);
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

            if (encoder instanceof Encoder.Apart apart) {
                encoded.put(column.getKey(), apart.encode(rows, column.getKey()));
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
        return encodeInputs(flat(tableOf(requests)));
    }

    /**
     * Checks the keys of requests, and collates them.
     *
     * @hidden
     */
    @Internal
    public Rows tableOf(List<?> requests) {
        Rows rows = requests instanceof Rows table ? table : new Collator(Collation.INFERRED, false).toRows(requests);
        List<String> ofTable = requestKeys.of(rows.schema());
        (requests instanceof Rows ? requests.stream().limit(1) : requests.stream())
                .map(request -> request instanceof Map<?, ?> map ? requestKeys.of(map) : ofTable)
                .distinct()
                .forEach(requestKeys::check);
        return rows;
    }

    /** Reads a model's outputs for one row: a score for each class, the log odds of the second of two, or one standardised quantity. */
    public Prediction decode(float[] outputs) {
        return label.decode(outputs);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Features features && document(1, null).equals(features.document(1, null));
    }

    /** Saved state holds this number, so it is the same in every process and release. */
    @Override
    public int hashCode() {
        return StoredJson.text(document(1, null)).hashCode();
    }

    @Override
    public String toString() {
        return describe().entrySet().stream()
                .map(choice -> "  " + choice.getKey() + ": " + choice.getValue())
                .collect(Collectors.joining("\n", width + " features\n", ""));
    }
}
