package dev.millrace.streams.internal.steps;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Split;
import dev.millrace.spi.Emitter;
import dev.millrace.spi.StatefulStep;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.internal.chunks.RowSteps;
import dev.millrace.streams.internal.ledger.StepState;
import dev.millrace.streams.internal.ledger.TrackedSplit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;

/** Runs a user's {@link StatefulStep} one row at a time. */
public final class UsersStep<T, R> implements SplitStep<T, R>, Emitter<R> {
    public static final String NAME = "mapWithState";

    /** A large state is saved less often, so that saving never costs a record more than this. */
    private static final int SAVED_BYTES_A_RECORD = 64;

    private final StatefulStep<? super T, R> step;
    private final byte[] whenNew;

    /** What was emitted before a row failed has left the step's memory, so it goes out with the next row. */
    private final List<R> emitted = new ArrayList<>();

    private UsersStep(StatefulStep<? super T, R> step, Split split) {
        this.step = step;
        whenNew = split instanceof TrackedSplit
                ? Remembering.call(NAME, "saving", split, step::save).clone()
                : new byte[0];
    }

    @SuppressWarnings("ReferenceEquality") // Equal steps may be separate ones.
    public static <T, R> StepKind<T, R> kind(Supplier<? extends StatefulStep<? super T, R>> steps) {
        AtomicBoolean supplierChecked = new AtomicBoolean();
        Function<Split, SplitStep<T, R>> ofSplit = split -> {
            StatefulStep<? super T, R> own = Remembering.call(NAME, "making", split, steps::get);
            if (!supplierChecked.getAndSet(true) && own == Remembering.call(NAME, "making", split, steps::get)) {
                throw new DataException(
                        "The supplier of mapWithState gave the same step twice, and each split needs its own; have it make a new one each time");
            }
            return new UsersStep<>(own, split);
        };
        return new StepKind<>(NAME, ofSplit, false, 1, false);
    }

    @Override
    public void emit(R row) {
        if (emitted.size() == RowSteps.MAX_PARTS) {
            throw new DataException("one row may give at most " + RowSteps.MAX_PARTS + " rows");
        }
        emitted.add(row);
    }

    @Override
    public List<R> accept(Chunk<T> rows, Outcomes outcomes) {
        List<R> outputs = new ArrayList<>();
        for (int row = 0; row < rows.size(); row++) {
            int before = emitted.size();
            try {
                step.accept(rows.values().get(row), this);
                outcomes.gave(row, emitted.size());
                outputs.addAll(emitted);
                emitted.clear();
            } catch (Throwable e) {
                if (emitted.size() == RowSteps.MAX_PARTS) {
                    emitted.subList(before, emitted.size()).clear();
                }
                if (!outcomes.failed(row, e)) {
                    break;
                }
            }
        }
        return outputs;
    }

    @Override
    public List<R> finish() throws Exception {
        step.finish(this);
        List<R> outputs = new ArrayList<>(emitted);
        emitted.clear();
        return outputs;
    }

    @Override
    public boolean canSave() {
        return emitted.isEmpty();
    }

    @Override
    public Snapshot save() throws Exception {
        byte[] state = requireNonNull(step.save(), "it returned null");
        if (state.length > MAX_STATE_BYTES) {
            throw new DataException("it saved %d bytes, and the limit is %d".formatted(state.length, MAX_STATE_BYTES));
        }
        return new Snapshot(
                StepState.of(state.clone()), Arrays.equals(state, whenNew), state.length / SAVED_BYTES_A_RECORD);
    }

    @Override
    public void restore(byte[] state) throws Exception {
        step.restore(state.clone());
    }
}
