package dev.millrace.loaders.internal.inputs;

/** Two settings of a builder exclude each other. */
public final class SettingsConflict extends IllegalStateException {
    SettingsConflict(String message) {
        super(message);
    }
}
