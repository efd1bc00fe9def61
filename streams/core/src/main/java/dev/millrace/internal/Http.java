package dev.millrace.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.UnknownHostException;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;

/** GET requests to a server that the user has named. It tries again while the server is out, and goes to no other host. */
public final class Http {
    private static final int MOST_REDIRECTS = 5;
    private static final int TIMEOUT_MILLIS = 20_000;
    private static final long LONGEST_PAUSE_MILLIS = 2000;
    private static final Set<Integer> REDIRECTS = Set.of(301, 302, 303, 307, 308);
    private static final Set<Integer> OUTAGES = Set.of(408, 429, 500, 502, 503, 504);

    private final Supplier<@Nullable String> authorization;
    private final Set<String> otherHosts;
    private final @Nullable SSLSocketFactory tls;
    private final Duration patience;

    /** Reads an answer that is no redirect and no outage. An {@link IOException} is an outage. */
    public interface Reader<T> {
        T read(HttpURLConnection answer) throws IOException;
    }

    /** {@code otherHosts} are those that a redirect may lead to. They are sent no authorization. */
    public Http(
            Supplier<@Nullable String> authorization,
            Set<String> otherHosts,
            @Nullable SSLContext tls,
            Duration patience) {
        this.authorization = authorization;
        this.otherHosts = otherHosts;
        this.tls = tls == null ? null : tls.getSocketFactory();
        this.patience = patience;
    }

    public static boolean isAddress(String text) {
        return text.matches("(?is)https?://.*");
    }

    /** Its message repeats nothing of the text, which may hold a secret. */
    public static URI address(String text) {
        try {
            URI address = new URI(text);
            if (isAddress(text) && address.getHost() != null) {
                return address;
            }
        } catch (URISyntaxException e) {
            // As for any other text.
        }
        throw new IllegalArgumentException("An address is written https://HOST/PATH, with %20 for a space");
    }

    /** Returns an address without its user and its query, where secrets are put. */
    public static String shown(URI address) {
        return address.getScheme() + "://" + address.getHost() + (address.getPort() < 0 ? "" : ":" + address.getPort())
                + address.getRawPath();
    }

    public static String basic(String userAndPassword) {
        return "Basic " + Base64.getEncoder().encodeToString(userAndPassword.getBytes(UTF_8));
    }

    /** The JDK would put a token with a line break into its error. */
    public static String bearer(String token) {
        if (!token.strip().matches("\\p{Graph}+")) {
            throw new IllegalArgumentException("A token must be one word of ASCII");
        }
        return "Bearer " + token.strip();
    }

    /** Asks these addresses in turn, which all serve the same, until one answers. Throws the last failure once the patience has run out. */
    public <T> T get(List<URI> addresses, Map<String, String> headers, Reader<T> reader) throws IOException {
        long started = System.nanoTime();
        for (int attempt = 0; ; attempt++) {
            try {
                return ask(addresses.get(attempt % addresses.size()), headers, reader);
            } catch (IOException e) {
                boolean lastOfRound = (attempt + 1) % addresses.size() == 0;
                // A wrong name or certificate does not pass with time.
                boolean lasting = e instanceof UnknownHostException
                        || (e instanceof SSLException && e.getCause() instanceof GeneralSecurityException);
                if (lastOfRound && (lasting || System.nanoTime() - started > patience.toNanos())) {
                    throw e;
                }
                pause(lastOfRound ? Math.min(LONGEST_PAUSE_MILLIS, 10L << Math.min(attempt, 10)) : 0);
            }
        }
    }

    private <T> T ask(URI named, Map<String, String> headers, Reader<T> reader) throws IOException {
        URI address = named;
        for (int redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
            HttpURLConnection call = open(address, named, headers);
            boolean wasRead = false;
            try {
                int status = call.getResponseCode();
                if (OUTAGES.contains(status)) {
                    throw new IOException("the server answered with status " + status);
                }
                String location = call.getHeaderField("Location");
                if (!REDIRECTS.contains(status) || location == null) {
                    T result = reader.read(call);
                    wasRead = status < 300;
                    return result;
                }
                address = redirect(named, address, location);
            } finally {
                if (!wasRead) {
                    call.disconnect();
                }
            }
        }
        throw new Refusal("it redirects more than " + MOST_REDIRECTS + " times");
    }

    private HttpURLConnection open(URI address, URI named, Map<String, String> headers) throws IOException {
        HttpURLConnection call = (HttpURLConnection) address.toURL().openConnection();
        if (tls != null && call instanceof HttpsURLConnection secure) {
            secure.setSSLSocketFactory(tls);
        }
        call.setInstanceFollowRedirects(false);
        call.setConnectTimeout(TIMEOUT_MILLIS);
        call.setReadTimeout(TIMEOUT_MILLIS);
        headers.forEach(call::setRequestProperty);
        if (address.getHost().equalsIgnoreCase(named.getHost()) && address.getPort() == named.getPort()) {
            Optional.ofNullable(authorization.get())
                    .or(() -> Optional.ofNullable(named.getUserInfo()).map(Http::basic))
                    .ifPresent(value -> call.setRequestProperty("Authorization", value));
        }
        return call;
    }

    private URI redirect(URI named, URI from, String location) {
        URI to;
        try {
            to = address(from.resolve(location).toString());
        } catch (IllegalArgumentException e) {
            throw new Refusal("it redirects to something that is no address");
        }
        if (from.getScheme().equalsIgnoreCase("https") && !to.getScheme().equalsIgnoreCase("https")) {
            throw new Refusal("it redirects from https to http");
        }
        if (!to.getHost().equalsIgnoreCase(named.getHost())
                && !otherHosts.contains(to.getHost().toLowerCase(Locale.ROOT))) {
            throw new Refusal("it redirects to another host, " + to.getHost());
        }
        return to;
    }

    private static void pause(long millis) throws InterruptedIOException {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
    }

    /** An answer that asking again would not change. */
    public static final class Refusal extends RuntimeException {
        public Refusal(String reason) {
            super(reason);
        }
    }
}
