package dev.millrace.xgboost;

import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Csr;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Rows;
import dev.millrace.rows.SparseVector;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.internal.text.TextContent;
import java.time.DateTimeException;
import java.time.temporal.TemporalAccessor;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Turns one column into pieces, and holds it to the kind that it first had. */
final class FeatureReader {
    private static final int UNKNOWN = -1;
    private static final int CATEGORY = 0;
    /** Codes travel as float32, which counts no further. */
    private static final int MAX_CATEGORIES = 1 << 24;

    private static final int FEW_CATEGORIES = 32;

    private static final Pattern NOT_TEXT = Pattern.compile("true|false|0|-?[1-9]\\d*");

    private final String name;
    private boolean declaredCategorical;
    private final Map<String, Integer> codes = new LinkedHashMap<>();
    private int width;
    private long texts;
    private boolean frozen;
    private boolean textual;
    private LargeNumbers numbers;
    private final TextContent content = new TextContent();

    FeatureReader(String name, boolean categorical, boolean mayHaveOrigin) {
        this.name = name;
        declaredCategorical = categorical;
        numbers = new LargeNumbers(name, mayHaveOrigin);
        width = categorical ? CATEGORY : UNKNOWN;
    }

    FeatureReader(Feature fitted) {
        this(fitted.column(), fitted.width() == CATEGORY, false);
        width = fitted.width();
        numbers = new LargeNumbers(name, fitted.origin());
        fitted.categories().forEach(category -> codes.put(category, codes.size()));
        textual = !fitted.categories().stream().allMatch(NOT_TEXT.asMatchPredicate());
        frozen = true;
    }

    /** From now on, a category that has no code is missing. */
    Feature freeze() {
        numbers.refuseMerged();
        boolean areValues = content.areTimes()
                || content.areLists()
                || (content.areMostlyNumbers() && (content.haveFractions() || 2L * codes.size() > texts));
        if (!frozen && !declaredCategorical && areValues && codes.size() > FEW_CATEGORIES) {
            throw new DataException(
                    "Column \"%s\" is text such as %s, and each would be a category; declare its type with columnType(...), or name it in categorical(...)"
                            .formatted(name, content.example()));
        }
        frozen = true;
        width = width == UNKNOWN ? 1 : width;
        return new Feature(name, width, List.copyOf(codes.keySet()), numbers.origin());
    }

    Piece read(Rows rows, int batch) {
        Piece piece;
        try {
            piece = convert(rows, batch);
        } catch (DataException | DateTimeException e) {
            if (String.valueOf(e.getMessage()).contains('"' + name + '"')) {
                throw e;
            }
            throw new DataException(
                    "Column \"%s\" of batch %d is no feature: %s".formatted(name, batch, e.getMessage()), e);
        }
        for (float value : piece.values()) {
            if (Float.isInfinite(value)) {
                throw new DataException(
                        "Column \"%s\" of batch %d has an infinite value, which XGBoost refuses; clip it or make it missing in a map"
                                .formatted(name, batch));
            }
        }
        return piece;
    }

    private Piece convert(Rows rows, int batch) {
        Column column = rows.schema().has(name) ? rows.column(name) : null;
        if (column == null || column.missingCount() == rows.size()) {
            return Piece.ABSENT;
        }
        declaredCategorical |= column.type() instanceof ColumnType.Category;
        if (!declaredCategorical && LargeNumbers.suit(column.type())) {
            expect(1, batch);
            return Piece.dense(numbers.read(column));
        }
        if (!declaredCategorical
                && (column.type() instanceof ColumnType.Dense || column.type() instanceof ColumnType.MultiHot)) {
            expect(column.denseType().width(), batch);
            return Piece.dense(floats(column, true));
        }
        List<@Nullable Object> values =
                column.toList().stream().map(this::plain).toList();
        values.stream()
                .filter(Objects::nonNull)
                .forEach(value -> expect(
                        value instanceof String
                                ? CATEGORY
                                : value instanceof SparseVector sparse ? sparse.width() : ((float[]) value).length,
                        batch));
        return values.stream().anyMatch(SparseVector.class::isInstance) ? sparse(values) : dense(values);
    }

