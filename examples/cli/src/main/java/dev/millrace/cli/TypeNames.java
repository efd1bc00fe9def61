package dev.millrace.cli;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the types of {@code --column-type}. */
final class TypeNames {
    private static final Pattern TYPE = Pattern.compile("(\\w+)(?:\\[([\\w, =]+)])?");

    private static final Pattern NESTED = Pattern.compile("(list|map)<(.{1,200})>");

    private TypeNames() {}

    static ColumnType parse(String text) {
        Matcher nested = NESTED.matcher(text);
        if (nested.matches()) {
            return nested.group(1).equals("map")
                    ? ColumnType.map(parse(nested.group(2)))
                    : new ColumnType.ListOf(parse(nested.group(2)));
        }
        Matcher type = TYPE.matcher(text.toLowerCase(Locale.ROOT));
        try {
            if (!type.matches()) {
                throw new IllegalArgumentException();
            }
            String[] arguments =
                    type.group(2) == null ? new String[0] : type.group(2).split(" *, *", -1);
            return switch (type.group(1)) {
                case "string" -> ColumnType.STRING;
                case "timestamp" ->
                    new ColumnType.Timestamp(
                            switch (arguments.length == 0 ? "" : arguments[0]) {
                                case "s" -> TimeUnit.SECONDS;
                                case "ms" -> TimeUnit.MILLISECONDS;
                                case "us" -> TimeUnit.MICROSECONDS;
                                case "ns" -> TimeUnit.NANOSECONDS;
                                default -> throw new IllegalArgumentException();
                            },
                            arguments.length > 1 ? ZoneOffset.UTC : null);
                default ->
                    ColumnType.dense(
                            ElementType.valueOf(type.group(1).toUpperCase(Locale.ROOT)),
                            Arrays.stream(arguments).mapToInt(Integer::parseInt).toArray());
            };
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "--column-type takes string, timestamp[s|ms|us|ns] with an optional \", tz=UTC\", or one of %s with an optional shape, or list<TYPE> or map<TYPE>; got %s"
                            .formatted(List.of(ElementType.values()), text),
                    e);
        }
    }
}
