package dev.millrace.loaders.internal.rebuild;

import dev.millrace.loaders.RebuildException;

/** The words of errors that several parts of rebuilding throw. */
public final class Refusals {
    private Refusals() {}

    public static String nameOf(Class<?> type) {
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
