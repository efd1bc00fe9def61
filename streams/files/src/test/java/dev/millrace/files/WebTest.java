package dev.millrace.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.millrace.rows.Row;
import dev.millrace.spi.SplitReader;
import dev.millrace.testkit.SourceContract;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Files behind a server on loopback, with a certificate of its own. */
class WebTest {
    private static final Map<String, byte[]> FILES = new ConcurrentHashMap<>();
    private static final List<String> TOKENS = new CopyOnWriteArrayList<>();
    private static final AtomicLong SENT = new AtomicLong();
    private static final AtomicInteger FAILURES = new AtomicInteger();
    private static HttpsServer server;
    private static SSLSocketFactory usual;
    private static SSLContext own;

    @BeforeAll
    static void start(@TempDir Path folder) throws Exception {
        Path store = folder.resolve("keys.p12");
        Process keytool = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "keytool")
                                .toString(),
                        "-genkeypair",
                        "-keyalg",
                        "EC",
                        "-dname",
                        "CN=test",
                        "-ext",
                        "san=ip:127.0.0.1,dns:localhost",
                        "-storepass",
                        "secret",
                        "-keystore",
                        store.toString())
                .start();
        assertThat(keytool.waitFor()).isZero();
        KeyStore keys = KeyStore.getInstance(store.toFile(), "secret".toCharArray());
        KeyManagerFactory mine = KeyManagerFactory.getInstance("PKIX");
        mine.init(keys, "secret".toCharArray());
        TrustManagerFactory trusted = TrustManagerFactory.getInstance("PKIX");
        trusted.init(keys);
        own = SSLContext.getInstance("TLS");
        own.init(mine.getKeyManagers(), trusted.getTrustManagers(), null);
        usual = HttpsURLConnection.getDefaultSSLSocketFactory();
        HttpsURLConnection.setDefaultSSLSocketFactory(own.getSocketFactory());
        System.setProperty("sun.net.httpserver.nodelay", "true");
        server = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.setHttpsConfigurator(new HttpsConfigurator(own));
        server.createContext("/", WebTest::serve);
        server.start();
    }

    @AfterAll
    static void stop() {
        server.stop(0);
        HttpsURLConnection.setDefaultSSLSocketFactory(usual);
    }

    private static void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            String path = exchange.getRequestURI().getPath();
            TOKENS.add(path + " " + exchange.getRequestHeaders().getFirst("Authorization"));
            byte[] bytes = FILES.get(path);
            if (path.startsWith("/moved")) {
                exchange.getResponseHeaders()
                        .add("Location", address(path.substring(6)).replace("127.0.0.1", "localhost"));
                exchange.sendResponseHeaders(302, -1);
            } else if (bytes == null || FAILURES.getAndUpdate(left -> Math.max(0, left - 1)) > 0) {
                exchange.sendResponseHeaders(bytes == null ? 404 : 503, -1);
            } else {
                String[] range = exchange.getRequestHeaders().getFirst("Range").split("[=-]", -1);
                boolean whole = path.contains("whole");
                int from = whole ? 0 : Integer.parseInt(range[1]);
                int to = whole ? bytes.length : Math.min(bytes.length, Integer.parseInt(range[2]) + 1);
                exchange.getResponseHeaders().add("ETag", "\"" + System.identityHashCode(bytes) + "\"");
                exchange.getResponseHeaders()
                        .add("Content-Range", "bytes " + from + "-" + (to - 1) + "/" + bytes.length);
                exchange.sendResponseHeaders(whole ? 200 : 206, to - from);
                exchange.getResponseBody().write(bytes, from, to - from);
                SENT.addAndGet(to - from);
            }
        }
    }

    private static String address(String path) {
        return "https://127.0.0.1:" + server.getAddress().getPort() + path;
    }

    private static String serving(String path, String text) {
        FILES.put(path, text.getBytes(UTF_8));
        return address(path);
    }

    @ParameterizedTest
    @ValueSource(strings = {"table.parquet", "lz4.feather", "deflate.avro"})
    void aFile_isReadAsItIsOnDisk(String name) throws IOException {
        FILES.put("/" + name, Files.readAllBytes(BinaryFormatsTest.sample(name)));
        FileSource source = FileSource.of(address("/" + name + "?signature=1"))
                .columns("id", "text", "point")
                .build();
        FileSource local = FileSource.of(BinaryFormatsTest.sample(name))
                .columns("id", "text", "point")
                .build();

        assertThat(SourceContract.check(source, 0)).isEqualTo(local.load());
        assertThat(source.splitSource().identity())
                .isEqualTo(local.splitSource().identity());
    }

    @Test
    void readingFromALateRow_fetchesOnlyItsPart() throws Exception {
        String address = serving(
                "/large.csv",
                IntStream.range(0, 1_000_000).mapToObj(i -> i + ",x").collect(Collectors.joining("\n", "a,b\n", "\n")));
        FileSource source = FileSource.of(address).build();
        assertThat(source.load().column("a").toLongArray())
                .isEqualTo(LongStream.range(0, 1_000_000).toArray());

        SENT.set(0);
        try (SplitReader<Row> reader =
                source.splitSource().open(source.splitSource().splits().get(0), 900_000, 900_010)) {
            assertThat(reader.next().from()).isBetween(890_000L, 900_000L);
        }
        assertThat(SENT).hasValueLessThan(500_000);
    }

    @Test
    void severalAddresses_areOneTable_andAnOutageIsWaitedFor() {
        List<String> addresses = List.of(serving("/t/day=2/a.csv", "x\n1"), serving("/t/day=1/a.csv", "x\n2"));
        FAILURES.set(3);
        assertThat(FileSource.ofAddresses(addresses).build().load())
                .map(Row::toString)
                .containsExactly("{x=1, day=2}", "{x=2, day=1}");
    }

    @Test
    void aFileThatChanges_isAnError() {
        FileSource source = FileSource.of(serving("/changing.csv", "x\n1")).build();
        serving("/changing.csv", "x\n2");
        assertThatThrownBy(source::load).hasMessageContaining("has changed");
    }

    @Test
    void anotherHost_isContactedOnlyIfAllowed_andGetsNoToken() {
        serving("/there.csv", "x\n1");
        TOKENS.clear();
        assertThatThrownBy(() -> FileSource.of(address("/moved/there.csv"))
                        .bearerToken("abc")
                        .build())
                .hasMessageContainingAll("another host, localhost", "allowHosts");
        assertThat(TOKENS).containsExactly("/moved/there.csv Bearer abc");

        assertThat(FileSource.of(address("/moved/there.csv"))
                        .bearerToken("abc")
                        .allowHosts("localhost")
                        .build()
                        .load())
                .hasSize(1);
        assertThat(TOKENS).containsOnly("/moved/there.csv Bearer abc", "/there.csv null");
    }

    @Test
    void aRefusal_namesItsCause_andNoSecret() {
        assertThatThrownBy(() -> FileSource.of(address("/absent.csv?key=secret").replace("//", "//me:secret@"))
                        .build())
                .hasMessageContainingAll(address("/absent.csv"), "404")
                .hasMessageNotContaining("secret");
        assertThatThrownBy(() -> FileSource.of(serving("/whole.csv", "x\n1")).build())
                .hasMessageContaining("download the file");
        HttpsURLConnection.setDefaultSSLSocketFactory(usual);
        try {
            assertThatThrownBy(() ->
                            FileSource.of(serving("/untrusted.csv", "x\n1")).build())
                    .hasMessageContaining("SSLHandshakeException");
        } finally {
            HttpsURLConnection.setDefaultSSLSocketFactory(own.getSocketFactory());
        }
    }
}
