package dev.millrace.loaders.internal.checkpoint;

import dev.millrace.loaders.Checkpoints;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import org.slf4j.LoggerFactory;

/** Waiting for another trainer to end. */
public final class Standby {
    /** Leaves a third of 30 seconds for noticing and for loading the checkpoint. */
    public static final Duration LEASE = Duration.ofSeconds(20);

    private static final Duration GLANCE = Duration.ofMillis(200);

    private Standby() {}

    public static FolderLock awaitLock(Path folder) throws IOException {
        for (boolean first = true; ; first = false) {
            try {
                return FolderLock.take(folder);
            } catch (IllegalStateException held) {
                if (first) {
                    LoggerFactory.getLogger(Checkpoints.class).info("Standing by for {}", folder);
                }
                pause(GLANCE);
            }
        }
    }

    static void pause(Duration time) {
        try {
            Thread.sleep(time.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancellationException("Interrupted while standing by");
        }
    }
}
