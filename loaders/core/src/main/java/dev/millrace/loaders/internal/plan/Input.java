package dev.millrace.loaders.internal.plan;

import akka.NotUsed;
import akka.stream.javadsl.Source;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Placement;
import dev.millrace.loaders.internal.state.BatchPosition;
import dev.millrace.loaders.internal.state.DrawnIndices;
import dev.millrace.loaders.internal.state.RunPosition;
import dev.millrace.rows.Origin;
import dev.millrace.sampling.Length;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Ledger;
import dev.millrace.streams.Shuffle;
import dev.millrace.streams.Step;
import dev.millrace.streams.Window;
import dev.millrace.streams.Workers;
import dev.millrace.streams.internal.ledger.Settled;
import dev.millrace.streams.internal.sources.SourceStatus;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Where a loader's rows come from. All that differs between a dataset and a stream is behind this. */
public interface Input {
    /** The name of a dataset's identity in a {@link Fingerprint}. */
    String DATASET = "dataset";

    Placement placement();

    /** Returns the number of batches if no step drops or adds rows. */
    Length length();

    /** Whether it is certain, without reading rows, that the first epoch has no batch. */
    boolean isEmpty();

    /** Whether the same position always leads to the same batches. */
    boolean isRepeatable();

    /** Whether a run has a position to resume from. */
    boolean isSeekable();

    /** Whether rows arrive in their own time. */
    boolean isLive();

    /** Whether a saved epoch is never over. What was learned from a topic stays learned, and it may have more by now. */
    boolean mayGrow();

    /** Whether the first row depends on when it is opened. */
    boolean startsAtNow();

    /** Whether ordering the rows may run a user's code. */
    boolean callsUsersCode();

    /** Returns the operators that make rows of what {@link Open#read} emits. */
    List<Operator> loading();

    /** Returns how an epoch's rows are shuffled after the row steps. */
    default Shuffle shuffleOf(long epoch) {
        return new Shuffle(Window.DEFAULT, null, epoch, null, 0);
    }

    /** Returns what must be done to the rows just before the first step with state. */
    default Step<Object, Object> beforeState() {
        return Step.identity();
    }

    /** Returns the operators that make batches of rows. There are none if it emits batches. */
    List<Operator> grouping();

    DataLoader.StageInfo describe();

    void identify(Fingerprint fingerprint);

    /** Returns the ledger of the epoch after one that had this, or of the first. It is null if positions need none. */
    @Nullable
    Settled ledgerAfter(@Nullable Settled previous);

    /** Returns where every rank goes on, given the positions of another number of ranks in order. */
    RunPosition reshared(List<RunPosition> ofRanks, BatchPosition start);

    /** Returns the setting that a subclass's constructor parameter was presumably passed on as, or null. */
    @Nullable
    Object setting(Class<?> type, String name, boolean onlyOfItsType);

    /** Returns an input of a few rows from all over, if {@link Open#contentVersion} may miss a change. */
    Optional<Input> sample(int rows);

    Open open(Plan plan, Workers workers);

    /** An input that a run is reading. */
    interface Open extends AutoCloseable {
        /** Starts an epoch. It tells {@code drawn} the {@link DrawnIndices} after each batch, if it has those. */
        Source<Chunk<Object>, NotUsed> read(BatchPosition start, @Nullable Ledger ledger, LongConsumer drawn);

        /** Reads what the operators on rows need to make these again. {@code replayed} is what the replay has been through. */
        Source<Chunk<Object>, NotUsed> reread(List<Origin> origins, long epoch, Settled replayed);

        /** Throws if it cannot go on from this ledger. */
        default void check(Settled start) {}

        Map<String, String> identity();

        String contentVersion();

        SourceStatus status();

        @Override
        void close();
    }
}
