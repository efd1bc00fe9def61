package dev.millrace.files;

import dev.millrace.files.internal.DataFile;
import dev.millrace.files.internal.FileList;
import dev.millrace.files.internal.FileOptions;
import dev.millrace.files.internal.FileSplits;
import dev.millrace.files.internal.csv.CsvTable;
import dev.millrace.files.internal.jsonl.JsonTable;
import dev.millrace.files.internal.parquet.ParquetTable;
import dev.millrace.files.internal.partitions.PartitionedText;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.spi.SplitSource;
import dev.millrace.spi.TableFormat;
import dev.millrace.streams.SourceException;
import dev.millrace.streams.StoredSource;
import dev.millrace.streams.internal.sources.Loading;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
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
        return new Builder(path.getFileSystem(), path.toString());
    }

    /** Like {@link #of(Path)}. If nothing has this very name, it is a glob, in which {@code **} crosses folders. */
    public static Builder of(String pathOrGlob) {
        return new Builder(FileSystems.getDefault(), pathOrGlob);
    }

    @Override
    public SplitSource<Row> splitSource() {
        return files;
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

        private final FileSystem fileSystem;
        private final String location;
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
        private @Nullable Boolean header;
        private @Nullable Integer skipLines;

        private Builder(FileSystem fileSystem, String location) {
            this.fileSystem = fileSystem;
            this.location = location;
        }

        /** Reads only these columns, in this order. */
        public Builder columns(String... names) {
            if (names.length == 0 || Set.copyOf(List.of(names)).size() != names.length) {
                throw new IllegalArgumentException("columns needs one or more distinct names, got " + List.of(names));
            }
            columns = List.of(names);
            return this;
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

        /** Makes these texts, such as {@code NA} or {@code ?}, mean a missing value in every column of a text file. */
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

        /** Says how to read dates such as 03/04/2024. It also admits two-digit years, as 1969 to 2068. */
        public Builder dateOrder(DateOrder order) {
            dateOrder = order;
            return this;
        }

        /** Says whether a CSV file names its columns. If not, they are {@code column0}, {@code column1} and so on. */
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
                    delimiter,
                    quoted ? '"' : NO_QUOTE,
                    decimalMark,
                    dateOrder,
                    header,
                    skipLines);
            if (ownFormat != null) {
                List<DataFile> files =
                        FileList.find(fileSystem, location, ownFormat::recognizes, "file of this format");
                return new FileSource(new FileSplits(files, inspect(ownFormat, files), options, Set.of()));
            }
            List<DataFile> files = FileList.find(fileSystem, location, name -> true, "CSV, JSON Lines or Parquet file");
            TableFormat.Table table = switch (format != null ? format : FileList.formatOf(files)) {
                case CSV -> PartitionedText.of(files, options, own -> new CsvTable(files, own));
                case JSON_LINES -> PartitionedText.of(files, options, own -> new JsonTable(files, own));
                case PARQUET -> new ParquetTable(files, options);
            };
            return new FileSource(new FileSplits(
                    files, table, options, table instanceof PartitionedText text ? text.added() : Set.of()));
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
