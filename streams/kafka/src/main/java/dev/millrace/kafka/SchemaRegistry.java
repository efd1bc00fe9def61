package dev.millrace.kafka;

import dev.millrace.internal.Http;
import dev.millrace.kafka.internal.registry.RegistryClient;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * A schema registry with Confluent's REST API. Immutable. Nothing is asked of it until a record is read, and then each schema once.
 *
 * <pre>{@code
 * var registry = SchemaRegistry.at("https://registry.example.com").basicAuth(key, secret);
 * var clicks = KafkaSource.topic(broker, "clicks").fromRegistry(registry);
 * }</pre>
 */
public final class SchemaRegistry {
    private final List<URI> addresses;
    private final Supplier<@Nullable String> authorization;
    private final @Nullable SSLContext tls;

    private SchemaRegistry(List<URI> addresses, Supplier<@Nullable String> authorization, @Nullable SSLContext tls) {
        this.addresses = addresses;
        this.authorization = authorization;
        this.tls = tls;
    }

    /** Takes one address, or those of several servers of one registry with commas between them. */
    public static SchemaRegistry at(String addresses) {
        return new SchemaRegistry(
                Stream.of(addresses.split(",", -1))
                        .map(String::strip)
                        .map(Http::address)
                        .toList(),
                () -> null,
                null);
    }

    /** Sends a user and password, or an API key and its secret. They appear in no log, error or state. */
    public SchemaRegistry basicAuth(String user, String password) {
        String header = Http.basic(user + ":" + password);
        return new SchemaRegistry(addresses, () -> header, tls);
    }

    /** Sends a token, which is asked for anew with each request so that it can be renewed. */
    public SchemaRegistry bearerToken(Supplier<String> token) {
        return new SchemaRegistry(addresses, () -> Http.bearer(token.get()), tls);
    }

    /** Connects with these keys and trusted certificates, and not with the JVM's own. */
    public SchemaRegistry tls(SSLContext context) {
        return new SchemaRegistry(addresses, authorization, context);
    }

    RegistryClient client(Duration patience) {
        return new RegistryClient(addresses, new Http(authorization, Set.of(), tls, patience));
    }

    @Override
    public String toString() {
        return addresses.stream().map(Http::shown).collect(Collectors.joining(","));
    }
}
