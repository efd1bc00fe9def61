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

    /** A value that is not the struct that was expected is blamed. If there is none, objects are collated anew, as structs. */
    private static Column asStructs(String path, Column column, Origins origins) {
        Column structs = Rows.of(Map.of(path, column.toList())).column(path);
        if (structs.type() instanceof ColumnType.Struct) {
            return structs;
        }
        int[] present = IntStream.range(0, column.size())
                .filter(row -> !column.isMissing(row))
                .toArray();
        int odd = IntStream.of(present)
                .filter(row -> !(column.get(row) instanceof Map))
                .findFirst()
                .orElse(present[0]);
        throw BadValue.notA("an object with fields", column.get(odd))
                .atRow(odd)
                .inField(path)
                .locate(origins);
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

    /** Returns rows in which each of these paths is a column, if it leads anywhere. A column that {@code isPlain} need not be a struct. */
    public static Rows with(Rows rows, Collection<String> paths, Predicate<String> isPlain) {
        Set<String> structs = paths.stream()
                .filter(path -> !rows.schema().has(path))
                .flatMap(Paths::above)
                .collect(Collectors.toSet());
        if (structs.isEmpty()) {
            return rows;
        }
        Rows flat = flattened(rows, name -> !structs.contains(name));
        for (String name : flat.schema().names()) {
            if (structs.contains(name)
                    && !isPlain.test(name)
                    && !(flat.schema().type(name) instanceof ColumnType.Struct)
                    && flat.column(name).missingCount() < flat.size()) {
                Map<String, Object> columns = flat.columns();
                columns.put(name, asStructs(name, flat.column(name), rows.origins()));
                return with(Rows.of(columns).withOrigins(rows.origins()), paths, isPlain);
            }
        }
        return flat;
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
