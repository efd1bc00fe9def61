package dev.millrace.gpu.internal.train;

import ai.djl.pytorch.jni.JniUtils;
import java.util.concurrent.CompletableFuture;

/**
 * Keeps a small step on the training thread. The engine's other threads would gain it nothing, and between its operations they spin on
 * the cores that the loader needs. The choice depends only on the model and the step's rows, so a replay rounds alike.
 */
final class EngineThreads implements AutoCloseable {
    /** In multiplications of the forward pass, which take about a millisecond. */
    private static final long SMALL = 1 << 24;

    private int usual;

    void fit(long multiplications) {
        if (multiplications > SMALL) {
            close();
        } else if (usual == 0 && System.getProperty("ai.djl.pytorch.num_threads") == null) {
            int others = JniUtils.getNumThreads();
            usual = others;
            JniUtils.setNumThreads(1);
            // That was also the default for threads that have yet to use the engine.
            CompletableFuture.runAsync(() -> JniUtils.setNumThreads(others), task -> new Thread(task).start())
                    .join();
        }
    }

    /** Call it on the training thread. */
    @Override
    public void close() {
        if (usual > 0) {
            JniUtils.setNumThreads(usual);
            usual = 0;
        }
    }
}
