package dev.millrace.rows;

import dev.millrace.Internal;
import dev.millrace.rows.internal.collate.WideIntegers;
import dev.millrace.rows.internal.collate.Widening;
import dev.millrace.rows.internal.storage.Limits;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The names and types of columns, in order. Immutable. */
public final class Schema {
    /** The most columns in a table, or fields in a struct. */
    public static final int MAX_COLUMNS = 65_536;

    private static final int SHOWN_NAMES = 40;
    private static final Schema EMPTY = new Schema(Map.of());

    private final List<String> names;
    private final List<ColumnType> types;
    private final Map<String, Integer> positions = new HashMap<>();

    /** The columns that have held {@link WideIntegers}. That is history and no part of a type, so equality leaves it out. */
    private final Set<String> wide;

    private Schema(Map<String, ? extends ColumnType> columns) {
        this(columns, Set.of());
    }

    private Schema(Map<String, ? extends ColumnType> columns, Set<String> wide) {
        this.wide = wide;
        Limits.checkColumnCount(columns.size());
        names = List.copyOf(columns.keySet());
        types = List.copyOf(columns.values());
        names.forEach(name -> positions.put(name, positions.size()));
    }

    public static Schema empty() {
        return EMPTY;
    }

    /** Starts a schema with one column; add more by {@link #with}. */
    public static Schema of(String name, ColumnType type) {
        return new Schema(Map.of(name, type));
    }

    /** Returns these columns in the map's order. */
    public static Schema of(Map<String, ? extends ColumnType> columns) {
        return new Schema(columns);
    }

    /** Returns this schema with a column added at the end, or with a new type for one that it has. */
    public Schema with(String name, ColumnType type) {
        Map<String, ColumnType> columns = toMap();
        columns.put(name, type);
        return new Schema(columns);
    }

    /** Returns every column of both schemas, each with the narrowest type that holds the values of both. */
    public Schema widen(Schema other) {
        if (equals(other)) {
            return this;
        }
        Map<String, ColumnType> columns = toMap();
        other.toMap().forEach((name, type) -> columns.merge(name, type, Widening::of));
        return new Schema(columns);
    }

    /**
     * Returns the columns that have held whole numbers beyond 2^53, and so must stay whole.
     *
     * @hidden
     */
    @Internal
    public Set<String> wideIntegers() {
        return wide;
    }

    /**
     * Replaces the columns that must stay whole.
     *
     * @hidden
     */
    @Internal
    public Schema withWideIntegers(Set<String> columns) {
        return columns.equals(wide) ? this : new Schema(toMap(), Set.copyOf(columns));
    }

    public int size() {
        return names.size();
    }

    public List<String> names() {
        return names;
    }

    public List<ColumnType> types() {
        return types;
    }

    public boolean has(String name) {
        return positions.containsKey(name);
    }

    /** Returns a column's type, or throws an {@link IllegalArgumentException} that lists the names. */
    public ColumnType type(String name) {
        return types.get(positionOf(name));
    }

    /** Returns a modifiable copy that keeps the order. */
    public Map<String, ColumnType> toMap() {
        Map<String, ColumnType> columns = new LinkedHashMap<>();
        for (int i = 0; i < size(); i++) {
            columns.put(names.get(i), types.get(i));
        }
        return columns;
    }

    /** Returns a column's place, from 0, or throws an {@link IllegalArgumentException} that lists the names. */
    public int positionOf(String name) {
        Integer position = positions.get(name);
        if (position == null) {
            throw new IllegalArgumentException("There is no column \"" + name + "\"; the columns are "
                    + String.join(", ", names.subList(0, Math.min(size(), SHOWN_NAMES)))
                    + (size() > SHOWN_NAMES ? ", ..." : ""));
        }
        return position;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other
                || (other instanceof Schema schema && names.equals(schema.names) && types.equals(schema.types));
    }

    @Override
    public int hashCode() {
        return Objects.hash(names, types);
    }

    @Override
    public String toString() {
        return IntStream.range(0, size())
                .mapToObj(i -> names.get(i) + ": " + types.get(i))
                .collect(Collectors.joining(", "));
    }
}
