package dev.millrace.loaders.internal.state;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.internal.StoredJson;
import dev.millrace.streams.internal.ledger.Settled;
import dev.millrace.streams.internal.ledger.SettledJson;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/**
 * Where a source that starts at "now" began, kept until a checkpoint has a position. Without it, a restart would begin at a later
 * "now", and the records between would never be trained.
 */
public record StartFile(Path file) {
    private static final String KIND = "start position";
    private static final int FORMAT = 1;

    /** Returns that of a loader alone, which is number 0, or of one of several. */
    public static StartFile in(Path folder, int loader) {
        return new StartFile(folder.resolve(loader == 0 ? "start.json" : "start-" + loader + ".json"));
    }

    /** Nothing has been learned from another source, so its start does not count. */
    public Optional<Settled> read(String source) {
        return Optional.of(file)
                .filter(Files::exists)
                .map(found -> StoredJson.read(found, KIND, FORMAT))
                .filter(json -> json.path("source").asText().equals(source))
                .map(json -> SettledJson.read(json, false));
    }

    public void write(String source, Settled start) {
        ObjectNode json = StoredJson.document(KIND, FORMAT).put("source", source);
        SettledJson.write(start, json);
        StoredJson.write(file, json);
    }
}
