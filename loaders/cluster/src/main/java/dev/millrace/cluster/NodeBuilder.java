package dev.millrace.cluster;

import dev.millrace.sampling.Topology;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The settings of a {@link Node}. Every setter changes this builder and returns it. */
public final class NodeBuilder {
    private static final Pattern ADDRESS = Pattern.compile("([\\w.-]+):(\\d{1,5})");

    private final Map<String, Object> settings = new HashMap<>();
    private final @Nullable String seed;
    private String host = "127.0.0.1";
    private int port;
    private boolean tls;
    private Duration patience = Duration.ofMinutes(5);
    private @Nullable Topology rank;

    NodeBuilder(@Nullable String seed, int port) {
        if ((seed != null && !ADDRESS.matcher(seed).matches()) || port < 0 || port > 65_535) {
            throw new IllegalArgumentException(
                    "A node's address is HOST:PORT, with a port up to 65535, got " + (seed != null ? seed : port));
        }
        this.seed = seed;
        this.port = port;
    }

    /** Listens at this address, by which the others must be able to reach it. The default host is 127.0.0.1, and 0 is a free port. */
    public NodeBuilder bind(String newHost, int newPort) {
        if (!ADDRESS.matcher(newHost + ":" + newPort).matches() || newHost.equals("0.0.0.0") || newPort > 65_535) {
            throw new IllegalArgumentException(
                    "bind needs one host that others can reach and a port up to 65535, got " + newHost + ":" + newPort);
        }
        host = newHost;
        port = newPort;
        return this;
    }

    /**
     * Talks only to nodes whose certificate the trust store accepts, over TLS 1.3. Both stores are PKCS #12 files with this password.
     * Whoever has such a certificate is trusted with everything, so use an authority of the job's own.
     */
    public NodeBuilder tls(Path keyStore, Path trustStore, String password) {
        for (Path store : List.of(keyStore, trustStore)) {
            try {
                KeyStore.getInstance(store.toFile(), password.toCharArray());
            } catch (IOException | GeneralSecurityException e) {
                throw new IllegalArgumentException("Cannot open " + store + ": " + e.getMessage(), e);
            }
        }
        tls = true;
        settings.put("akka.remote.artery.transport", "tls-tcp");
        settings.put(
                "akka.remote.artery.ssl.config-ssl-engine",
                Map.of(
                        "key-store",
                        keyStore.toString(),
                        "trust-store",
                        trustStore.toString(),
                        "key-store-password",
                        password,
                        "key-password",
                        password,
                        "trust-store-password",
                        password,
                        "protocol",
                        "TLSv1.3",
                        "enabled-algorithms",
                        List.of("TLS_AES_128_GCM_SHA256"),
                        "require-mutual-authentication",
                        true));
        return this;
    }

    /** Makes this node one of a job's ranks. Rank 0 should be the node that the others join. */
    public NodeBuilder rank(Topology topology) {
        rank = topology;
        return this;
    }

    /**
     * Sets how long to wait for a first or next worker, for one task, and for a rank that is alive and does not answer. The default is
     * five minutes. A node that dies is noticed within ten seconds, whatever this is.
     */
    public NodeBuilder patience(Duration time) {
        if (time.toMillis() < 1 || time.toDays() > 1) {
            throw new IllegalArgumentException("patience must be from a millisecond to a day, got " + time);
        }
        patience = time;
        return this;
    }

    /** Starts listening, and joins in the background, trying until the first node is there. */
    public Node start() {
        if (!tls
                && !Stream.of(host, seed == null ? host : seed.replaceFirst(":.*", ""))
                        .allMatch(name -> name.matches("localhost|127(\\.\\d{1,3}){3}"))) {
            throw new IllegalStateException("Any address but 127.0.0.1 needs mutual TLS; set tls(...)");
        }
        Map<String, Object> all = new HashMap<>(settings);
        all.put("akka.remote.artery.canonical", Map.of("hostname", host, "port", port));
        all.put("akka.cluster.roles", rank == null ? List.of() : List.of(ClusterRanks.roleOf(rank.rank())));
        return new Node(new Network(all, seed), patience, rank);
    }
}
