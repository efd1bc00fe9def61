package dev.millrace.gpu.internal.train;

import ai.djl.pytorch.jni.JniUtils;
import dev.millrace.gpu.internal.djl.OwnedScalars;
import dev.millrace.sampling.internal.Seeds;
import java.util.concurrent.locks.ReentrantLock;

/**
 * A trainer's turn at the engine, which has one gradient collector and one random generator for the process. Autograd is off outside
 * the collector, on whichever thread; DJL has that only on the one that loaded it.
 */
final class EngineTurn implements AutoCloseable {
    private static final ReentrantLock ENGINE = new ReentrantLock();

    private final boolean hadAutograd = JniUtils.isGradMode();

    EngineTurn() {
        OwnedScalars.onThisThread();
        JniUtils.setGradMode(false);
        ENGINE.lock();
    }

    /** The generator can be seeded but not saved, so each step starts it anew. */
    static void seed(TrainerSettings settings, long step) {
        settings.model()
                .getNDManager()
                .getEngine()
                .setRandomSeed((int) Seeds.mix(settings.seed(), step) & Integer.MAX_VALUE);
    }

    @Override
    public void close() {
        ENGINE.unlock();
        JniUtils.setGradMode(hadAutograd);
    }
}
