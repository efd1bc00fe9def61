package dev.millrace.files;

import dev.millrace.files.internal.AnnotatedTable;
import dev.millrace.files.internal.CsvOptions;
import dev.millrace.files.internal.DataFile;
import dev.millrace.files.internal.FileList;
import dev.millrace.files.internal.FileOptions;
import dev.millrace.files.internal.FileSplits;
import dev.millrace.files.internal.arrow.ArrowTable;
import dev.millrace.files.internal.avro.AvroTable;
import dev.millrace.files.internal.csv.CsvTable;
import dev.millrace.files.internal.jsonl.JsonTable;
import dev.millrace.files.internal.lines.LinesTable;
import dev.millrace.files.internal.numpy.NumpyTable;
import dev.millrace.files.internal.parquet.ParquetTable;
import dev.millrace.files.internal.partitions.PartitionedTable;
import dev.millrace.files.internal.web.WebFile;
import dev.millrace.internal.Http;
import dev.millrace.internal.Locations;
import dev.millrace.internal.Shown;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.OffsetRange;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.spi.SplitInfo;
import dev.millrace.spi.SplitSource;
import dev.millrace.spi.TableFormat;
import dev.millrace.streams.SourceException;
import dev.millrace.streams.StoredSource;
import dev.millrace.streams.internal.sources.Loading;
import java.net.URI;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One file, a folder or a glob as a stream of rows, read in bounded memory. {@link #load()} reads it all instead.
 *
 * <pre>{@code
 * var sales = FileSource.of("sales/*.csv").missing("NA").build();
 * }</pre>
 *
 * <p>The files and their schema are fixed when the source is built. To find the types of a text file, building reads it
 * once, unless every column's type is declared. Files are read in order of name unless the loader shuffles, and each rank reads only its own share.
 */
public final class FileSource implements StoredSource<Row> {
    private final FileSplits files;

    private FileSource(FileSplits files) {
        this.files = files;
    }

    /** Starts describing a file of any file system, or a folder with everything in it except metadata, and names that start with a dot or underscore. */
    public static Builder of(Path path) {
        return new Builder(path.getFileSystem(), path.toString(), List.of());
    }

    /** Like {@link #of(Path)}. If nothing has this very name, it is a glob, in which {@code **} crosses folders. It may also be an {@code https} or {@code s3} address. */
    public static Builder of(String pathOrGlob) {
        return Http.isAddress(pathOrGlob)
                ? ofAddresses(List.of(pathOrGlob))
                : new Builder(Locations.systemOf(pathOrGlob), pathOrGlob, List.of());
    }

    /** Starts describing files on web servers, in this order. They are read in ranges, and nothing is saved to disk. */
    public static Builder ofAddresses(List<String> addresses) {
        if (addresses.isEmpty()) {
            throw new IllegalArgumentException("ofAddresses needs at least one address");
        }
        List<URI> parsed = addresses.stream().map(Http::address).toList();
        return new Builder(FileSystems.getDefault(), Http.shown(parsed.get(0)), parsed);
    }

    @Override
    public SplitSource<Row> splitSource() {
        return files;
    }

    /**
     * Names some rows of one file, for {@code Checkpoints.skip}. They count from 0.
     *
     * @param file its path below the source's folder
     * @throws IllegalArgumentException if the source has no such file
     */
    public OffsetRange range(String file, long from, long to) {
        List<String> names = files.splits().stream().map(SplitInfo::name).toList();
        if (!names.contains(file)) {
            throw new IllegalArgumentException("There is no file \"" + file + "\" among " + Shown.names(names));
        }
        return new OffsetRange(file, from, to);
    }

    /** Reads every row into memory. {@code Dataset.of} takes the result, and can then shuffle it as a whole. */
    public Rows load() {
        List<Rows> pieces = new ArrayList<>(List.of(Rows.of(Map.of()).as(schema().orElseThrow())));
        Loading.forEach(files, chunk -> pieces.add(chunk.rows()));
        return Rows.concat(pieces);
    }

    @Override
    public String toString() {
        return files.toString();
    }

    /** The settings of a source. Most are only for files that leave something open, and an error names the one to set. */
    public static final class Builder {
        /** No text has this character. */
        private static final char NO_QUOTE = '\uFFFF';

        private static final Duration PATIENCE = Duration.ofSeconds(30);

        private final FileSystem fileSystem;
        private final String location;
        private final List<URI> addresses;
        private final Set<String> otherHosts = new HashSet<>();
        private @Nullable String authorization;
        private final Map<String, ColumnType> types = new LinkedHashMap<>();
        private final Set<String> missing = new HashSet<>();
        private final Map<String, Set<String>> missingByColumn = new HashMap<>();
        private List<String> columns = List.of();
        private @Nullable FileFormat format;
        private @Nullable TableFormat ownFormat;
        private Charset encoding = StandardCharsets.UTF_8;
        private @Nullable Character delimiter;
        private boolean quoted = true;
        private @Nullable Character decimalMark;
        private @Nullable DateOrder dateOrder;
        private @Nullable Integer firstYear;
        private boolean backslashes;
        private List<String> columnNames = List.of();
        private @Nullable Boolean header;
        private @Nullable Integer skipLines;

        private Builder(FileSystem fileSystem, String location, List<URI> addresses) {
            this.addresses = addresses;
            this.fileSystem = fileSystem;
            this.location = location;
        }

        /** Reads only these columns, in this order. A field's path, such as {@code user.age}, stands for the column that has it. */
        public Builder columns(String... names) {
            columns = distinct("columns", names);
            return this;
        }

        private static List<String> distinct(String setting, String... names) {
            if (names.length == 0 || Set.copyOf(List.of(names)).size() != names.length) {
                throw new IllegalArgumentException(
                        setting + " needs one or more distinct names, got " + List.of(names));
            }
            return List.of(names);
        }

        /** Declares a column's type. A value that it cannot hold exactly is an error; float32 takes the nearest. */
        public Builder columnType(String column, ColumnType type) {
            if (type instanceof ColumnType.Category category
                    && !category.vocabulary().isFrozen()) {
                throw new IllegalArgumentException(
                        "A file's schema is fixed, so declare the growing category \"" + column + "\" on the loader");
            }
            types.put(column, type);
            return this;
        }

        /** Reads exactly these columns, with these types. */
        public Builder schema(Schema schema) {
            schema.toMap().forEach(this::columnType);
            return columns(schema.names().toArray(String[]::new));
        }

        /** Makes these texts, such as {@code unknown} or {@code -999}, mean a missing value in every column of a text file. Among numbers, dates and booleans, the usual ones do anyway. */
        public Builder missing(String... markers) {
            missing.addAll(List.of(markers));
            return this;
        }

        /** Like {@link #missing}, for one column. */
        public Builder missingIn(String column, String... markers) {
            missingByColumn.computeIfAbsent(column, unused -> new HashSet<>()).addAll(List.of(markers));
            return this;
        }

        /** Reads every file as this format, whatever its name. */
        public Builder format(FileFormat format) {
            this.format = format;
            ownFormat = null;
            return this;
        }

        /** Reads a format of your own. Of the other settings, only those of columns and their types apply to it. */
        public Builder format(TableFormat format) {
            ownFormat = format;
            return this;
        }

        /** Sets the encoding of text files. The default is UTF-8. */
        public Builder encoding(Charset encoding) {
            this.encoding = encoding;
            return this;
        }

        /** Sets what separates CSV fields. By default it is whichever of tab, semicolon, comma and bar fits the file. */
        public Builder delimiter(char delimiter) {
            if ("\"\r\n".indexOf(delimiter) >= 0) {
                throw new IllegalArgumentException("delimiter cannot be a quote or a line break");
            }
            this.delimiter = delimiter;
            return this;
        }

        /** Says whether quotes enclose CSV values, as they do by default, or are plain text, as in many TSV files. */
        public Builder quoted(boolean enclosing) {
            quoted = enclosing;
            return this;
        }

        /** Says whether CSV numbers have a decimal point or a decimal comma. The other one then groups thousands. */
        public Builder decimalMark(char mark) {
            if (mark != '.' && mark != ',') {
                throw new IllegalArgumentException("decimalMark must be '.' or ',', got '" + mark + "'");
            }
            decimalMark = mark;
            return this;
        }

        /** Says that inside a quoted CSV value, a backslash stands before a quote or a backslash, as Spark writes them. */
        public Builder backslashEscapes() {
            backslashes = true;
            return this;
        }

        /** Says which hundred years two digits stand for: from 1930, 62 is 1962 and 29 is 2029. By default they are 1969 to next year. */
        public Builder twoDigitYearsFrom(int year) {
            if (year < 1000 || year > 9900) {
                throw new IllegalArgumentException("twoDigitYearsFrom must be a year from 1000 to 9900, got " + year);
            }
            firstYear = year;
            return this;
        }

        /** Names the columns of a CSV file, in order. They take the place of its header, if it has one. */
        public Builder columnNames(String... names) {
            columnNames = distinct("columnNames", names);
            return this;
        }

        /** Says how to read dates such as 03/04/2024.  */
        public Builder dateOrder(DateOrder order) {
            dateOrder = order;
            return this;
        }

        /** Says whether a CSV file names its columns. If not, they are {@code column0}, {@code column1} and so on, or the {@link #columnNames}. */
        public Builder header(boolean present) {
            header = present;
            return this;
        }

        /** Says how many lines come before a CSV table. By default titles are recognised and left out. */
        public Builder skipLines(int lines) {
            if (lines < 0) {
                throw new IllegalArgumentException("skipLines must not be negative, got " + lines);
            }
            skipLines = lines;
            return this;
        }

        /** Sends a token with each request for an address. It goes to no other host, and appears in no message. */
        public Builder bearerToken(String token) {
            authorization = Http.bearer(token);
            return this;
        }

        /** Lets an address redirect to these hosts. By default no host is contacted but its own. */
        public Builder allowHosts(String... hosts) {
            Stream.of(hosts).forEach(host -> otherHosts.add(host.toLowerCase(Locale.ROOT)));
            return this;
        }

        /**
         * Finds the files and their schema.
         *
         * @throws SourceException if there are none, or their schema is in doubt
         */
        public FileSource build() {
            FileOptions options = new FileOptions(
                    columns,
                    Schema.of(types),
                    Set.copyOf(missing),
                    missingByColumn.entrySet().stream()
                            .collect(Collectors.toUnmodifiableMap(
                                    Map.Entry::getKey, entry -> Set.copyOf(entry.getValue()))),
                    encoding,
                    new CsvOptions(
                            delimiter,
                            quoted ? '"' : NO_QUOTE,
                            backslashes,
                            decimalMark,
                            header,
                            columnNames,
                            skipLines),
                    dateOrder,
                    firstYear);
            if (ownFormat != null) {
                List<DataFile> files = find(ownFormat::recognizes, "file of this format");
                return new FileSource(new FileSplits(files, inspect(ownFormat, files), options));
            }
            List<DataFile> files = find(name -> true, "data file");
            FileFormat chosen = format != null ? format : FileList.formatOf(files);
            // Saved state names the columns of Parquet's folders as the files' own.
            TableFormat.Table table = chosen == FileFormat.PARQUET
                    ? inspect(chosen, files, options)
                    : PartitionedTable.of(files, options, own -> inspect(chosen, files, own));
            return new FileSource(new FileSplits(files, table, options));
        }

        private List<DataFile> find(Predicate<String> wanted, String kinds) {
            String token = authorization;
            return addresses.isEmpty()
                    ? FileList.find(fileSystem, location, wanted, kinds)
                    : WebFile.find(addresses, new Http(() -> token, Set.copyOf(otherHosts), null, PATIENCE));
        }

        private static TableFormat.Table inspect(FileFormat format, List<DataFile> files, FileOptions options) {
            return switch (format) {
                case CSV -> new CsvTable(files, options);
                case JSON_LINES -> new JsonTable(files, options);
                case LINES -> new LinesTable(files, options);
                case PARQUET -> AnnotatedTable.of(new ParquetTable(files, options), files, options);
                case ARROW -> AnnotatedTable.of(new ArrowTable(files, options), files, options);
                case AVRO -> new AvroTable(files, options);
                case NUMPY -> new NumpyTable(files, options);
            };
        }

        private TableFormat.Table inspect(TableFormat own, List<DataFile> files) {
            try {
                return own.inspect(List.copyOf(files));
            } catch (Exception e) {
                throw e instanceof SourceException known
                        ? known
                        : new SourceException("Cannot read " + location + ": " + e, e);
            }
        }
    }
}
