package dev.millrace.loaders;

import dev.millrace.streams.Ledger;
import org.jspecify.annotations.Nullable;

/** How far a run has come. {@code ledger} is for a stream, and must not be changed. */
record Progress(Cursor cursor, @Nullable Ledger ledger) {}
