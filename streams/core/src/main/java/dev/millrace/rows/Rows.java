package dev.millrace.rows;

import dev.millrace.Internal;
import dev.millrace.rows.internal.collate.Collator;
import dev.millrace.rows.internal.collate.Stacking;
import dev.millrace.rows.internal.storage.Appender;
import dev.millrace.rows.internal.storage.ColumnView;
import dev.millrace.rows.internal.storage.Selection;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.StructStorage;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.RandomAccess;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An immutable table: named, typed columns on primitive storage, and the origin of each row. It is also a list of
 * {@link Row} views.
 *
 * <p>Selecting, slicing and concatenating copy no values: the result points into the chunks that it came from.
 */
public final class Rows extends AbstractList<Row> implements RandomAccess, Sized {
    private final Schema schema;
    private final Selection selection;
    private final Origins origins;

    /**
     * Wraps stored rows.
     *
     * @hidden
     */
    @Internal
    public Rows(Schema schema, Selection selection, Origins origins) {
        if (origins.size() != selection.size) {
            throw new IllegalArgumentException(selection.size + " rows need as many origins, got " + origins.size());
        }
        this.schema = schema;
        this.selection = selection;
        this.origins = origins;
    }

    /**
     * Makes a table of columns. Each is a {@link Column}, or a list, array or tensor that gives one row for each leading
     * element. Flat arrays and tensors are not copied, so they must not change afterwards.
     *
     * <p>Columns keep the order of a {@code LinkedHashMap} or sorted map, and are otherwise in order of name.
     *
     * @throws DataException naming the columns, if their lengths differ
     */
    public static Rows of(Map<String, ?> columns) {
        return Collator.standard().columns(columns);
    }

    /**
     * Returns the values as a table without copying them, or null unless they are all rows of tables with this schema.
     *
     * @hidden
     */
    @Internal
    public static @Nullable Rows ofViews(Schema schema, List<?> values, Origins origins) {
        if (values.isEmpty() || !(values.get(0) instanceof Row)) {
            return null;
        }
        List<StructStorage> chunks = new ArrayList<>();
        StructStorage last = null;
        long[] places = new long[values.size()];
        for (int i = 0; i < places.length; i++) {
            if (!(values.get(i) instanceof Row view) || !view.isPlain()) {
                return null;
            }
            if (!view.chunk.equals(last)) {
                if (!view.schema().equals(schema)) {
                    return null;
                }
                last = view.chunk;
                chunks.add(last);
            }
            places[i] = Selection.place(chunks.size() - 1, view.row);
        }
        return new Rows(schema, Selection.of(chunks.toArray(StructStorage[]::new), places), origins);
    }

    /** Joins tables, widening their columns to common types. */
    public static Rows concat(List<Rows> pieces) {
        if (pieces.size() == 1) {
            return pieces.get(0);
        }
        Schema schema = pieces.stream().map(Rows::schema).reduce(Schema::widen).orElse(Schema.empty());
        return new Rows(
                schema,
                Selection.concat(
                        pieces.stream().map(piece -> piece.as(schema).selection).toList()),
                Origins.concat(pieces.stream().map(Rows::origins).toList()));
    }

    @Override
    public int size() {
        return selection.size;
    }

    @Override
    public Row get(int row) {
        return new Row(selection.chunk(row), selection.row(row));
    }

    public Schema schema() {
        return schema;
    }

    /** Returns where each row came from. A table made from columns counts its rows from 0. */
    public Origins origins() {
        return origins;
    }

    /** Returns a column, or throws an {@link IllegalArgumentException} that lists the names. */
    public Column column(String name) {
        int position = schema.positionOf(name);
        return new Column(name, new ColumnView(schema.types().get(position), selection, position), origins);
    }

    /** Returns the columns in a modifiable map that keeps their order: a start for the result of a batch map. */
    public Map<String, Object> columns() {
        Map<String, Object> columns = new LinkedHashMap<>();
        schema.names().forEach(name -> columns.put(name, column(name)));
        return columns;
    }

    /**
     * Replaces numeric columns by one of shape [rows, width] that has their values side by side, in the order given. For
     * float32 it takes the nearest values.
     *
     * @throws DataException naming the row, if a value is missing or would change otherwise
     */
    public Rows stack(String name, ElementType element, List<String> columns) {
        Set<String> stacked = Set.copyOf(columns);
        if (schema.has(name) && !stacked.contains(name)) {
            throw new IllegalArgumentException(
                    "There is a column \"" + name + "\" already; give the stack another name");
        }
        Map<String, Object> result = new LinkedHashMap<>(Map.of(name, Stacking.stack(this, name, element, columns)));
        schema.names().stream()
                .filter(other -> !stacked.contains(other))
                .forEach(other -> result.put(other, column(other)));
        return of(result).withOrigins(origins);
    }

    /** Replaces a column by its padded values, and adds {@code <name>_length} and {@code <name>_mask}. */
    public Rows pad(String name, Padding padding) {
        Padding.Padded padded = column(name).pad(padding);
        Map<String, Object> result = columns();
        result.put(name, padded.values());
        if (result.put(name + "_length", padded.lengths()) != null
                || result.put(name + "_mask", padded.mask()) != null) {
            throw new IllegalArgumentException(
                    "Padding adds the columns " + name + "_length and " + name + "_mask, and one of them exists");
        }
        return of(result).withOrigins(origins);
    }

    /** Returns about how much memory the values of these rows take. */
    public long bytes(int from, int to) {
        return selection.bytes(from, to);
    }

    public Rows withOrigins(Origins origins) {
        return new Rows(schema, selection, origins);
    }

    /** Returns these rows, in this order. */
    public Rows select(int... rows) {
        return new Rows(schema, selection.select(rows), origins.select(rows));
    }

    @Override
    public Rows subList(int from, int to) {
        Objects.checkFromToIndex(from, to, size());
        return to - from == size() ? this : new Rows(schema, selection.slice(from, to), origins.subList(from, to));
    }

    /** Returns the same rows in storage of their own, so that the chunks they were selected from can be freed. */
    public Rows compact() {
        return selection.isWholeChunk() ? this : rebuild(schema);
    }

    /**
     * Returns exactly the columns of {@code target}, each converted by {@link Column#as}. One that this table lacks is
     * missing in every row.
     */
    public Rows as(Schema target) {
        return target.equals(schema) ? this : rebuild(target);
    }

    private Rows rebuild(Schema target) {
        Storage[] fields = new Storage[target.size()];
        for (int i = 0; i < fields.length; i++) {
            String name = target.names().get(i);
            ColumnType type = target.types().get(i);
            fields[i] = schema.has(name) ? column(name).as(type).view().stored() : Appender.allMissing(type, size());
        }
        return new StructStorage(target, fields, size(), new BitSet(0)).rows(origins);
    }

    @Override
    public String toString() {
        return size() + " rows of " + schema;
    }
}
