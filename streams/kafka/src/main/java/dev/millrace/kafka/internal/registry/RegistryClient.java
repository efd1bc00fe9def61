package dev.millrace.kafka.internal.registry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.internal.Http;
import dev.millrace.internal.Shown;
import dev.millrace.streams.SourceException;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URLEncoder;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Asks a registry for schemas. Its failures are {@link SourceException}s: they are no record's fault, so no policy skips them. Thread-safe. */
public final class RegistryClient {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final int MOST_BYTES = 1 << 24;
    private static final int MOST_REFERENCES = 1000;
    private static final int DEEPEST_REFERENCE = 100;

    /** The codes for a subject, a version and a schema that are not there. Any other 404 is of a wrong address. */
    private static final Set<Integer> NOT_FOUND = Set.of(40401, 40402, 40403);

    private final List<URI> addresses;
    private final Http http;
    private final Map<String, Optional<JsonNode>> versions = new ConcurrentHashMap<>();

    public RegistryClient(List<URI> addresses, Http http) {
        this.addresses = addresses;
        this.http = http;
    }

    public Optional<Registered> schema(int id) {
        return get("/schemas/ids/" + id).map(this::withReferences);
    }

    /** Returns which version this schema is of each subject that has it, also as a deleted one. */
    public SortedMap<String, Integer> versionsOf(int id) {
        return get("/schemas/ids/" + id + "/versions?deleted=true").stream()
                .flatMap(JsonNode::valueStream)
                .collect(Collectors.toMap(
                        version -> version.path("subject").asText(),
                        version -> version.path("version").asInt(),
                        Math::max,
                        TreeMap::new));
    }

    /** Returns the version that was the latest when this was first asked, so that all records are read as the same one. */
    public Optional<Registered> latest(String subject) {
        return version(subject, "latest").map(this::withReferences);
    }

    private Optional<JsonNode> version(String subject, String version) {
        return versions.computeIfAbsent(
                "/subjects/" + URLEncoder.encode(subject, UTF_8).replace("+", "%20") + "/versions/" + version,
                this::get);
    }

    private Registered withReferences(JsonNode schema) {
        Map<String, String> references = new LinkedHashMap<>();
        addReferences(schema, references, 0);
        return new Registered(
                schema.path("schemaType").asText("AVRO"),
                textOf(schema),
                references,
                schema.path("version").asInt());
    }

    private void addReferences(JsonNode schema, Map<String, String> found, int depth) {
        for (JsonNode reference : schema.path("references")) {
            String name = reference.path("name").asText();
            if (depth == DEEPEST_REFERENCE || found.size() == MOST_REFERENCES) {
                throw failure("has a schema with references in a circle, over 100 deep or over 1,000 in all", null);
            }
            if (!found.containsKey(name)) {
                String subject = reference.path("subject").asText();
                int number = reference.path("version").asInt();
                JsonNode used = version(subject, number + "?deleted=true")
                        .orElseThrow(() -> failure(
                                "lacks version " + number + " of " + Shown.quoted(subject)
                                        + ", which a schema refers to",
                                null));
                addReferences(used, found, depth + 1);
                found.put(name, textOf(used));
            }
        }
    }

    private String textOf(JsonNode schema) {
        if (!schema.path("schema").isTextual()) {
            throw failure("answered with no schema; check its address", null);
        }
        return schema.path("schema").textValue();
    }

    private Optional<JsonNode> get(String path) {
        List<URI> all = addresses.stream()
                .map(base -> URI.create(base.getScheme() + "://" + base.getRawAuthority()
                        + base.getRawPath().replaceFirst("/$", "") + path))
                .toList();
        try {
            return http.get(
                    all,
                    Map.of("Accept", "application/vnd.schemaregistry.v1+json, application/json"),
                    RegistryClient::read);
        } catch (Http.Refusal e) {
            throw failure("cannot be asked for " + path + ": " + e.getMessage(), null);
        } catch (IOException e) {
            throw failure("did not answer for " + path + ": " + e, e);
        }
    }

    private static Optional<JsonNode> read(HttpURLConnection answer) throws IOException {
        int status = answer.getResponseCode();
        if (status == 401 || status == 403) {
            throw new Http.Refusal("it refuses the credentials, or needs some (status " + status + ")");
        }
        JsonNode body;
        try (InputStream in = status < 400
                ? answer.getInputStream()
                : requireNonNullElse(answer.getErrorStream(), InputStream.nullInputStream())) {
            byte[] bytes = in.readNBytes(MOST_BYTES + 1);
            if (bytes.length > MOST_BYTES) {
                throw new Http.Refusal("its answer is over the limit of 16 MiB");
            }
            if (bytes.length < answer.getContentLengthLong()) {
                throw new EOFException("the answer is cut short");
            }
            body = JSON.readTree(bytes);
        } catch (JsonProcessingException e) {
            throw new Http.Refusal("its answer with status " + status + " is not JSON; check its address");
        }
        if (status != 200 && !NOT_FOUND.contains(body.path("error_code").asInt())) {
            throw new Http.Refusal("it answered with status " + status + " "
                    + Shown.quoted(body.path("message").asText()) + "; check its address");
        }
        return Optional.of(body).filter(unused -> status == 200);
    }

    private SourceException failure(String problem, @Nullable Exception cause) {
        return new SourceException("The schema registry at " + Http.shown(addresses.get(0)) + " " + problem, cause);
    }
}
