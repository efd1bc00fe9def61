package dev.millrace.rows.internal.storage;

import dev.millrace.internal.Shown;
import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The fields of structs as columns of their own, named by their path: {@code user.age}. */
public final class Paths {
    private Paths() {}

    /** Replaces each struct by its fields, at any depth, unless it is to be kept whole. */
    public static Rows flattened(Rows rows, Predicate<String> keptWhole) {
        if (rows.schema().types().stream().noneMatch(ColumnType.Struct.class::isInstance)) {
            return rows;
        }
        Map<String, Column> columns = new LinkedHashMap<>();
        rows.schema().names().forEach(name -> add(name, rows.column(name), keptWhole, columns));
        return Rows.of(columns).withOrigins(rows.origins());
    }

    /** One record with another kind of value turns structs into objects. Their fields are then collated anew, and that record is blamed. */
    private static Column asStructs(String path, Column column, Origins origins) {
        if (!column.type().equals(ColumnType.OBJECT) || column.toList().stream().noneMatch(Map.class::isInstance)) {
            return column;
        }
        for (int row = 0; row < column.size(); row++) {
            if (!column.isMissing(row) && !(column.get(row) instanceof Map)) {
                throw BadValue.notA("an object with fields", column.get(row))
                        .atRow(row)
                        .inField(path)
                        .locate(origins);
            }
        }
        return Rows.of(Map.of(path, column.toList())).column(path);
    }

    private static void add(String path, Column column, Predicate<String> keptWhole, Map<String, Column> columns) {
        if (column.type() instanceof ColumnType.Struct struct && struct.fields().size() > 0 && !keptWhole.test(path)) {
            // Gathered once, and not for each field.
            Column whole = Rows.of(Map.of(path, column)).column(path);
            struct.fields().names().forEach(field -> add(path + "." + field, whole.field(field), keptWhole, columns));
        } else if (columns.put(path, column) != null) {
            throw new DataException(
                    Shown.quoted(path) + " is both a column and the path of a field; rename one in a map");
        }
    }

    /** Returns rows in which each of these paths is a column, if it leads anywhere. */
    public static Rows with(Rows rows, Collection<String> paths) {
        Set<String> structs = paths.stream()
                .filter(path -> !rows.schema().has(path))
                .flatMap(Paths::above)
                .collect(Collectors.toSet());
        if (structs.isEmpty()) {
            return rows;
        }
        Map<String, Object> columns = rows.columns();
        columns.replaceAll(
                (name, column) -> structs.contains(name) ? asStructs(name, (Column) column, rows.origins()) : column);
        boolean hasObjects = structs.stream()
                .anyMatch(name ->
                        rows.schema().has(name) && rows.schema().type(name).equals(ColumnType.OBJECT));
        return flattened(
                hasObjects ? Rows.of(columns).withOrigins(rows.origins()) : rows, name -> !structs.contains(name));
    }

    /** Returns the paths of the structs that one may lie in. */
    public static Stream<String> above(String path) {
        return IntStream.iterate(path.indexOf('.'), dot -> dot >= 0, dot -> path.indexOf('.', dot + 1))
                .mapToObj(dot -> path.substring(0, dot));
    }

    /** Whether a column or field is there. One under a struct that has only been missing, or that is held as objects, may be. */
    public static boolean leadsSomewhere(Schema schema, String path) {
        return schema.has(path)
                || above(path)
                        .filter(schema::has)
                        .anyMatch(outer -> !(schema.type(outer) instanceof ColumnType.Struct struct)
                                || leadsSomewhere(struct.fields(), path.substring(outer.length() + 1)));
    }

    /** Like {@link #leadsSomewhere(Schema, String)}, for one row. A key whose value is null is there. */
    public static boolean leadsSomewhere(Map<?, ?> row, String path) {
        return row.containsKey(path)
                || above(path)
                        .filter(row::containsKey)
                        .anyMatch(outer -> !(row.get(outer) instanceof Map<?, ?> inner)
                                || leadsSomewhere(inner, path.substring(outer.length() + 1)));
    }
}
