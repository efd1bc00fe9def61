package dev.millrace.cli.operating;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.millrace.gpu.TrainerMetrics;
import dev.millrace.gpu.TrainerStatus;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Answers {@code /metrics} and {@code /health}. */
public final class StatusServer implements Consumer<TrainerStatus>, AutoCloseable {
    private static final Duration STALLED = Duration.ofMinutes(5);
    private static final int THREADS = 4;

    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final TrainerMetrics metrics = new TrainerMetrics(registry, "train");
    private final ExecutorService threads = Executors.newFixedThreadPool(THREADS);
    private final HttpServer server;
    private volatile @Nullable TrainerStatus latest;
    private volatile long movedAt;

    StatusServer(InetSocketAddress address) {
        try {
            server = HttpServer.create(address, 0);
        } catch (IOException e) {
            throw new UncheckedIOException(
                    "Cannot serve metrics on " + address.getHostString() + ":" + address.getPort() + ": "
                            + e.getMessage(),
                    e);
        }
        server.createContext("/metrics", request -> answer(request, 200, registry.scrape()));
        server.createContext("/health", this::health);
        server.setExecutor(threads);
        server.start();
    }

    @Override
    public void accept(TrainerStatus status) {
        TrainerStatus before = latest;
        if (before == null
                || status.steps() > before.steps()
                || status.lag().orElse(0) == 0
                || !status.checkpointed().equals(before.checkpointed())) {
            movedAt = System.nanoTime();
        }
        latest = status;
        metrics.accept(status);
    }

    /** A standby is healthy, and so is a trainer whose topic is quiet. */
    private void health(HttpExchange request) throws IOException {
        boolean isStalled = latest != null && System.nanoTime() - movedAt > STALLED.toNanos();
        answer(request, isStalled ? 503 : 200, latest == null ? "waiting\n" : isStalled ? "stalled\n" : "training\n");
    }

    private static void answer(HttpExchange request, int status, String text) throws IOException {
        try (request) {
            request.getResponseHeaders().set("Content-Type", "text/plain; version=0.0.4; charset=utf-8");
            request.sendResponseHeaders(status, 0);
            request.getResponseBody().write(text.getBytes(UTF_8));
        }
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
        registry.close();
    }
}
