package dev.millrace.files.internal;

import dev.millrace.files.DateOrder;
import dev.millrace.files.FileSource;
import dev.millrace.internal.Shown;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.storage.Paths;
import dev.millrace.rows.internal.text.DateRules;
import dev.millrace.rows.internal.text.Dates;
import dev.millrace.streams.SourceException;
import java.nio.charset.Charset;
import java.time.Year;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What {@link FileSource.Builder} collected. An empty {@code columns} means all, and a null setting is to be found out. */
public record FileOptions(
        List<String> columns,
        Schema types,
        Set<String> missing,
        Map<String, Set<String>> missingByColumn,
        Charset encoding,
        CsvOptions csv,
        @Nullable DateOrder dateOrder,
        @Nullable Integer firstYear) {

    /** A setting names a column that the files lack. */
    public static final class NoSuchColumn extends SourceException {
        public final String column;

        NoSuchColumn(String column, String message) {
            super(message);
            this.column = column;
        }
    }

    public FileOptions ofAllColumns() {
        return with(List.of(), types, missingByColumn);
    }

    /** Returns these options with no word of a column. */
    public FileOptions without(String column) {
        Map<String, ColumnType> declared = types.toMap();
        declared.remove(column);
        Map<String, Set<String>> markers = new HashMap<>(missingByColumn);
        markers.remove(column);
        return with(columns.stream().filter(name -> !name.equals(column)).toList(), Schema.of(declared), markers);
    }

    private FileOptions with(List<String> chosen, Schema declared, Map<String, Set<String>> markers) {
        return new FileOptions(chosen, declared, missing, markers, encoding, csv, dateOrder, firstYear);
    }

    public Set<String> markersOf(String column) {
        Set<String> markers = new HashSet<>(missing);
        markers.addAll(missingByColumn.getOrDefault(column, Set.of()));
        return markers;
    }

    /** Returns the settings that decide values, as the same text in every process. */
    String describe(Schema schema) {
        return Arrays.asList(
                                schema.names().stream()
                                        .map(name -> new TreeSet<>(markersOf(name)))
                                        .toList(),
                                encoding,
                                csv.delimiter(),
                                (int) csv.quote(),
                                csv.decimalMark(),
                                dateOrder,
                                csv.header(),
                                csv.skipLines())
                        .toString()
                + (firstYear == null ? "" : firstYear)
                + (csv.backslashes() ? "\\" : "")
                + (csv.names().isEmpty() ? "" : csv.names());
    }

    /** Returns how to read the dates of a column. Two digits are a year up to the next one, if they plainly are the year or the order is stated. */
    public DateRules dateRules(@Nullable DateOrder shown, boolean plainlyEndInYears) {
        DateOrder order = dateOrder != null ? dateOrder : shown;
        Boolean dayFirst = order == null ? null : order == DateOrder.DAY_FIRST;
        return firstYear != null || (dateOrder == null && !plainlyEndInYears)
                ? new DateRules(dayFirst, firstYear, Integer.MAX_VALUE)
                : new DateRules(
                        dayFirst,
                        Dates.USUAL_FIRST_YEAR,
                        Year.now(ZoneOffset.UTC).getValue() + 1);
    }

    public boolean reads(String column) {
        return columns.isEmpty()
                || columns.contains(column)
                || columns.stream().anyMatch(path -> path.startsWith(column) && path.startsWith(".", column.length()));
    }

    public boolean isMarker(String column, String text) {
        return missing.contains(text)
                || missingByColumn.getOrDefault(column, Set.of()).contains(text);
    }

    /** Returns the columns to read, after checking that the file has every one that a setting names. */
    public List<String> select(List<String> available, DataFile file) {
        Set<String> known = Set.copyOf(available);
        Stream.of(columns, types.names(), missingByColumn.keySet())
                .flatMap(Collection::stream)
                .filter(name -> !known.contains(name))
                .findFirst()
                .ifPresent(name -> {
                    throw new NoSuchColumn(
                            name,
                            file.path() + " has no column \"" + name + "\""
                                    + (available.isEmpty() ? "" : "; its columns are " + Shown.names(available))
                                    + (file.path().contains(name + "=")
                                            ? ". A folder is a column only below the one that is read; choose it with a glob, such as "
                                                    + name + "={value}/*"
                                            : ""));
                });
        return columns.isEmpty() ? available : columns;
    }

    /** Returns the columns to read of those that were found, with their declared types. A field's path stands for the struct that has it. */
    public Schema apply(Schema found, DataFile file) {
        List<String> whole = columns.stream()
                .map(path -> found.has(path) || !Paths.leadsSomewhere(found, path)
                        ? path
                        : Paths.above(path)
                                .filter(outer -> found.has(outer) && found.type(outer) instanceof ColumnType.Struct)
                                .findFirst()
                                .orElse(path))
                .distinct()
                .toList();
        if (!whole.equals(columns)) {
            return with(whole, types, missingByColumn).apply(found, file);
        }
        Map<String, ColumnType> chosen = new LinkedHashMap<>();
        for (String name :
                columns.isEmpty() || !columns.equals(found.names()) ? select(found.names(), file) : columns) {
            chosen.put(name, types.has(name) ? types.type(name) : found.type(name));
        }
        return Schema.of(chosen);
    }
}
