package dev.millrace.cli;

import dev.millrace.files.DateOrder;
import dev.millrace.files.FileFormat;
import dev.millrace.files.FileSource;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Schema;
import dev.millrace.streams.BadRecords;
import dev.millrace.vision.ImageFolder;
import dev.millrace.vision.ImagePipeline;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Stack;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The SOURCE argument, and the options that say how to read it. */
final class SourceOptions {

    @Parameters(
            paramLabel = "SOURCE",
            description =
                    "A data file, a folder of them, a glob, an https or s3 address, or kafka://HOST:PORT/TOPIC. For peek, also a folder of class folders of images.")
    String location = "";

    @Option(names = "--columns", split = ",", paramLabel = "NAME", description = "Read only these columns.")
    List<String> columns = new ArrayList<>();

    @Option(
            names = "--column-type",
            paramLabel = "NAME=TYPE",
            description =
                    "Declare a type, such as string, int64, float32, float32[64], timestamp[ms], list<int64> or map<float64>.")
    Map<String, String> types = new LinkedHashMap<>();

    @Option(
            names = "--missing",
            paramLabel = "[NAME=]TEXT",
            preprocessor = AnyText.class,
            description = "Text that stands for no value, such as -999.")
    List<String> missing = new ArrayList<>();

    @Option(
            names = "--format",
            paramLabel = "FORMAT",
            description = "csv, json-lines, parquet, lines, arrow, avro or numpy, if the name does not say.")
    @Nullable
    FileFormat format;

    @Option(names = "--encoding", paramLabel = "NAME", description = "The encoding of text files. Default: UTF-8.")
    Charset encoding = StandardCharsets.UTF_8;

    @Option(names = "--delimiter", paramLabel = "CHAR", description = "What separates CSV fields.")
    @Nullable
    Character delimiter;

    @Option(names = "--decimal-mark", paramLabel = "CHAR", description = "A point or a comma.")
    @Nullable
    Character decimalMark;

    @Option(names = "--date-order", paramLabel = "ORDER", description = "day-first or month-first.")
    @Nullable
    DateOrder dateOrder;

    @Option(
            names = "--header",
            arity = "1",
            paramLabel = "true|false",
            description = "Whether a CSV file names its columns.")
    @Nullable
    Boolean header;

    @Option(
            names = "--quoted",
            arity = "1",
            paramLabel = "true|false",
            description = "Whether quotes enclose CSV values.")
    @Nullable
    Boolean quoted;

    @Option(
            names = "--two-digit-years-from",
            paramLabel = "YEAR",
            description = "The earliest year that two digits stand for.")
    @Nullable
    Integer firstYear;

    @Option(
            names = "--column-names",
            split = ",",
            paramLabel = "NAME",
            description = "Name the columns of a CSV file, in order.")
    List<String> columnNames = new ArrayList<>();

    @Option(
            names = "--backslash-escapes",
            description = "In quoted CSV values, a backslash stands before a quote, as Spark writes them.")
    boolean backslashes;

    @Option(names = "--token-file", paramLabel = "FILE", description = "Holds the bearer token for an https address.")
    @Nullable
    Path tokenFile;

    @Option(
            names = "--allow-hosts",
            split = ",",
            paramLabel = "HOST",
            description = "Hosts that an https address may redirect to.")
    List<String> otherHosts = new ArrayList<>();

    @Option(names = "--skip-lines", paramLabel = "N", description = "Lines above a CSV table.")
    @Nullable
    Integer skipLines;

    @Option(
            names = "--pass-over",
            paramLabel = "RECORD",
            description = "Skip this one bad record, named as its error names it.")
    List<String> passedOver = new ArrayList<>();

    @Mixin
    KafkaOptions kafka = new KafkaOptions();

    /** Columns that a model was fitted on as text, and that must stay so if every value looks like a number. */
    List<String> texts = List.of();

    boolean writesToTopic;

    private @Nullable ImageFolder images;
    private @Nullable FileSource fileSource;

