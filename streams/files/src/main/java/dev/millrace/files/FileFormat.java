package dev.millrace.files;

import dev.millrace.files.internal.text.TextInput;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** The kinds of file that can be read. The text formats may be compressed, with {@code .gz}, {@code .zst}, {@code .bz2} or {@code .xz} added to the name. */
public enum FileFormat {
    /** Delimited text: {@code .csv} or {@code .tsv}. */
    CSV("csv", "tsv"),
    /** One JSON object a line, or one array of objects: {@code .jsonl}, {@code .ndjson} or {@code .json}. */
    JSON_LINES("jsonl", "ndjson", "json"),
    /** {@code .parquet} or {@code .pq}. */
    PARQUET("parquet", "pq"),
    /** A row for each line of plain text, in the column {@code text}: {@code .txt} or {@code .text}. */
    LINES("txt", "text"),
    /** Arrow IPC, as a file or a stream, and Feather version 2: {@code .arrow}, {@code .arrows}, {@code .feather} or {@code .ipc}. */
    ARROW("arrow", "arrows", "feather", "ipc"),
    /** An Avro container: {@code .avro}. */
    AVRO("avro"),
    /** A NumPy array with a row for each leading element: {@code .npy}. */
    NUMPY("npy");

    @SuppressWarnings("ImmutableEnumChecker") // Set.of is immutable.
    private final Set<String> extensions;

    FileFormat(String... extensions) {
        this.extensions = Set.of(extensions);
    }

    /** Returns the format that a file's name stands for. */
    public static Optional<FileFormat> of(String fileName) {
        String extension = TextInput.contentExtensionOf(fileName);
        return Stream.of(values())
                .filter(format -> format.extensions.contains(extension))
                .findFirst();
    }
}
