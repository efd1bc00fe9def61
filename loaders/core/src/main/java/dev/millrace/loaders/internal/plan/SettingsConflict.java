package dev.millrace.loaders.internal.plan;

/** Two settings of a builder exclude each other. */
public final class SettingsConflict extends IllegalStateException {
    SettingsConflict(String message) {
        super(message);
    }
}
