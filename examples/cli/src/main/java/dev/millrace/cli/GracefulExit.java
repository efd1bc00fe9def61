package dev.millrace.cli;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** While it is open, Ctrl-C and SIGTERM ask the command to stop, wait for it, and exit with 0 if it succeeded. */
final class GracefulExit implements AutoCloseable {
    private final CountDownLatch closed = new CountDownLatch(1);
    private final Thread hook;
    private volatile boolean succeeded;

    GracefulExit(Runnable stop, Duration patience) {
        hook = new Thread(() -> {
            stop.run();
            try {
                if (closed.await(patience.toMillis(), TimeUnit.MILLISECONDS) && succeeded) {
                    Runtime.getRuntime().halt(0);
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        });
        Runtime.getRuntime().addShutdownHook(hook);
    }

    void succeeded() {
        succeeded = true;
    }

    @Override
    public void close() {
        closed.countDown();
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException e) {
            // The hook is running, and ends the process.
        }
    }
}
