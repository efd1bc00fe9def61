package dev.millrace.files.internal.parquet;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.storage.Limits;
import java.sql.Blob;
import java.sql.SQLException;
import java.sql.Struct;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A DuckDB type, and how its values reach a column unchanged. Times cross as counts of their unit, because JDBC's
 * classes go through the JVM's zone.
 *
 * @param sql wraps an expression of this type in one that JDBC delivers exactly
 * @param children the types of a list's items or of a struct's fields
 */
record DuckType(ColumnType type, UnaryOperator<String> sql, List<DuckType> children) {
    private static final Pattern DECIMAL = Pattern.compile("DECIMAL\\((\\d+), ?(\\d+)\\)");
    private static final Pattern LIST = Pattern.compile("(?s)(.*)\\[\\d*]");
    private static final Pattern FIELD = Pattern.compile("(?s)(?:\"((?:[^\"]|\"\")*+)\"|(\\S+)) (.*)");
    /** A decimal of up to this many digits comes back unchanged from the nearest double. */
    private static final int DOUBLE_DIGITS = 15;

    /** Stands in when no column of a file is wanted, so that its rows are still counted. */
    static final DuckType NOTHING = new DuckType(ColumnType.BOOL, value -> "true", List.of());

    /** Parses a type as DESCRIBE prints it. */
    static DuckType parse(String name, int depth) {
        if (depth > Limits.MAX_DEPTH) {
            throw new DataException("a column nests more than " + Limits.MAX_DEPTH + " levels deep");
        }
        Matcher list = LIST.matcher(name);
        if (list.matches()) {
            return list(parse(list.group(1), depth + 1), depth);
        }
        if (name.startsWith("STRUCT(")) {
            return struct(arguments(name), depth);
        }
        if (name.startsWith("MAP(")) {
            List<String> types = arguments(name);
            DuckType entries = list(struct(List.of("key " + types.get(0), "value " + types.get(1)), depth + 1), depth);
            return new DuckType(
                    entries.type, value -> entries.sql.apply("map_entries(" + value + ")"), entries.children);
        }
        return leaf(name);
    }

    static DuckType timestamp(TimeUnit unit, @Nullable ZoneId zone) {
        String count = switch (unit) {
            case NANOSECONDS -> "epoch_ns(%s)";
            case MICROSECONDS -> "epoch_us(%s)";
            case MILLISECONDS -> "epoch_ms(%s)";
            default -> "epoch_ms(%s) // 1000";
        };
        // DuckDB gives null for the count of an infinite time, which is also what one out of range becomes.
        return new DuckType(
                new ColumnType.Timestamp(unit, zone),
                value -> "CASE WHEN %s IS NOT NULL THEN coalesce(%s, error('a time is infinite or out of range')) END"
                        .formatted(value, count.formatted(value)),
                List.of());
    }

    /** Returns this type with SQL that takes a table, and reads the column that DuckDB knows by this name. */
    DuckType inColumn(String name) {
        return new DuckType(type, table -> sql.apply(table + ".\"" + name.replace("\"", "\"\"") + '"'), children);
    }

    boolean isFlat() {
        return type.layout() != null || type.equals(ColumnType.STRING) || type.equals(ColumnType.NULL);
    }

    /** Converts what JDBC gives for {@link #sql}. */
    @Nullable
    Object value(@Nullable Object raw) throws SQLException {
        if (raw instanceof java.sql.Array array) {
            List<@Nullable Object> items = new ArrayList<>();
            for (Object item : (Object[]) array.getArray()) {
                items.add(children.get(0).value(item));
            }
            return items;
        }
        if (raw instanceof Struct struct) {
            List<String> names = ((ColumnType.Struct) type).fields().names();
            Object[] values = struct.getAttributes();
            Map<String, @Nullable Object> fields = new HashMap<>();
            for (int i = 0; i < values.length; i++) {
                fields.put(names.get(i), children.get(i).value(values[i]));
            }
            return fields;
        }
        if (raw instanceof Blob blob) {
            return blob.length() == 0 ? new byte[0] : blob.getBytes(1, (int) blob.length());
        }
        return raw instanceof Long count && type instanceof ColumnType.Timestamp timestamp
                ? timestamp.value(count)
                : raw;
    }

    private static DuckType list(DuckType item, int depth) {
        String variable = "item" + depth;
        String each = item.sql.apply(variable);
        return new DuckType(
                new ColumnType.ListOf(item.type),
                value -> each.equals(variable)
                        ? value
                        : "list_transform(%s, lambda %s: %s)".formatted(value, variable, each),
                List.of(item));
    }

