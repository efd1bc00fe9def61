package dev.millrace.loaders;

/** Two settings of a builder exclude each other. */
final class SettingsConflict extends IllegalStateException {
    SettingsConflict(String message) {
        super(message);
    }
}
