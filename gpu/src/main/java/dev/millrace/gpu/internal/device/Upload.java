package dev.millrace.gpu.internal.device;

import static java.util.Objects.requireNonNull;

import ai.djl.ndarray.NDArray;
import dev.millrace.gpu.internal.ElementTypes;
import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One {@link ColumnCopy} of one batch, on its way to a device. */
final class Upload {
    static final String PRESENT = "_present";

    /** What a column must go on arriving as, once it has been asked for. */
    record Type(ElementType element, @Nullable TimeUnit unit) {}

    final ColumnCopy how;
    final List<HostArray> arrays;
    final Type type;
    private final Rows rows;
    private final @Nullable Type asked;

    Upload(ColumnCopy how, Rows rows, @Nullable Type asked) {
        this.how = how;
        this.rows = rows;
        this.asked = asked;
        arrays = new ArrayList<>(how.form.prepare(this));
        if (how.masked) {
            arrays.add(extra(PRESENT, presence()));
        }
        type = new Type(
                arrays.get(0).element(),
                timesIn(column().type()) instanceof ColumnType.Timestamp time ? time.unit() : null);
    }

    /** Names the copies of {@link #arrays}. */
    Map<String, NDArray> finish(List<NDArray> copies) {
        Map<String, NDArray> named = new HashMap<>();
        for (int i = 0; i < copies.size(); i++) {
            NDArray array = i == 0 ? how.form.finish(this, copies) : copies.get(i);
            array.setName(arrays.get(i).name());
            named.put(array.getName(), array);
        }
        return named;
    }

    /** Returns what the finished arrays take on the device. */
    long bytes() {
        long bytes = how.form instanceof Form.Image
                ? (Float.BYTES - 1L) * arrays.get(0).bytes()
                : 0;
        for (HostArray array : arrays) {
            bytes += array.bytes();
        }
        return bytes;
    }

    Column column() {
        return column(how.sources.get(0));
    }

    Column stacked() {
        ElementType element = requireNonNull(how.element);
        Map<String, Column> columns = new HashMap<>();
        for (String source : how.sources) {
            Column column = column(source);
            boolean fills = how.fill != null
                    && (column.missingCount() > 0 || arraysOfFloats(column).length > 0)
                    && !(column.type() instanceof ColumnType.Timestamp);
            columns.put(
                    source,
                    fills ? filled(cast(column, element.isFloating() ? ElementType.FLOAT64 : element)) : column);
        }
        return Rows.of(columns)
                .withOrigins(rows.origins())
                .stack(how.sources.get(0), element, how.sources)
                .column(how.sources.get(0));
    }

    HostArray dense(Column column) {
        ColumnType.Dense own = column.denseType();
        boolean needsFloats = how.fill != null
                && how.fill.doubleValue() != Math.rint(how.fill.doubleValue())
                && !own.element().isFloating();
        ElementType element = elementFor(needsFloats ? ElementType.FLOAT64 : own.element());
        return new HostArray(
                how.name,
                element,
                HostArray.shapeOf(own.stacked(column.size())),
                filled(cast(column, element))::writeTo);
    }

    HostArray values(Tensor tensor) {
        ElementType element = elementFor(tensor.element());
        try {
            return HostArray.of(how.name, tensor.as(element));
        } catch (DataException e) {
            throw new DataException(
                    "Column \"%s\", in the batch that starts with %s: %s"
                            .formatted(how.name, rows.origins().get(0), e.problem()),
                    e);
        }
    }

    HostArray extra(String suffix, Tensor tensor) {
        return HostArray.of(how.name + suffix, tensor);
    }

    private ElementType elementFor(ElementType own) {
        if (how.element == null
                && asked != null
                && asked.element == ElementType.FLOAT32
                && own == ElementType.FLOAT64) {
            throw new DataException("Column \"%s\" was float32 and has widened to float64 at %s; declare its type"
                    .formatted(how.name, rows.origins().get(0)));
        }
        return how.element != null ? how.element : asked != null ? asked.element : ElementTypes.held(own);
    }

    private Column column(String source) {
        Column column = rows.column(source);
        TimeUnit unit = how.unit != null ? how.unit : asked != null ? asked.unit : null;
        if (unit != null && timesIn(column.type()) instanceof ColumnType.Timestamp time) {
            ColumnType counted = new ColumnType.Timestamp(unit, time.zone());
            return column.as(column.type() instanceof ColumnType.ListOf ? new ColumnType.ListOf(counted) : counted);
        }
        return column;
    }

    /** A window of times is a list. */
    private static ColumnType timesIn(ColumnType type) {
        return type instanceof ColumnType.ListOf list ? list.item() : type;
    }

    private static Column cast(Column column, ElementType element) {
        ColumnType.Dense own = column.denseType();

        boolean writesItself = column.type().layout() != null || column.type() instanceof ColumnType.ListOf;
        return writesItself && own.element() == element
                ? column
                : column.as(new ColumnType.Dense(element, own.shape()));
    }

    private Column filled(Column column) {
        if (how.fill == null) {
            return column;
        }
        Column whole = column.withMissingAs(how.fill);
        double[] values = arraysOfFloats(whole);
        if (Arrays.stream(values).noneMatch(Double::isNaN)) {
            return whole;
        }
        double fill = how.fill.doubleValue();
        Arrays.setAll(values, i -> Double.isNaN(values[i]) ? fill : values[i]);
        Tensor tensor = Tensor.of(values, whole.denseType().stacked(whole.size()));
        return Rows.of(Map.of(how.name, tensor))
                .withOrigins(rows.origins())
                .column(how.name)
                .as(whole.denseType());
    }

    /** Inside an array, such as a window, NaN is the only way to be missing. Returns nothing for any other column. */
    private static double[] arraysOfFloats(Column column) {
        return column.type() instanceof ColumnType.Dense dense
                        && dense.element().isFloating()
                        && !dense.shape().isEmpty()
                ? column.withMissingAs(Double.NaN).toDoubleArray()
                : new double[0];
    }

    private Tensor presence() {
        int width = how.sources.size();
        boolean[] present = new boolean[rows.size() * width];
        for (int source = 0; source < width; source++) {
            Column column = column(how.sources.get(source));
            double[] values = arraysOfFloats(column);
            int each = values.length / Math.max(1, rows.size());
            for (int row = 0; row < rows.size(); row++) {
                present[row * width + source] = !column.isMissing(row)
                        && (each == 0
                                || Arrays.stream(values, row * each, (row + 1) * each)
                                        .noneMatch(Double::isNaN));
            }
        }
        return how.form instanceof Form.Stacked ? Tensor.of(present, rows.size(), width) : Tensor.of(present);
    }
}