    private static DuckType struct(List<String> declarations, int depth) {
        Map<String, ColumnType> types = new LinkedHashMap<>();
        List<DuckType> fields = new ArrayList<>();
        for (String declaration : declarations) {
            Matcher field = FIELD.matcher(declaration);
            if (!field.matches()) {
                throw new DataException("a struct has a field with no name: " + declaration);
            }
            DuckType type = parse(field.group(3), depth + 1);
            types.put(field.group(1) != null ? field.group(1).replace("\"\"", "\"") : field.group(2), type.type);
            fields.add(type);
        }
        UnaryOperator<String> sql =
                value -> fields.stream().allMatch(field -> field.sql.apply("x").equals("x"))
                        ? value
                        : IntStream.range(0, fields.size())
                                .mapToObj(i -> "f" + i + " := "
                                        + fields.get(i).sql.apply("struct_extract_at(" + value + ", " + (i + 1) + ")"))
                                .collect(Collectors.joining(
                                        ", ", "CASE WHEN " + value + " IS NOT NULL THEN struct_pack(", ") END"));
        return new DuckType(new ColumnType.Struct(Schema.of(types)), sql, fields);
    }

    private static DuckType leaf(String name) {
        Matcher decimal = DECIMAL.matcher(name);
        if (decimal.matches()) {
            int digits = Integer.parseInt(decimal.group(1));
            if (decimal.group(2).equals("0") && digits < 19) {
                return cast(ColumnType.INT64, "BIGINT");
            }
            return digits <= DOUBLE_DIGITS ? cast(ColumnType.FLOAT64, "DOUBLE") : cast(ColumnType.STRING, "VARCHAR");
        }
        return switch (name) {
            case "BOOLEAN" -> asItIs(ColumnType.BOOL);
            case "TINYINT" -> asItIs(ColumnType.dense(ElementType.INT8));
            case "UTINYINT" -> asItIs(ColumnType.dense(ElementType.UINT8));
            case "SMALLINT" -> asItIs(ColumnType.dense(ElementType.INT16));
            case "INTEGER" -> asItIs(ColumnType.INT32);
            case "USMALLINT" -> cast(ColumnType.INT32, "INTEGER");
            case "BIGINT" -> asItIs(ColumnType.INT64);
            case "UINTEGER", "UBIGINT" -> cast(ColumnType.INT64, "BIGINT");
            case "FLOAT" -> asItIs(ColumnType.FLOAT32);
            case "DOUBLE" -> asItIs(ColumnType.FLOAT64);
            case "VARCHAR" -> asItIs(ColumnType.STRING);
            case "BLOB" -> asItIs(ColumnType.BYTES);
            case "\"NULL\"" -> cast(ColumnType.NULL, "VARCHAR");
            case "DATE", "TIMESTAMP_S" -> timestamp(TimeUnit.SECONDS, null);
            case "TIMESTAMP_MS" -> timestamp(TimeUnit.MILLISECONDS, null);
            case "TIMESTAMP" -> timestamp(TimeUnit.MICROSECONDS, null);
            case "TIMESTAMP_NS" -> timestamp(TimeUnit.NANOSECONDS, null);
            case "TIMESTAMP WITH TIME ZONE" -> timestamp(TimeUnit.MICROSECONDS, ZoneOffset.UTC);
            case "TIMESTAMPTZ_NS" -> timestamp(TimeUnit.NANOSECONDS, ZoneOffset.UTC);
            default -> text();
        };
    }

    private static DuckType text() {
        return cast(ColumnType.STRING, "VARCHAR");
    }

    /** Returns how to read this type, which DuckDB calls {@code name}, for a column that is declared as another. */
    DuckType declaredAs(ColumnType declared, String name) {
        if (declared.equals(ColumnType.STRING)) {
            if (type.equals(ColumnType.BYTES)) {
                return new DuckType(declared, value -> "decode(" + value + ")", List.of());
            }
            return type instanceof ColumnType.Timestamp
                    ? new DuckType(
                            declared,
                            value -> "CASE WHEN %s IS NOT NULL THEN CAST(%s AS VARCHAR) END"
                                    .formatted(sql.apply(value), value),
                            List.of())
                    : text();
        }
        Matcher decimal = DECIMAL.matcher(name);
        if (decimal.matches() && declared instanceof ColumnType.Dense dense) {
            return dense.element().isFloating()
                    ? cast(ColumnType.FLOAT64, "DOUBLE")
                    : decimal.group(2).equals("0") ? cast(ColumnType.INT64, "BIGINT") : this;
        }
        return this;
    }

    private static DuckType asItIs(ColumnType type) {
        return new DuckType(type, UnaryOperator.identity(), List.of());
    }

    private static DuckType cast(ColumnType type, String to) {
        return new DuckType(type, value -> "CAST(" + value + " AS " + to + ")", List.of());
    }

    /** Splits what is between a type's outer brackets at its own commas. */
    private static List<String> arguments(String name) {
        List<String> arguments = new ArrayList<>();
        int start = name.indexOf('(') + 1;
        int depth = 0;
        char quote = 0;
        for (int at = start; at < name.length(); at++) {
            char c = name.charAt(at);
            if (quote != 0 || c == '"' || c == '\'') {
                quote = quote == 0 ? c : c == quote ? 0 : quote;
            } else if (depth == 0 && (c == ',' || c == ')')) {
                arguments.add(name.substring(start, at).strip());
                start = at + 1;
            } else {
                depth += c == '(' ? 1 : c == ')' ? -1 : 0;
            }
        }
        return arguments;
    }
}
