package dev.millrace.files;

import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The kinds of file that can be read. The two text formats may be compressed, with {@code .gz}, {@code .zst}, {@code .bz2} or {@code .xz} added to the name. */
public enum FileFormat {
    /** Delimited text: {@code .csv} or {@code .tsv}. */
    CSV("csv", "tsv"),
    /** One JSON object a line: {@code .jsonl}, {@code .ndjson} or {@code .json}. */
    JSON_LINES("jsonl", "ndjson", "json"),
    /** {@code .parquet} or {@code .pq}. */
    PARQUET("parquet", "pq");

    private final Pattern names;

    FileFormat(String... extensions) {
        names = Pattern.compile("(?is).*\\.(" + String.join("|", extensions) + ")(\\.(gz|zst|bz2|xz))?");
    }

    /** Returns the format that a file's name stands for. */
    public static Optional<FileFormat> of(String fileName) {
        return Stream.of(values())
                .filter(format -> format.names.matcher(fileName).matches())
                .findFirst();
    }
}
