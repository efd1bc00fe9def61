package dev.millrace.cli;

import dev.millrace.files.DateOrder;
import dev.millrace.files.FileFormat;
import dev.millrace.files.FileSource;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Schema;
import dev.millrace.streams.BadRecords;
import dev.millrace.vision.ImageFolder;
import dev.millrace.vision.ImagePipeline;
import java.io.File;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The SOURCE argument, and the options that say how to read it. */
final class SourceOptions {
    private static final Pattern TYPE = Pattern.compile("(\\w+)(?:\\[([\\w, =]+)])?");
    /** The library's messages name builder methods, and here the same settings are options. */
    private static final Pattern SETTING = Pattern.compile(
            "\\b(columns|columnType|missing|format|encoding|delimiter|decimalMark|dateOrder|header|quoted|skipLines)\\((\\.\\.\\.|true|false)\\)");

    private static final Pattern JAVA_STRING = Pattern.compile("\"((?:[^\"\\\\]|\\\\.)*+)\"");
    /** It is the message's last remedy. An earlier one would be the text of a record. */
    private static final Pattern PASSING_OVER = Pattern.compile(
            "set badRecords\\(BadRecords\\.FAIL\\.passingOver\\(((?:" + JAVA_STRING + "(?:, )?)++)\\)\\)$");

    @Parameters(
            paramLabel = "SOURCE",
            description =
                    "A CSV, JSON Lines or Parquet file, a folder of them, a glob, or kafka://HOST:PORT/TOPIC. For peek, also a folder of class folders of images.")
    String location = "";

    @Option(names = "--columns", split = ",", paramLabel = "NAME", description = "Read only these columns.")
    List<String> columns = new ArrayList<>();

    @Option(
            names = "--column-type",
            paramLabel = "NAME=TYPE",
            description = "Declare a type, such as string, int64, float32, float32[64] or timestamp[ms].")
    Map<String, String> types = new LinkedHashMap<>();

    @Option(names = "--missing", paramLabel = "[NAME=]TEXT", description = "Text that stands for no value, such as NA.")
    List<String> missing = new ArrayList<>();

    @Option(
            names = "--format",
            paramLabel = "FORMAT",
            description = "csv, json-lines or parquet, if the name does not say.")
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
        if (!KafkaOptions.isKafka(location)
                && (kafka.binary || kafka.bytes || (kafka.properties != null && !writesToTopic))) {
            throw new IllegalArgumentException("--binary, --bytes and --kafka-properties are for topics, not files");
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
                || Stream.of(format, delimiter, decimalMark, dateOrder, header, quoted, skipLines)
                        .anyMatch(Objects::nonNull)) {
            throw new IllegalArgumentException(
                    "--in-memory, --columns, --missing, --format and the options for CSV are for files, not topics");
        }
        Map<String, ColumnType> declared = new LinkedHashMap<>();
        types.forEach((name, type) -> declared.put(name, parseType(type)));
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
        types.forEach((name, type) -> files.columnType(name, parseType(type)));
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

    /** Rewrites the settings that a message names as options. */
    static String asOptions(String message) {
        return SETTING.matcher(withPassOver(message.replaceFirst("\\. Journal\\.in\\(folder\\)[^\"]*$", ""))
                        .replace("allowDataLoss()", "--allow-data-loss")
                        .replace("tls(...)", "--tls")
                        .replace(
                                "name the classes with the common one first",
                                "give --class-names with the common one first")
                        .replace(
                                "Use the saved features, from Checkpoints.featuresIn, and do not fit again",
                                "If it was started with --module, give that again")
                        .replaceFirst(
                                "set classes\\((\\d+)\\) or regression\\(\\)$", "set --classes $1 or --regression")
                        .replace("read a topic untilEnd()", "set --until-end")
                        .replace("skip them as bad records", "set --skip-bad")
                        .replace("fit on more rows, or name the classes", "check --classes, or raise --warm-up"))
                .replaceAll(setting ->
                        "--" + setting.group(1).replaceAll("[A-Z]", "-$0").toLowerCase(Locale.ROOT)
                                + (setting.group(2).equals("...") ? "" : " " + setting.group(2)));
    }

    /** Turns each Java string into an argument that a shell takes as it is. */
    private static String withPassOver(String message) {
        return PASSING_OVER
                .matcher(message)
                .replaceAll(call -> Matcher.quoteReplacement(JAVA_STRING
                        .matcher(call.group(1))
                        .results()
                        .map(text -> text.group(1).replaceAll("\\\\(.)", "$1").replace("'", "'\\''"))
                        .collect(Collectors.joining("' --pass-over '", "run again with --pass-over '", "'"))));
    }

    private static ColumnType parseType(String text) {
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
                    "--column-type takes string, timestamp[s|ms|us|ns] with an optional \", tz=UTC\", or one of %s with an optional shape; got %s"
                            .formatted(List.of(ElementType.values()), text),
                    e);
        }
    }
}
