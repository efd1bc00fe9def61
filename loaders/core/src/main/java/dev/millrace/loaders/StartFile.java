package dev.millrace.loaders;

import dev.millrace.internal.StoredJson;
import dev.millrace.streams.Ledger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/**
 * Where a source that starts at "now" began, kept until a checkpoint has a position. Without it, a restart would begin at a later
 * "now", and the records between would never be trained.
 */
record StartFile(Path file) {
    private static final String KIND = "start position";
    private static final int FORMAT = 1;

    static StartFile in(Path folder) {
        return new StartFile(folder.resolve("start.json"));
    }

    /** Nothing has been learned from another source, so its start does not count. */
    Optional<Ledger> read(String source) {
        return Optional.of(file)
                .filter(Files::exists)
                .map(found -> StoredJson.read(found, KIND, FORMAT))
                .filter(json -> json.path("source").asText().equals(source))
                .map(json -> Ledger.fromJson(json.required("splits")));
    }

    void write(String source, Ledger start) {
        StoredJson.write(
                file, StoredJson.document(KIND, FORMAT).put("source", source).set("splits", start.toJson()));
    }
}
