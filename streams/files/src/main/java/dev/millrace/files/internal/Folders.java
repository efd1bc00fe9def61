package dev.millrace.files.internal;

import static java.util.Objects.requireNonNull;

import dev.millrace.streams.SourceException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Tells whether a folder is one table, and which of its files are only about that table. */
final class Folders {
    private static final Pattern METADATA = Pattern.compile(
            "(?is)(readme|licen[cs]e|notice|copying|changelog|citation)(\\.(txt|rst|cff))?|.*\\.(md|html|pdf|ya?ml|py|ipynb|names|avsc|proto|crc|md5|sha\\d+)|.*\\$folder\\$"
                    + "|(dataset_infos?|dataset_dict|dataset-metadata|datapackage|croissant|metadata|manifest|schema|state)\\.json|manifest|(md5|sha\\d+)sums(\\.txt)?|thumbs\\.db|desktop\\.ini");
    private static final Pattern OTHER_SPLIT = Pattern.compile("(?i)test(ing)?|val(id(ation)?)?|dev|eval");
    private static final Pattern TRAINING_SPLIT = Pattern.compile("(?i)train(ing)?");
    private static final Pattern WORDS = Pattern.compile("\\p{Lu}?\\p{Ll}+|\\p{Lu}+(?!\\p{Ll})");

    /** What each format that keeps a log has at the top of a table. */
    private static final Map<String, String> LOGS = Map.of(
            "_delta_log",
            "Delta Lake",
            ".hoodie",
            "Hudi",
            "_versions",
            "Lance",
            "_spark_metadata",
            "Spark streaming",
            "_orc_acid_version",
            "Hive ACID");

    private Folders() {}

    static boolean isMetadata(String fileName) {
        return METADATA.matcher(fileName).matches();
    }

    /** Takes every path below the folder. Such a table keeps the files of rows that were replaced, deleted or never committed. */
    static void refuseLogs(Path folder, List<Path> below) {
        // A partition of a table is as stale as the table.
        Path table = folder.toAbsolutePath().normalize();
        while (String.valueOf(table.getFileName()).contains("=")) {
            table = requireNonNull(table.getParent());
        }
        Stream.concat(LOGS.keySet().stream().map(table::resolve).filter(Files::exists), below.stream())
                .forEach(path -> {
                    String name = String.valueOf(path.getFileName());
                    String format = name.endsWith(".metadata.json")
                                    && requireNonNull(path.getParent()).endsWith("metadata")
                            ? "Iceberg"
                            : name.matches("delete_delta_\\d+_\\d+.*") ? "Hive ACID" : LOGS.get(name);
                    if (format != null) {
                        throw new SourceException(
                                "%s holds a %s table (see %s), whose files may have rows that were replaced or deleted. Export its current rows as plain Parquet with the table's own tools, or name the current files with a glob"
                                        .formatted(folder, format, path));
                    }
                });
    }

    /** A {@code key=value} folder is no split, since it becomes a column. */
    static void refuseSplits(Path folder, Collection<String> names) {
        Optional<String> training = names.stream()
                .filter(name -> hasWord(name, TRAINING_SPLIT) && !hasWord(name, OTHER_SPLIT))
                .findFirst();
        Optional<String> other = names.stream()
                .filter(name -> hasWord(name, OTHER_SPLIT) && !hasWord(name, TRAINING_SPLIT))
                .findFirst();
        if (training.isPresent() && other.isPresent()) {
            throw new SourceException(
                    "%s holds several splits, such as %s and %s, which would be mixed. Name one's file or folder, or choose files with a glob"
                            .formatted(folder, training.get(), other.get()));
        }
    }

    private static boolean hasWord(String name, Pattern word) {
        return WORDS.matcher(name.replaceAll("[^/=]+=[^/]*/", ""))
                .results()
                .anyMatch(found -> word.matcher(found.group()).matches());
    }
}
