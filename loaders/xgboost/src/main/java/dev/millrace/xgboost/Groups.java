package dev.millrace.xgboost;

import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Tensor;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import ml.dmlc.xgboost4j.java.DMatrix;
import ml.dmlc.xgboost4j.java.XGBoostError;
import org.jspecify.annotations.Nullable;

/** The sizes and weights of a ranking's queries. */
final class Groups {
    static final String ROLE = "group";

    private final Set<String> seen = new HashSet<>();
    private final List<Integer> sizes = new ArrayList<>();
    private final List<Float> weights = new ArrayList<>();
    private @Nullable String current;

    void add(Rows rows, String column, float @Nullable [] rowWeights) {
        Column queries = rows.column(column);
        for (int row = 0; row < rows.size(); row++) {
            if (queries.isMissing(row)) {
                throw new DataException(rows.origins().get(row), "the query is missing", null);
            }
            Object id = queries.get(row);
            String query = id instanceof byte[] bytes
                    ? HexFormat.of().formatHex(bytes)
                    : id instanceof Tensor tensor ? String.valueOf(tensor.toNested()) : String.valueOf(id);
            if (!query.equals(current)) {
                if (!seen.add(query)) {
                    throw new DataException(
                            rows.origins().get(row),
                            "the rows of the query " + query + " are not adjacent; sort them, and do not shuffle",
                            null);
                }
                current = query;
                sizes.add(0);
                if (rowWeights != null) {
                    weights.add(rowWeights[row]);
                }
            }
            sizes.set(sizes.size() - 1, sizes.get(sizes.size() - 1) + 1);
            if (rowWeights != null && weights.get(weights.size() - 1) != rowWeights[row]) {
                throw new DataException(
                        rows.origins().get(row),
                        "XGBoost weighs whole queries, and the rows of " + query + " differ in weight",
                        null);
            }
        }
    }

    /** After the matrix is built, since XGBoost would split a query that spans two pages. */
    void setOn(DMatrix matrix) throws XGBoostError {
        if (!sizes.isEmpty()) {
            matrix.setGroup(sizes.stream().mapToInt(Integer::intValue).toArray());
        }
        if (!weights.isEmpty()) {
            matrix.setWeight(Column.of(ColumnType.FLOAT32, weights).toFloatArray());
        }
    }
}
