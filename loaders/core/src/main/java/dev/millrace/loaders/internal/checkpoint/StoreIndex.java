package dev.millrace.loaders.internal.checkpoint;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.internal.StoredJson;
import dev.millrace.spi.ConditionalStore;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * What a conditional store holds. Indexes are numbered, each is created only if there is none of its number, and the highest counts. The
 * objects that they name are written once.
 *
 * @param lease how long a standby waits for the next index; zero once the holder has left
 * @param objects the object of each file
 */
public record StoreIndex(long number, String holder, Duration lease, Map<String, String> objects) {
    static final String PREFIX = "index/";
    private static final String KIND = "store index";
    private static final int FORMAT = 1;
    private static final int ATTEMPTS = 20;

    /** A store that has no index yet has the files that were copied there from a folder. */
    public static StoreIndex latest(ConditionalStore store) throws IOException {
        for (int attempt = 1; ; attempt++) {
            long number = highest(store);
            if (number == 0) {
                List<String> names = store.list();
                if (names.stream().anyMatch(name -> name.startsWith(FencedHolding.OBJECTS)) && highest(store) == 0) {
                    throw new IOException(
                            store + " has a trainer's objects and no index of them, so it is not taken for empty");
                }
                return new StoreIndex(
                        0,
                        "",
                        Duration.ZERO,
                        names.stream()
                                .filter(StoreMirror::keeps)
                                .collect(Collectors.toMap(name -> name, name -> name)));
            }
            try (InputStream in = store.read(nameOf(number))) {
                JsonNode json = StoredJson.parse(new String(in.readAllBytes(), UTF_8), KIND, FORMAT);
                Map<String, String> objects = new HashMap<>();
                json.path("objects").forEachEntry((name, object) -> objects.put(name, object.asText()));
                return new StoreIndex(
                        number,
                        json.path("holder").asText(),
                        Duration.ofMillis(StoredJson.count(json, "leaseMillis")),
                        objects);
            } catch (NoSuchFileException e) {
                if (attempt == ATTEMPTS) {
                    throw e;
                } // Otherwise the holder has just replaced it.
            }
        }
    }

    /** Returns 0 if there is none. */
    static long highest(ConditionalStore store) throws IOException {
        return store.list(PREFIX).stream().mapToLong(StoreIndex::numberOf).max().orElse(0);
    }

    static long numberOf(String name) {
        return name.matches(PREFIX + "\\d{18}") ? Long.parseLong(name.substring(PREFIX.length())) : 0;
    }

    static String nameOf(long number) {
        return String.format(Locale.ROOT, "%s%018d", PREFIX, number);
    }

    /**
     * Returns whether this index now counts. That takes a second look: its number may be free because it is long out of date, and a
     * request that is sent again finds what its first attempt wrote.
     */
    boolean commitTo(ConditionalStore store) throws IOException {
        ObjectNode json =
                StoredJson.document(KIND, FORMAT).put("holder", holder).put("leaseMillis", lease.toMillis());
        new TreeMap<>(objects).forEach(json.putObject("objects")::put);
        return store.create(nameOf(number), StoredJson.sealed(json).getBytes(UTF_8))
                ? highest(store) == number
                : equals(latest(store));
    }
}
