package dev.millrace.loaders;

import dev.millrace.loaders.internal.rebuild.Refusals;
import org.jspecify.annotations.Nullable;

/** A loader or batch sampler cannot be built again. The message names the class and parameter, and shows the fix. */
public class RebuildException extends IllegalArgumentException {
    public RebuildException(Class<?> type, String problem) {
        this(type, problem, null);
    }

    public RebuildException(Class<?> type, String problem, @Nullable Throwable cause) {
        super("Cannot rebuild " + Refusals.nameOf(type) + ": " + problem, cause);
    }
}
