package dev.millrace.acceptance;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** The reading half of Confluent's Schema Registry API on loopback, written from its reference. */
final class MockRegistry implements AutoCloseable {
    private static final ObjectMapper JSON = new ObjectMapper();

    final List<String> requests = new CopyOnWriteArrayList<>();
    final AtomicInteger outages = new AtomicInteger();
    volatile String authorization;

    private final HttpServer server;
    private final List<Map<String, Object>> versions = new CopyOnWriteArrayList<>();

    MockRegistry() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", this::serve);
        server.start();
    }

    String address() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    /** Returns the id. Each reference is the first version of the subject of its own name. */
    int register(String subject, String type, String schema, String... references) {
        Map<String, Object> version = new HashMap<>(Map.of(
                "subject",
                subject,
                "id",
                100 + versions.size(),
                "schema",
                schema,
                "version",
                1
                        + (int) versions.stream()
                                .filter(other -> other.get("subject").equals(subject))
                                .count()));
        if (!type.equals("AVRO")) {
            version.put("schemaType", type);
        }
        if (references.length > 0) {
            version.put(
                    "references",
                    Stream.of(references)
                            .map(name -> Map.of("name", name, "subject", name, "version", 1))
                            .toList());
        }
        versions.add(version);
        return (int) version.get("id");
    }

    static byte[] framed(int id, byte[]... parts) {
        ByteBuffer bytes = ByteBuffer.allocate(
                        5 + Stream.of(parts).mapToInt(part -> part.length).sum())
                .put((byte) 0)
                .putInt(id);
        Stream.of(parts).forEach(bytes::put);
        return bytes.array();
    }

    private void serve(HttpExchange exchange) throws IOException {
        String path = exchange.getRequestURI().getRawPath();
        requests.add(path);
        Map.Entry<Integer, Object> answer = outages.getAndUpdate(left -> Math.max(0, left - 1)) > 0
                ? error(50001, "Error in the backend data store")
                : authorization != null
                                && !authorization.equals(
                                        exchange.getRequestHeaders().getFirst("Authorization"))
                        ? error(401, "Unauthorized")
                        : answer(path.split("/", -1));
        byte[] body = JSON.writeValueAsBytes(answer.getValue());
        exchange.getResponseHeaders().add("Content-Type", "application/vnd.schemaregistry.v1+json");
        exchange.sendResponseHeaders(answer.getKey(), body.length);
        try (exchange) {
            exchange.getResponseBody().write(body);
        }
    }

    private Map.Entry<Integer, Object> answer(String[] path) {
        if (path.length >= 4 && path[1].equals("schemas")) {
            return versions.stream()
                    .filter(version -> version.get("id").toString().equals(path[3]))
                    .findFirst()
                    .map(version -> {
                        Map<String, Object> schema = new HashMap<>(version);
                        schema.keySet().retainAll(Set.of("schema", "schemaType", "references"));
                        return Map.<Integer, Object>entry(
                                200,
                                path.length == 4
                                        ? schema
                                        : List.of(Map.of(
                                                "subject", version.get("subject"), "version", version.get("version"))));
                    })
                    .orElse(error(40403, "Schema not found"));
        }
        return path.length != 5 || !path[1].equals("subjects")
                ? error(404, "HTTP 404 Not Found")
                : versions.stream()
                        .filter(version -> version.get("subject").equals(URLDecoder.decode(path[2], UTF_8))
                                && (path[4].equals("latest")
                                        || version.get("version").toString().equals(path[4])))
                        .reduce((earlier, later) -> later)
                        .map(version -> Map.<Integer, Object>entry(200, version))
                        .orElse(error(40401, "Subject not found"));
    }

    private static Map.Entry<Integer, Object> error(int code, String message) {
        return Map.entry(code < 1000 ? code : code / 100, Map.of("error_code", code, "message", message));
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
