package dev.millrace.loaders.internal.checkpoint;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.internal.StoredJson;
import dev.millrace.rows.OffsetRange;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The ranges that training passes over, as a checkpoint folder records them. */
public final class Skips {
    private static final String KIND = "list of skips";
    private static final int FORMAT = 1;
    static final String FILE = "skips.json";
    private static final int MOST = 100_000;

    /** Each with the last step that was taken without it. */
    private final Map<OffsetRange, Long> ranges = new LinkedHashMap<>();

    private final Path file;

    public Skips(Path folder) {
        file = folder.resolve(FILE);
        if (Files.exists(file)) {
            for (JsonNode range : StoredJson.read(file, KIND, FORMAT).path("ranges")) {
                ranges.put(
                        new OffsetRange(
                                range.path("split").asText(),
                                StoredJson.count(range, "from"),
                                StoredJson.count(range, "to")),
                        StoredJson.count(range, "afterStep"));
            }
        }
    }

    /** Returns those that hold for a step. */
    public List<OffsetRange> at(long step) {
        return ranges.entrySet().stream()
                .filter(range -> range.getValue() < step)
                .map(Map.Entry::getKey)
                .toList();
    }

    /** Makes these, and all earlier ones, hold after a step. */
    public void holdAfter(long step, List<OffsetRange> more) {
        if (ranges.size() + more.size() > MOST) {
            throw new IllegalArgumentException("At most " + MOST + " ranges can be skipped");
        }
        Map<OffsetRange, Long> before = Map.copyOf(ranges);
        more.forEach(range -> ranges.putIfAbsent(range, step));
        ranges.replaceAll((range, since) -> Math.min(since, step));
        if (!ranges.equals(before)) {
            ObjectNode json = StoredJson.document(KIND, FORMAT);
            ArrayNode list = json.putArray("ranges");
            ranges.forEach((range, since) -> list.addObject()
                    .put("split", range.split())
                    .put("from", range.from())
                    .put("to", range.to())
                    .put("afterStep", since));
            StoredJson.write(file, json);
        }
    }

    public void copyTo(Path folder) throws IOException {
        if (!ranges.isEmpty()) {
            Files.copy(file, folder.resolve(FILE));
        }
    }
}