    /** Returns the nearest float32 values. */
    static float[] floats(Column column, boolean mayBeMissing) {
        ColumnType.Dense type = column.denseType();
        if (type.element() == ElementType.INT64) {
            long[] whole = (mayBeMissing ? column.withMissingAs(0) : column).toLongArray();
            float[] nearest = new float[whole.length];
            for (int i = 0; i < whole.length; i++) {
                nearest[i] = column.isMissing(i / type.width()) ? Float.NaN : (float) whole[i];
            }
            return nearest;
        }
        Column numbers = type.element().isFloating()
                ? column
                : column.as(new ColumnType.Dense(ElementType.FLOAT64, type.shape()));
        return (mayBeMissing ? numbers.withMissingAs(Float.NaN) : numbers)
                .toTensor()
                .toFloatArray();
    }

    /** Returns a string, a sparse vector, an array of floats or null. */
    private @Nullable Object plain(@Nullable Object value) {
        if (value == null || value instanceof SparseVector) {
            return value;
        }
        if (value instanceof CharSequence || value instanceof Enum) {
            return value instanceof Enum<?> constant ? constant.name() : value.toString();
        }
        if (declaredCategorical && value instanceof Boolean) {
            return asCategory(value.toString());
        }
        if (value instanceof Number number
                && declaredCategorical
                && (Double.isNaN(number.doubleValue()) || number.doubleValue() == (double) number.longValue())) {
            return Double.isNaN(number.doubleValue()) ? null : asCategory(Long.toString(number.longValue()));
        }
        if (value instanceof TemporalAccessor) {
            return numbers.read(Column.of(ColumnType.Timestamp.of(value), List.of(value)));
        }
        if (value instanceof List<?> items) {
            return floats(Column.of(ColumnType.FLOAT64, items), true);
        }
        if (value instanceof Number || value instanceof Boolean) {
            return numbers.read(Column.of(ColumnType.FLOAT64, List.of(value)));
        }
        if (value instanceof Tensor || (value.getClass().isArray() && !(value instanceof byte[]))) {
            return Tensor.of(value).as(ElementType.FLOAT64).toFloatArray();
        }
        throw new DataException("Column \"" + name + "\" holds a "
                + value.getClass().getSimpleName() + ", which is no feature; name the others with features(...)");
    }

    /** A file with only "True" or "1.0" in it is not read as text, and the vocabulary has them as they were spelt. */
    private String asCategory(String notText) {
        if (textual && !codes.containsKey(notText)) {
            throw new DataException(
                    "Column \"%s\" was trained as text, and here %s is not; declare it a string with columnType(...)"
                            .formatted(name, notText));
        }
        return notText;
    }

    private void expect(int found, int batch) {
        if (width != UNKNOWN && width != found) {
            throw new DataException(
                    "The feature types are inconsistent: in batch %d, column \"%s\" has %s, and before it had %s"
                            .formatted(batch, name, describe(found), describe(width)));
        }
        width = found;
    }

    private static String describe(int width) {
        return width == CATEGORY ? "categories" : width == 1 ? "numbers" : "vectors of " + width + " numbers";
    }

    private Piece dense(List<@Nullable Object> values) {
        int places = Math.max(1, width);
        float[] numbers = new float[Math.multiplyExact(values.size(), places)];
        Arrays.fill(numbers, Float.NaN);
        for (int row = 0; row < values.size(); row++) {
            if (values.get(row) instanceof float[] floats) {
                System.arraycopy(floats, 0, numbers, row * places, places);
            } else if (values.get(row) instanceof String category) {
                numbers[row] = codeOf(category);
            }
        }
        return Piece.dense(numbers);
    }

    private Piece sparse(List<@Nullable Object> values) {
        List<SparseVector> rows = values.stream()
                .map(value -> value instanceof SparseVector vector
                        ? vector
                        : value instanceof float[] floats
                                ? SparseVector.of(
                                        width, IntStream.range(0, width).toArray(), floats)
                                : SparseVector.of(width, new int[0], new float[0]))
                .toList();
        Csr csr = Column.of(new ColumnType.Sparse(ElementType.FLOAT32, width), rows)
                .toCsr();
        return new Piece(csr.values().toFloatArray(), ints(csr.offsets()), ints(csr.indices()));
    }

    private static int[] ints(Tensor tensor) {
        return Arrays.stream(tensor.toLongArray()).mapToInt(Math::toIntExact).toArray();
    }

    private float codeOf(String category) {
        if (!frozen) {
            texts++;
            content.add(category);
        }
        if (!frozen && codes.putIfAbsent(category, codes.size()) == null && codes.size() > MAX_CATEGORIES) {
            throw new DataException("Column \"" + name + "\" has more than " + MAX_CATEGORIES + " categories");
        }
        Integer code = codes.get(category);
        return code == null ? Float.NaN : code.floatValue();
    }
}
