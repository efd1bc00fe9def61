package dev.millrace.xgboost;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.internal.StoredJson;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import ml.dmlc.xgboost4j.java.Booster;
import ml.dmlc.xgboost4j.java.XGBoostError;

/**
 * Which columns are what to XGBoost. Immutable. Numbers become the nearest float32, and times seconds. Times and numbers from 2^24
 * on are first counted from an origin near them, which is saved with the columns. A field of a struct goes by its path. Text is
 * categorical. A missing value, NaN and an entry that a sparse vector does not store are all missing.
 */
public final class MatrixColumns {
    private static final String ATTRIBUTE = "millrace.columns";
    private static final String KIND = "set of matrix columns";
    /** Format 2 adds each feature's origin. */
    private static final int FORMAT = 2;

    private static final ObjectMapper JSON = new ObjectMapper();

    /** The columns that are not features, by XGBoost's name for their role. */
    final Map<String, String> roles;

    final List<String> features;
    final Set<String> categorical;
    final boolean oneHot;
    /** Empty until a matrix has fixed them. */
    final List<Feature> fitted;

    private record Stored(Map<String, String> roles, boolean oneHot, List<Feature> features) {}

    private MatrixColumns(
            Map<String, String> roles,
            List<String> features,
            Set<String> categorical,
            boolean oneHot,
            List<Feature> fitted) {
        this.roles = roles;
        this.features = features;
        this.categorical = categorical;
        this.oneHot = oneHot;
        this.fitted = fitted;
    }

    /** Takes every other column for a feature. */
    public static MatrixColumns predicting(String label) {
        return unlabelled().with(Block.LABEL, label);
    }

    public static MatrixColumns unlabelled() {
        return new MatrixColumns(Map.of(), List.of(), Set.of(), false, List.of());
    }

    /** Returns the columns and vocabularies that {@link #saveIn} gave a model. Rows for prediction may lack the label. */
    public static MatrixColumns of(Booster model) throws XGBoostError {
        String json = model.getAttr(ATTRIBUTE);
        if (json == null) {
            throw new IllegalArgumentException(
                    "This model has no columns saved in it; call matrix.columns().saveIn(model) after training");
        }
        Stored stored = JSON.convertValue(StoredJson.parse(json, KIND, FORMAT).required("fitted"), Stored.class);
        return new MatrixColumns(stored.roles, List.of(), Set.of(), stored.oneHot, stored.features);
    }

    /** Takes just these features, in this order. */
    public MatrixColumns features(String... columns) {
        return open(new MatrixColumns(roles, Stream.of(columns).distinct().toList(), categorical, oneHot, fitted));
    }

    /** Takes these columns of whole numbers for categories too. */
    public MatrixColumns categorical(String... columns) {
        return open(new MatrixColumns(roles, features, Set.copyOf(List.of(columns)), oneHot, fitted));
    }

    /** Gives each category a feature of its own, which is 1 or missing. By default XGBoost splits on categories itself. */
    public MatrixColumns oneHot() {
        return open(new MatrixColumns(roles, features, categorical, true, fitted));
    }

    /** With groups, all rows of one must have the same weight. */
    public MatrixColumns weight(String column) {
        return with(Block.WEIGHT, column);
    }

    public MatrixColumns baseMargin(String column) {
        return with(Block.MARGIN, column);
    }

    /** Names the query of each row, for ranking. A query's rows must be adjacent, though they may span batches. */
    public MatrixColumns group(String column) {
        return with(Groups.ROLE, column);
    }

    /** Stores these columns in the model, and so in its file. They must be a matrix's. */
    public void saveIn(Booster model) throws XGBoostError {
        if (fitted.isEmpty()) {
            throw new IllegalStateException("Only a matrix knows its features and categories; save matrix.columns()");
        }
        // The text is ASCII, which is all that crosses XGBoost4J's JNI unchanged.
        model.setAttr(
                ATTRIBUTE,
                StoredJson.sealed(StoredJson.document(KIND, FORMAT)
                        .set("fitted", JSON.valueToTree(new Stored(roles, oneHot, fitted)))));
    }

    MatrixColumns fixing(List<Feature> found) {
        return new MatrixColumns(roles, features, categorical, oneHot, found);
    }

    private MatrixColumns open(MatrixColumns changed) {
        if (!fitted.isEmpty()) {
            throw new IllegalStateException("The features of a matrix or model cannot be changed");
        }
        return changed;
    }

    private MatrixColumns with(String role, String column) {
        Map<String, String> more = new TreeMap<>(roles);
        more.put(role, column);
        return new MatrixColumns(more, features, categorical, oneHot, fitted);
    }
}
