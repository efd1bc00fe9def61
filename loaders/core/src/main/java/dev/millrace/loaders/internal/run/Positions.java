package dev.millrace.loaders.internal.run;

import static java.util.Objects.requireNonNull;

import dev.millrace.loaders.LoaderState;
import dev.millrace.loaders.internal.plan.Input;
import dev.millrace.loaders.internal.plan.Plan;
import dev.millrace.loaders.internal.state.BatchPosition;
import dev.millrace.loaders.internal.state.RunPosition;
import dev.millrace.loaders.internal.state.SavedState;
import dev.millrace.loaders.internal.state.StartFile;
import dev.millrace.rows.Schema;
import dev.millrace.streams.internal.ledger.Settled;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Where a run began, what its positions are valid for, and how far its source may commit. */
public final class Positions {
    private final Plan plan;
    private final Input.Open input;
    private @Nullable Map<String, String> identity;
    private RunPosition first;

    /** Unlike {@link #first}, it has the offsets that a source chose to start at. */
    private RunPosition atStart;

    /** What a checkpoint has saved, if commits are to follow those. */
    private @Nullable Settled committable;

    private @Nullable Settled current;
    private @Nullable Consumer<Settled> keepStart;
    private boolean started;

    /** Chooses where a run begins. The identity may take time, and is only needed for saved states. */
    @FunctionalInterface
    public interface Start {
        RunPosition of(Supplier<Map<String, String>> identity);

        static Start atEpoch(long epoch) {
            return identity -> new RunPosition(BatchPosition.startOf(epoch, List.of()), null);
        }
    }

    Positions(Plan plan, Input.Open input, Start start) {
        this.plan = plan;
        this.input = input;
        first = start.of(this::identity);
        atStart = first;
    }

    synchronized Map<String, String> identity() {
        if (identity == null) {
            identity = new LinkedHashMap<>(input.identity());
            identity.putAll(plan.fingerprint().toMap());
        }
        return identity;
    }

    LoaderState stateOf(RunPosition position) {
        if (!plan.input().isSeekable()) {
            throw new IllegalStateException(
                    "This source cannot seek, so a run over it has no state to resume from; use a dataset, files or Kafka");
        }
        return new SavedState(position, plan.input().placement().topology(), identity());
    }

    /** Returns the position of the first epoch, with a ledger of its own. */
    synchronized RunPosition first() {
        Settled saved = first.ledger();
        return new RunPosition(
                first.batch(), saved != null ? saved.copy() : plan.input().ledgerAfter(null));
    }

    /** Returns where the epoch after this one starts. */
    RunPosition after(Epoch previous, List<Schema> schemas) {
        return new RunPosition(
                BatchPosition.startOf(previous.start.epoch() + 1, schemas),
                plan.input().ledgerAfter(previous.ledger));
    }

    /** Call it before the source starts an epoch with this ledger. */
    synchronized void limitCommits(Epoch epoch) {
        if (epoch.ledger != null && committable != null) {
            epoch.ledger.limitCommitsTo(committable);
        }
    }

    /** Call it once the source has chosen where to start, and before it is read. */
    void noteStart(Epoch epoch) {
        RunPosition position = epoch.position();
        Consumer<Settled> keep;
        synchronized (this) {
            keep = started ? null : keepStart;
            atStart = started ? atStart : position;
            started = true;
        }
        if (keep != null) {
            keep.accept(requireNonNull(position.ledger()));
        }
    }

    synchronized void follow(Epoch epoch) {
        current = epoch.ledger;
        limitCommits(epoch);
    }

    /** Makes commits wait for {@link #commit}, where they would follow acknowledgements. */
    public synchronized void holdCommits() {
        if (started) {
            throw new IllegalStateException("This run has been looped over; checkpoints must follow it from its start");
        }
        var unused = stateOf(first); // Refuses a source that cannot seek.
        committable = first().ledger();
    }

    /** Has a source that starts at "now" start where this file says, or else write there where it did. */
    public synchronized void keepStartIn(StartFile file, Runnable onceWritten) {
        Settled saved = first.ledger();
        if ((saved == null || saved.isEmpty()) && plan.input().startsAtNow()) {
            String source = new TreeMap<>(input.identity()) + " for "
                    + plan.input().placement().topology();
            file.read(source).ifPresent(start -> first = new RunPosition(first.batch(), start));
            atStart = first;
            keepStart = start -> {
                file.write(source, start);
                onceWritten.run();
            };
        }
    }

    /** Lets the source commit a position that has been saved. */
    public synchronized void commit(LoaderState saved) {
        committable = SavedState.of(saved).position.ledger();
        if (committable != null && current != null) {
            current.limitCommitsTo(committable);
        }
    }

    public synchronized LoaderState stateAtStart() {
        return stateOf(atStart.ledger() == null ? new RunPosition(atStart.batch(), first().ledger()) : atStart);
    }
}
