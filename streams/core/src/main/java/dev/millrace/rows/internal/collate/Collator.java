package dev.millrace.rows.internal.collate;

import dev.millrace.rows.Collation;
import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.Split;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.internal.storage.BadValue;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.StructStorage;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Turns Java values into {@link Rows}, in two steps. {@link #collate} looks at one batch alone and may run on many
 * threads. {@link #conform} runs in batch order, and does what depends on earlier batches: widening types, and giving
 * categories their codes.
 *
 * <p>Records, maps and {@link Row}s give a column for each key. Any other rows give one column, named {@value #VALUE}.
 */
public final class Collator {
    /** The name of the one column of rows that are scalars, arrays or lists. */
    public static final String VALUE = "value";

    /** The most row structures that get a cached plan. Rows of further ones are inspected one by one. */
    public static final int MAX_PLANS = 64;

    private static final int LARGE_TENSOR = 1 << 15;

    private final Collation collation;
    /** The declared types as {@link #collate} builds them. */
    private final Schema declared;

    private final ColumnBuilder builder;

    private final boolean typesJson;

    public Collator(Collation collation) {
        this(collation, true);
    }

    /** {@code typesJson} is false where features read the batches, since they take text by what it was fitted as. See {@link JsonTyping}. */
    public Collator(Collation collation, boolean typesJson) {
        this.collation = collation;
        this.typesJson = typesJson;
        Map<String, ColumnType> types = collation.declared().toMap();
        types.replaceAll((name, type) -> Categories.deferred(type));
        declared = Schema.of(types);
        builder = new ColumnBuilder(new Plans(MAX_PLANS), collation.objectsAllowed(), true);
    }

    /** Returns a new collator that infers every type. */
    public static Collator standard() {
        return new Collator(Collation.INFERRED);
    }

    /** Returns how many row plans have been built. */
    public int plans() {
        return builder.plans.count();
    }

    public Schema declared() {
        return declared;
    }

    /** Whether no vocabulary grows from batch to batch. */
    public boolean hasFixedRules() {
        return declared.equals(collation.declared());
    }

    /** Whether {@link #collate} has nothing to do for these values. */
    public boolean isReady(List<?> values) {
        return values instanceof Rows && declared.size() == 0 && collation.objectsAllowed();
    }

    /** Collates and conforms rows that stand alone, counting their origins from 0. */
    public Rows toRows(List<?> values) {
        return conform(values, collate(values, Origins.range(Split.INDEXED, 0, values.size())), Schema.empty());
    }

    /**
     * Collates one batch.
     *
     * @throws DataException naming row and column, if a value does not fit
     */
    public Rows collate(List<?> values, Origins origins) {
        if (values instanceof Rows rows) {
            return refuseObjects(pin(rows.withOrigins(origins)));
        }
        if (values.size() > 1 && holdsLargeTensor(values.get(0))) {
            // Each row is then a chunk that keeps its tensor, and is copied only once: to the device.
            List<Rows> singles = IntStream.range(0, values.size())
                    .mapToObj(row -> collate(
                            values.subList(row, row + 1), origins.subList(row, row + 1), declared, collation.closed()))
                    .toList();
            if (singles.stream()
                    .allMatch(single -> single.schema().equals(singles.get(0).schema()))) {
                return Rows.concat(singles);
            }
        }
        return collate(values, origins, declared, collation.closed());
    }

    private static boolean holdsLargeTensor(@Nullable Object row) {
        Collection<?> values = row instanceof Map<?, ?> map ? map.values() : Collections.singleton(row);
        return values.stream().anyMatch(value -> value instanceof Tensor tensor && tensor.size() >= LARGE_TENSOR);
    }

    /**
     * Gives a collated batch the schema of the batches before it, widened as far as this one needs. {@link #after}
     * returns the one to pass with the next batch.
     *
     * @param values what {@code collated} was made from
     * @throws DataException naming row and column, if widening would change a value
     */
    public Rows conform(List<?> values, Rows collated, Schema earlier) {
        if (collated.schema().equals(earlier) && hasFixedRules()) {
            return collated;
        }
        if (!typesJson || !JsonTyping.appliesTo(values)) {
            return widen(values, collated, earlier);
        }
        Rows read = JsonTyping.read(collated, earlier, declared);
        return widen(values, read, JsonTyping.givingWay(earlier, read.schema()));
    }

    private Rows widen(List<?> values, Rows collated, Schema earlier) {
        Map<String, ColumnType> types = earlier.widen(collated.schema()).toMap();
        for (String name : earlier.wideIntegers()) {
            types.compute(
                    name,
                    (unused, type) -> type != null && DenseValues.elementOf(type) == ElementType.FLOAT64
                            ? earlier.type(name)
                            : type);
        }
        collation.declared().toMap().forEach((name, type) -> {
            ColumnType current = earlier.has(name) && Categories.grows(type) ? earlier.type(name) : type;
            types.put(
                    name,
                    Categories.grows(type)
                            ? Categories.grow(current, collated.column(name), collated.origins(), name)
                            : current);
        });
        Schema schema = Schema.of(types);
        if (!(values instanceof Rows) && !collation.closed()) {
            KeyGrowth.check(collated, earlier, schema);
        }
        String boxed = columnTurnedToObjects(collated.schema(), schema);
        if (boxed == null) {
            return collated.as(schema);
        }
        if (!collation.objectsAllowed()) {
            throw mixed(boxed, collated, earlier);
        }
        // An object column holds the user's own objects, which the typed one no longer has.
        return values instanceof Rows ? collated.as(schema) : collate(values, collated.origins(), schema, true);
    }

    /** Returns the schema of a conformed batch, with what later ones must know of it and of those before. */
    public static Schema after(List<?> values, Rows conformed, Schema earlier) {
        Set<String> wide = earlier.wideIntegers();
        // A table's types are not inferred, so no single value can widen them.
        for (int i = 0; !(values instanceof Rows) && i < conformed.schema().size(); i++) {
            String name = conformed.schema().names().get(i);
            if (DenseValues.elementOf(conformed.schema().types().get(i)) == ElementType.INT64
                    && !wide.contains(name)
                    && WideIntegers.areIn(conformed.column(name).view().stored())) {
                wide = new HashSet<>(wide);
                wide.add(name);
            }
        }
        return (conformed.schema().equals(earlier) ? earlier : conformed.schema()).withWideIntegers(wide);
    }

    /** Makes a table of columns, as {@link Rows#of} describes. */
    public Rows columns(Map<String, ?> columns) {
        boolean ordered = columns instanceof LinkedHashMap || columns instanceof SortedMap;
        Map<String, Storage> vectors = new LinkedHashMap<>();
        (ordered ? columns : new TreeMap<>(columns)).forEach((name, values) -> vectors.put(name, column(name, values)));
        int size = vectors.values().stream().mapToInt(Storage::size).findFirst().orElse(0);
        if (vectors.values().stream().anyMatch(vector -> vector.size() != size)) {
            throw new DataException(vectors.entrySet().stream()
                    .map(entry ->
                            "\"" + entry.getKey() + "\" has " + entry.getValue().size())
                    .collect(Collectors.joining(", ", "Columns must have the same number of rows, but ", "")));
        }
        return StructStorage.of(vectors, size, new BitSet(0)).rows(Origins.range(Split.INDEXED, 0, size));
    }

    private Storage column(String name, @Nullable Object values) {
        if (values instanceof Column column) {
            return column.view().stored();
        }
        Tensor tensor = values == null || values instanceof byte[][] ? null : Tensors.from(values);
        if (tensor != null && tensor.rank() > 0) {
            ColumnType type = ColumnType.dense(tensor.element(), Arrays.copyOfRange(tensor.shape(), 1, tensor.rank()));
            return new DenseStorage(type, tensor.dimension(0), tensor.array(), new BitSet(0));
        }
        List<?> rows = values instanceof Set ? null : ColumnBuilder.itemsOf(values);
        if (rows == null) {
            throw new DataException("Column \"" + name
                    + "\" must be a list, array or tensor with a value for each row, got " + BadValue.describe(values));
        }
        try {
            return builder.build(toArray(rows), Target.ANY, null, 2);
        } catch (BadValue e) {
            throw e.inField(name).locate(Origins.range(Split.INDEXED, 0, rows.size()));
        }
    }

    private Rows collate(List<?> values, Origins origins, Schema pinned, boolean closed) {
        @Nullable Object[] rows = toArray(values);
        try {
            StructBuilder structs = new StructBuilder(builder, hasKeys(rows) ? rows : asValueColumn(rows), 1);
            Storage table = closed
                    ? structs.build(Target.exactly(new ColumnType.Struct(pinned)), Schema.empty())
                    : structs.build(Target.atLeast(Kind.ANY_STRUCT), pinned);
            return table instanceof StructStorage struct
                    ? struct.rows(origins)
                    : collate(Arrays.asList(asValueColumn(rows)), origins, pinned, closed);
        } catch (BadValue e) {
            throw e.locate(origins);
        }
    }

    /** Whether the rows are records or maps. Null cannot stand among those: it would pass for a row of missing values. */
    private static boolean hasKeys(@Nullable Object[] rows) {
        int firstNull = -1;
        boolean any = rows.length == 0;
        for (int row = rows.length - 1; row >= 0; row--) {
            if (rows[row] == null) {
                firstNull = row;
            } else if (rows[row] instanceof Record || Kind.of(rows[row]).form() == Kind.Form.STRUCT) {
                any = true;
            } else {
                return false;
            }
        }
        if (any && firstNull >= 0) {
            throw new BadValue("the row is null; use filter to leave a row out").atRow(firstNull);
        }
        return any;
    }

    private record Single(@Nullable Object value) {}

    private static @Nullable Object[] asValueColumn(@Nullable Object[] rows) {
        @Nullable Object[] singles = new Object[rows.length];
        Arrays.setAll(singles, row -> new Single(rows[row]));
        return singles;
    }

    private static @Nullable Object[] toArray(List<?> values) {
        return values.toArray(new Object[0]);
    }

    private Rows pin(Rows rows) {
        if (declared.size() == 0) {
            return rows;
        }
        Map<String, ColumnType> types =
                collation.closed() ? new LinkedHashMap<>() : rows.schema().toMap();
        declared.toMap()
                .forEach((name, type) ->
                        types.put(name, type.equals(ColumnType.NULL) ? Widening.typeIn(rows.schema(), name) : type));
        for (String name : rows.schema().names()) {
            if (!types.containsKey(name)) {
                throw new DataException(
                        "The declared schema has no column \"" + name + "\"; declare it or leave it out");
            }
        }
        return rows.as(Schema.of(types));
    }

    private Rows refuseObjects(Rows rows) {
        for (int i = 0; !collation.objectsAllowed() && i < rows.schema().size(); i++) {
            String name = rows.schema().names().get(i);
            if (!declared.has(name) && ColumnType.contains(rows.schema().type(name), ColumnType.OBJECT::equals)) {
                throw new DataException("Column \"" + name
                        + "\" holds values of mixed types, and object columns are turned off; convert it in a map");
            }
        }
        return rows;
    }

    /** Returns a column in which typed values of this batch are to become objects. */
    private @Nullable String columnTurnedToObjects(Schema own, Schema wider) {
        return own.names().stream()
                .filter(name -> !declared.has(name) && !own.type(name).equals(ColumnType.NULL))
                .filter(name -> !own.type(name).equals(wider.type(name)))
                .filter(name -> ColumnType.contains(wider.type(name), ColumnType.OBJECT::equals))
                .findFirst()
                .orElse(null);
    }

    private static DataException mixed(String name, Rows collated, Schema earlier) {
        Column column = collated.column(name);
        int row = IntStream.range(0, column.size())
                .filter(i -> !column.isMissing(i))
                .findFirst()
                .orElse(0);
        Object value = column.get(row);
        return new BadValue(
                        "earlier rows held %s, this one holds a %s, and object columns are turned off; convert it in a map"
                                .formatted(
                                        earlier.type(name),
                                        value == null || column.type() instanceof ColumnType.ListOf
                                                ? column.type()
                                                : value.getClass().getTypeName()))
                .atRow(row)
                .inField(name)
                .locate(collated.origins());
    }
}