    LoaderBuilder<?> loader(boolean inMemory, Consumer<KafkaSource.Builder> kafkaSettings) {
        if (!KafkaOptions.isKafka(location) && (kafka.namesAFormat() || (kafka.properties != null && !writesToTopic))) {
            throw new IllegalArgumentException(
                    "--binary, --bytes, --kafka-properties, --registry, --avro, --protobuf and --unwrap are for topics, not files");
        }
        if (images().isPresent()) {
            return DataLoader.from(images().get()).map(ImagePipeline.of());
        }
        if (!KafkaOptions.isKafka(location)) {
            return inMemory ? DataLoader.from(Dataset.of(files().load())) : DataLoader.from(files());
        }
        if (inMemory
                || !columns.isEmpty()
                || !missing.isEmpty()
                || !encoding.equals(StandardCharsets.UTF_8)
                || Stream.of(format, delimiter, decimalMark, dateOrder, header, quoted, skipLines, firstYear, tokenFile)
                        .anyMatch(Objects::nonNull)
                || backslashes
                || !columnNames.isEmpty()
                || !otherHosts.isEmpty()) {
            throw new IllegalArgumentException(
                    "--in-memory, --columns, --missing, --format and the options for CSV are for files, not topics");
        }
        Map<String, ColumnType> declared = new LinkedHashMap<>();
        types.forEach((name, type) -> declared.put(name, TypeNames.parse(type)));
        LoaderBuilder<?> loader = DataLoader.from(kafka.source(location, Schema.of(declared), kafkaSettings));
        declared.forEach(loader::columnType);
        return loader;
    }

    BadRecords passingOver(long skipped) {
        return (skipped == 0 ? BadRecords.FAIL : BadRecords.skip(skipped))
                .passingOver(passedOver.toArray(String[]::new));
    }

    Optional<ImageFolder> images() {
        if (images == null
                && format == null
                && new File(location).isDirectory()
                && ImageFolder.isOne(Path.of(location))) {
            images = ImageFolder.of(Path.of(location));
        }
        return Optional.ofNullable(images);
    }

    /** Building reads a text file through for its types, so a command's loaders share one source. */
    private FileSource files() {
        if (fileSource == null) {
            fileSource = buildFiles();
        }
        return fileSource;
    }

    private FileSource buildFiles() {
        FileSource.Builder files = FileSource.of(location).encoding(encoding);
        if (!columns.isEmpty()) {
            files.columns(columns.toArray(String[]::new));
        }
        types.forEach((name, type) -> files.columnType(name, TypeNames.parse(type)));
        for (String marker : missing) {
            int equals = marker.indexOf('=');
            if (equals > 0) {
                files.missingIn(marker.substring(0, equals), marker.substring(equals + 1));
            } else {
                files.missing(marker);
            }
        }
        Optional.ofNullable(format).ifPresent(files::format);
        Optional.ofNullable(delimiter).ifPresent(files::delimiter);
        Optional.ofNullable(decimalMark).ifPresent(files::decimalMark);
        Optional.ofNullable(dateOrder).ifPresent(files::dateOrder);
        Optional.ofNullable(quoted).ifPresent(files::quoted);
        Optional.ofNullable(header).ifPresent(files::header);
        Optional.ofNullable(skipLines).ifPresent(files::skipLines);
        Optional.ofNullable(firstYear).ifPresent(files::twoDigitYearsFrom);
        Optional.ofNullable(tokenFile).map(SourceOptions::textOf).ifPresent(files::bearerToken);
        files.allowHosts(otherHosts.toArray(String[]::new));
        if (!columnNames.isEmpty()) {
            files.columnNames(columnNames.toArray(String[]::new));
        }
        if (backslashes) {
            files.backslashEscapes();
        }
        FileSource guessed = files.build();
        Schema found = texts.isEmpty() ? Schema.empty() : guessed.schema().orElseThrow();
        List<String> changed = texts.stream()
                .filter(name -> found.has(name)
                        && !types.containsKey(name)
                        && !found.type(name).equals(ColumnType.STRING))
                .toList();
        changed.forEach(name -> files.columnType(name, ColumnType.STRING));
        return changed.isEmpty() ? guessed : files.build();
    }

    private static String textOf(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read " + file + ": " + e, e);
        }
    }

    /** Picocli would take two dashes for the end of the options, even after an equals sign. */
    static final class AnyText implements CommandLine.IParameterPreprocessor {
        @Override
        @SuppressWarnings("JdkObsolete") // It is picocli's signature.
        public boolean preprocess(
                Stack<String> arguments,
                CommandLine.Model.CommandSpec command,
                CommandLine.Model.ArgSpec option,
                Map<String, Object> info) {
            return !arguments.isEmpty()
                    && arguments.peek().matches("-+")
                    && option.<List<String>>getValue().add(arguments.pop());
        }
    }
}
