package dev.millrace.loaders;

import org.jspecify.annotations.Nullable;

/** A loader or batch sampler cannot be built again. The message names the class and parameter, and shows the fix. */
public class RebuildException extends IllegalArgumentException {
    RebuildException(Class<?> type, String problem) {
        this(type, problem, null);
    }

    RebuildException(Class<?> type, String problem, @Nullable Throwable cause) {
        super("Cannot rebuild " + nameOf(type) + ": " + problem, cause);
    }

    static String nameOf(Class<?> type) {
        return type.isHidden() ? "a lambda" : type.isAnonymousClass() ? type.getName() : type.getSimpleName();
    }

    /** Returns the call that would record the class's arguments. */
    static String recordIt(Class<?> type) {
        return "create it with Init.record(" + nameOf(type) + "::new, ...)";
    }

    static RebuildException differs(Class<?> type, boolean inferred) {
        String rule = "the constructor must give the same order for the same arguments, so pass it any seed";
        return new RebuildException(
                type,
                inferred
                        ? "a copy built from its fields gives other batches. If a parameter is not kept in them, "
                                + recordIt(type) + "; and " + rule
                        : "a copy gives other batches; " + rule);
    }
}
