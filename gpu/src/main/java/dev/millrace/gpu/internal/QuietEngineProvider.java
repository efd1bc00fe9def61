package dev.millrace.gpu.internal;

import ai.djl.pytorch.engine.PtEngineProvider;

/**
 * Turns off DJL's usage reporting, which contacts a cloud metadata address, unless the user has set that option.
 *
 * <p>DJL loads every engine provider just before it reports, so this is in time even when the user's code starts the
 * engine before it touches Millrace. Otherwise it is the PyTorch provider, and gives the same engine.
 */
public final class QuietEngineProvider extends PtEngineProvider {
    static {
        // DJL looks at the environment variable of this name first, so that setting wins as well.
        System.getProperties().putIfAbsent("OPT_OUT_TRACKING", "true");
    }
}
