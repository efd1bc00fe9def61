package dev.millrace.loaders.internal.state;

import dev.millrace.streams.internal.ledger.Settled;
import org.jspecify.annotations.Nullable;

/** How far a run has come. {@code ledger} is for a stream, and must not be changed. */
public record RunPosition(BatchPosition batch, @Nullable Settled ledger) {}
