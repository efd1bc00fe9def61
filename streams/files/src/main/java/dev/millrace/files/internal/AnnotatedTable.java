package dev.millrace.files.internal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.internal.collate.DenseValues;
import dev.millrace.rows.internal.storage.BadValue;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.Elements;
import dev.millrace.spi.TableFormat;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Reads columns as their writer meant them: Arrow's tensors in their shape, Spark's vectors as vectors, and without the row numbers of pandas. */
public final class AnnotatedTable extends DerivedTable {
    private static final Pattern UNNAMED_INDEX = Pattern.compile("__index_level_\\d+__");

    private final Schema own;
    private final Schema schema;
    private final Map<String, UnaryOperator<Column>> changes;

    /** A table that says what its columns are before any type is declared. */
    public interface Stored extends TableFormat.Table {
        Schema own();

        WritersNotes notes();
    }

    private AnnotatedTable(Stored stored, Schema schema, Map<String, UnaryOperator<Column>> changes) {
        super(stored);
        own = stored.own();
        this.schema = schema;
        this.changes = changes;
    }

    /** A column that is asked for by name is kept, and so is one that is declared as what it is stored as. */
    public static TableFormat.Table of(Stored stored, List<DataFile> files, FileOptions options) {
        Map<String, ColumnType> types = stored.schema().toMap();
        types.keySet()
                .removeIf(name -> UNNAMED_INDEX.matcher(name).matches()
                        && options.columns().isEmpty()
                        && !options.types().has(name)
                        && stored.schema().size() > 1);
        Map<String, UnaryOperator<Column>> changes = new HashMap<>();
        for (String name : List.copyOf(types.keySet())) {
            ColumnType declared = options.types().has(name) ? options.types().type(name) : null;
            ColumnType type = stored.own().type(name);
            WritersNotes.Tensors tensors = stored.notes().tensors().get(name);
            ElementType element = DenseValues.elementOf(type);
            if (tensors != null && element != null) {
                ColumnType.Dense shaped = new ColumnType.Dense(
                        element,
                        tensors.axes().stream().map(tensors.storedShape()::get).toList());
                if (declared == null
                        || (declared instanceof ColumnType.Dense dense
                                && dense.shape().equals(shaped.shape()))) {
                    types.put(name, requireNonNullElse(declared, shaped));
                    changes.put(name, lists -> reshaped(lists, shaped, tensors));
                }
            } else if (SparkVectors.areIn(type)
                    && !(declared instanceof ColumnType.Struct)
                    && !ColumnType.OBJECT.equals(declared)) {
                ColumnType vectors = declared != null ? declared : SparkVectors.typeIn(stored, files, name, type);
                types.put(name, vectors);
                changes.put(name, structs -> SparkVectors.read(structs, vectors));
            }
        }
        return changes.isEmpty() && types.size() == stored.schema().size()
                ? stored
                : new AnnotatedTable(stored, Schema.of(types), changes);
    }

    @Override
    public Schema schema() {
        return schema;
    }

    @Override
    protected Schema storedFor(Schema wanted) {
        Map<String, ColumnType> types = wanted.toMap();
        types.replaceAll((name, type) -> changes.containsKey(name) ? own.type(name) : type);
        return Schema.of(types);
    }

    @Override
    protected Rows derive(DataFile file, Rows rows, Schema wanted) {
        Map<String, Object> columns = rows.columns();
        for (String name : wanted.names().stream().filter(changes::containsKey).toList()) {
            try {
                columns.put(name, requireNonNull(changes.get(name)).apply(rows.column(name)));
            } catch (BadValue e) {
                throw e.inField(name).locate(rows.origins());
            }
        }
        return Rows.of(columns).withOrigins(rows.origins()).as(wanted);
    }

    private static Column reshaped(Column lists, ColumnType.Dense shaped, WritersNotes.Tensors tensors) {
        int width = shaped.width();
        DenseStorage flat = (DenseStorage)
                lists.as(ColumnType.dense(shaped.element(), width)).view().stored();
        Object values = flat.array();
        if (!tensors.axes().equals(tensors.axes().stream().sorted().toList())) {
            int[] places = IntStream.range(0, width)
                    .map(place -> storedPlace(place, shaped.shape(), tensors))
                    .toArray();
            values = Elements.pick(
                    values,
                    IntStream.range(0, flat.size() * width)
                            .map(at -> at - at % width + places[at % width])
                            .toArray());
        }
        return Column.of(shaped, Tensor.wrap(shaped.element(), shaped.stacked(flat.size()), values), flat.missing);
    }

    private static int storedPlace(int place, List<Integer> shape, WritersNotes.Tensors tensors) {
        int stored = 0;
        for (int axis = shape.size() - 1; axis >= 0; axis--) {
            int stride = tensors.storedShape().stream()
                    .skip(tensors.axes().get(axis) + 1L)
                    .reduce(1, Math::multiplyExact);
            stored += stride * (place % shape.get(axis));
            place /= shape.get(axis);
        }
        return stored;
    }
}
