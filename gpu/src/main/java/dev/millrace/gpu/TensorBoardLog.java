package dev.millrace.gpu;

import dev.millrace.gpu.internal.metrics.Events;
import dev.millrace.gpu.internal.metrics.Figure;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Writes a trainer's status as scalars for TensorBoard, at most every ten seconds and on closing. It needs {@code com.google.protobuf:protobuf-java}.
 *
 * <pre>{@code
 * try (var log = TensorBoardLog.in(Path.of("logs"))) {
 *     model.trainer().onStatus(log).open(folder).train(loader);
 * }
 * }</pre>
 */
public final class TensorBoardLog implements Consumer<TrainerStatus>, AutoCloseable {
    private static final Duration INTERVAL = Duration.ofSeconds(10);

    private final Path file;
    private final OutputStream out;
    private @Nullable TrainerStatus unwritten;
    private long writtenAt = System.nanoTime() - INTERVAL.toNanos();

    private TensorBoardLog(Path file) throws IOException {
        this.file = file;
        out = new FileOutputStream(file.toFile());
        out.write(Events.version());
    }

    /** Starts a new event file in a folder, which is made if need be. */
    public static TensorBoardLog in(Path folder) {
        // TensorBoard reads a folder's files in order of name, so that must be the order of time, also within a second.
        Instant now = Instant.now();
        String name = String.format(
                Locale.ROOT, "events.out.tfevents.%d.%09d.%s", now.getEpochSecond(), now.getNano(), UUID.randomUUID());
        try {
            return new TensorBoardLog(Files.createDirectories(folder).resolve(name));
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot write events in " + folder + ": " + e, e);
        }
    }

    @Override
    public synchronized void accept(TrainerStatus status) {
        unwritten = status;
        if (System.nanoTime() - writtenAt >= INTERVAL.toNanos()) {
            write();
        }
    }

    private void write() {
        try {
            if (unwritten != null) {
                out.write(Events.scalars(unwritten.steps(), Figure.allOf(unwritten)));
            }
            unwritten = null;
            writtenAt = System.nanoTime();
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot write " + file + ": " + e, e);
        }
    }

    @Override
    public synchronized void close() {
        try (out) {
            write();
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot write " + file + ": " + e, e);
        }
    }
}
