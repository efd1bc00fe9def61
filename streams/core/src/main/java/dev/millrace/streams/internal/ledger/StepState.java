package dev.millrace.streams.internal.ledger;

import java.util.function.Supplier;

/** What one step remembered at a cut. Most cuts are never saved, so its bytes are made only when they are asked for. Thread-safe. */
public final class StepState {
    public static final StepState NOTHING = of(new byte[0]);

    private Supplier<byte[]> bytes;

    /** What the supplier reads must not change afterwards. */
    public StepState(Supplier<byte[]> bytes) {
        this.bytes = bytes;
    }

    public static StepState of(byte[] bytes) {
        return new StepState(() -> bytes);
    }

    /** The array must not be changed. */
    public synchronized byte[] bytes() {
        byte[] made = bytes.get();
        bytes = () -> made;
        return made;
    }
}
