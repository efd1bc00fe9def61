package dev.millrace.loaders;

import static java.util.Objects.requireNonNull;

import akka.NotUsed;
import akka.stream.javadsl.Source;
import dev.millrace.Internal;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Row;
import dev.millrace.rows.Schema;
import dev.millrace.sampling.RankGroup;
import dev.millrace.streams.BadRecord;
import dev.millrace.streams.BadRecords;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Ledger;
import dev.millrace.streams.SourceException;
import dev.millrace.streams.StageTimes;
import dev.millrace.streams.Workers;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An open {@link DataLoader}: its threads, its connections, and the epoch that it has reached.
 *
 * <p>Each loop, materialization or subscription is the next epoch, and ends the one before. An endless Kafka source goes
 * on from the first row that was not acknowledged.
 *
 * <p>A batch is <em>acknowledged</em> once training has finished with it, and only then can it be committed. A loop
 * acknowledges a batch when it comes back for the next one, so leaving by {@code break} or an exception does not. Users
 * of {@link #source()} and {@link #publisher()} call {@link #acknowledge}.
 */
public final class Run implements Iterable<Batch>, AutoCloseable {
    final Settings settings;
    private final Pipeline pipeline;
    private final StreamRuntime runtime;
    private final Workers stagers;
    private final AtomicBoolean closed = new AtomicBoolean();

    private final @Nullable Iterable<JournalStep> replayed;
    final Meter meter = new Meter();
    private Progress first;

    /** Unlike {@link #first}, it has the offsets that a source chose to start at. */
    private Progress atStart;
    /** What a checkpoint has saved, if commits are to follow those. */
    private @Nullable Ledger committable;

    private final List<Batch> emptied = new ArrayList<>();
    private boolean journalled;
    private @Nullable StartFile startFile;
    private @Nullable Epoch epoch;
    private @Nullable RankGroup ranks;
    private @Nullable Handoff<?> handoff;
    /** The next epoch, started with room for one batch. */
    private @Nullable Handoff<?> ahead;

    /** {@code start} gets a supplier of the loader's identity, which may take time and is only needed for state. */
    Run(Settings settings, Function<Supplier<Map<String, String>>, Progress> start) {
        this(settings, start, null);
    }

    /** With {@code replayed}, the run gives those steps' batches in place of the loader's own. */
    Run(
            Settings settings,
            Function<Supplier<Map<String, String>>, Progress> start,
            @Nullable Iterable<JournalStep> replayed) {
        this.settings = settings;
        this.replayed = replayed;
        pipeline = new Pipeline(settings);
        try {
            first = start.apply(pipeline::identity);
            runtime = new StreamRuntime(settings.system());
        } catch (RuntimeException e) {
            pipeline.close();
            throw e;
        }
        atStart = first;
        stagers = pipeline.workers.sibling(Math.min(settings.parallelism(), Workers.defaultParallelism()));
    }

    /**
     * Starts the next epoch. {@code hasNext()} acknowledges the batch before and blocks for the next. It returns false
     * once the run is closed, and throws {@link CancellationException} if the thread is interrupted.
     */
    @Override
    public Iterator<Batch> iterator() {
        return loop(startEpoch(Handoff.ON_HOST, Runnable::run));
    }

    /**
     * Makes every rank's loops end together, and returns this run. A rank that runs out first gets {@linkplain Batch#isFiller() filler}.
     * The ranks agree before each step, so all must loop alike.
     */
    public synchronized Run inStepWith(RankGroup group) {
        ranks = group;
        return this;
    }

    private synchronized <T> Iterator<T> loop(Handoff<T> started) {
        return ranks == null ? new Loop<>(started, true) : new Lockstep<>(started, ranks);
    }

    /** Like {@link #iterator()}, acknowledging nothing: for looking at rows that are still to be trained. */
    public Iterator<Batch> browse() {
        return new Loop<>(startEpoch(Handoff.ON_HOST, Runnable::run), false);
    }

    /** Like {@link #iterator()}, with each batch staged ahead of demand, within the loader's prefetch bounds. */
    public <T> Iterator<T> iterator(Staging<T> staging) {
        StageTimes.Clock clock = times().of("device");
        return loop(startEpoch(new TimedStaging<>(staging, clock), stagers));
    }

    /** Returns the batches as an Akka source. Cancelling it ends its epoch, and the run stays open. */
    public synchronized Source<Batch, NotUsed> source() {
        if (ranks != null) {
            throw new IllegalStateException(
                    "Agreeing with other ranks blocks, so a run that is in step must be looped over");
        }
        return HandoffSource.of(() -> startEpoch(Handoff.ON_HOST, Runnable::run));
    }

    /** Returns the batches as a publisher. Subscribers are called on threads that they may block. */
    public java.util.concurrent.Flow.Publisher<Batch> publisher() {
        return subscriber -> {
            requireNonNull(subscriber, "subscriber");
            runtime.publish(source(), subscriber);
        };
    }

    /**
     * Records that training has finished with a batch of this run. Any thread may call it, in any order, until the run is
     * closed. Acknowledging twice does nothing.
     */
    public void acknowledge(Batch batch) {
        if (!equals(batch.epoch.run)) {
            throw new IllegalArgumentException("This batch is from another run");
        }
        checkOpen();
        batch.epoch.acknowledge(batch);
    }

    /**
     * Makes a bad record of the row that a failure names, in a batch that has been delivered. Returns the batch without it, which
     * may be empty, or throws if the loader's policy says so.
     */
    @Internal
    public Batch reject(Batch batch, DataException failure) {
        int row = failure.origin().map(batch.origins()::indexOf).orElse(-1);
        // A rank that lost a whole batch would take fewer steps than the others.
        if (row < 0 || replayed != null || (isInStep() && batch.size() == 1)) {
            throw failure;
        }
        batch.epoch.badRecords.accept(
                new BadRecord(batch.origins().get(row), failure, batch.rows().get(row)));
        meter.rejected();
        Batch rest = batch.without(row);
        if (rest.size() == 0 && rest.delivery.rowForRow()) {
            emptied(rest);
        }
        return rest;
    }

    private synchronized void emptied(Batch batch) {
        if (journalled && !settings.transforms().growingCategories().isEmpty()) {
            emptied.add(batch);
        }
    }

    /**
     * Returns a step's batches along with those that have lost every row since the step before, in order. These have given codes to
     * categories, so a replay must collate them too.
     */
    synchronized List<Batch> withEmptied(List<Batch> step) {
        List<Batch> all = Stream.concat(emptied.stream(), step.stream().filter(batch -> batch.size() > 0))
                .sorted(Comparator.comparingLong(Batch::epoch).thenComparingLong(batch -> batch.after.steps()))
                .toList();
        emptied.clear();
        return all;
    }

    private synchronized boolean isInStep() {
        return ranks != null;
    }

    /** Adds the remedy to a failure of the graph. Under any other policy, the policy has had its say. */
    Throwable explain(Throwable failure) {
        return failure instanceof DataException data
                        && replayed == null
                        && settings.badRecords().equals(BadRecords.FAIL)
                ? BadRecords.FAIL.explain(data)
                : failure;
    }

    /**
     * Returns the position after the acknowledged batches, whatever has been prefetched. After a whole epoch of stored
     * data, that is the start of the next. It can be asked for after closing too.
     *
     * @throws IllegalStateException if the source cannot seek
     */
    public synchronized LoaderState state() {
        if (epoch == null) {
            return stateOf(new Progress(first.cursor(), ledgerFrom(first.ledger())));
        }
        return stateOf(!mayGrow() && epoch.isFinished() ? after(epoch, epoch.schemas()) : epoch.progress());
    }

    /** Whether a saved epoch is never over. What was learned from a topic stays learned, and it may have more by now. */
    @Internal
    public boolean mayGrow() {
        return settings.input() instanceof Input.Streamed stream
                && !stream.source().isOrdered();
    }

    LoaderState stateOf(Progress progress) {
        if (settings.input() instanceof Input.Streamed stream
                && !stream.source().isSeekable()) {
            throw new IllegalStateException(
                    "This source cannot seek, so a run over it has no state to resume from; use a dataset, files or Kafka");
        }
        return new LoaderState(progress, settings.input().placement().topology(), pipeline.identity());
    }

    /** Returns what this run has done so far. Any thread may ask, also after closing. */
    public LoaderStats stats() {
        return meter.stats(pipeline.sourceStatus(), times(), pipeline.collator.plans());
    }

    public List<DataLoader.StageInfo> stages() {
        return Outline.of(settings);
    }

    Map<String, String> identity() {
        return pipeline.identity();
    }

    String contentVersion() {
        return pipeline.contentVersion();
    }

    StageTimes times() {
        return pipeline.times();
    }

    /** Ends the current epoch early, and leaves the run open: a loop that waits for a batch finishes. Any thread may call it. */
    public void stopEpoch() {
        Handoff<?> current;
        synchronized (this) {
            current = handoff;
        }
        if (current != null) {
            current.close();
        }
    }

    /** Makes commits wait for {@link #commit}, where they would follow acknowledgements. */
    synchronized void holdCommits() {
        if (epoch != null) {
            throw new IllegalStateException("This run has been looped over; checkpoints must follow it from its start");
        }
        stateOf(first); // Refuses a source that cannot seek.
        journalled = true;
        committable = ledgerFrom(first.ledger());
    }

    /** Has a source that starts at "now" start where this file says, or else write there where it did. */
    synchronized void keepStartIn(StartFile file) {
        boolean placed = first.ledger() != null && !first.ledger().splits().isEmpty();
        if (!placed
                && settings.input() instanceof Input.Streamed stream
                && stream.source().startsAtNow()) {
            startFile = file;
            file.read(pipeline.sourceIdentity()).ifPresent(start -> first = new Progress(first.cursor(), start));
            atStart = first;
        }
    }

    /** Lets the source commit a position that has been saved. */
    synchronized void commit(LoaderState saved) {
        committable = saved.progress.ledger();
        if (committable != null && epoch != null && epoch.ledger != null) {
            epoch.ledger.limitCommitsTo(committable);
        }
    }

    synchronized LoaderState stateAtStart() {
        return stateOf(atStart);
    }

    /**
     * Commits what was acknowledged, and frees threads, connections and staged batches. Any thread may call it, at any
     * time and more than once.
     *
     * @throws SourceException if the last commit failed; everything is freed all the same
     */
    @Override
    public void close() {
        List<Handoff<?>> open;
        synchronized (this) {
            open = Stream.<Handoff<?>>of(handoff, ahead)
                    .filter(Objects::nonNull)
                    .toList();
            closed.set(true);
        }
        meter.stop();
        // An interrupted trainer still needs its last commit.
        boolean interrupted = Thread.interrupted();
        try (runtime;
                stagers;
                pipeline) {
            open.forEach(Handoff::close);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    @SuppressWarnings("unchecked") // An epoch is only taken over for the same staging.
    private synchronized <T> Handoff<T> startEpoch(Staging<T> staging, Executor executor) {
        checkOpen();
        if (handoff != null) {
            handoff.supersede();
        }
        boolean isFirst = epoch == null;
        Progress start = epoch == null
                ? new Progress(first.cursor(), ledgerFrom(first.ledger()))
                : after(epoch, epoch.schemas());
        Handoff<?> prepared = ahead;
        ahead = null;
        if (prepared != null && !(prepared.staging.equals(staging) && prepared.epoch.start.equals(start.cursor()))) {
            prepared.close();
            prepared = null;
        }
        meter.start();
        Handoff<T> next =
                prepared != null ? (Handoff<T>) prepared : launch(start, staging, executor, settings.prefetch());
        next.raiseLimit(settings.prefetch());
        epoch = next.epoch;
        handoff = next;
        // One loop may be all that is wanted, and its user should not pay for rows that nobody asked for.
        if (!isFirst && replayed == null && settings.canLookAhead()) {
            next.onNearEnd(end -> stagers.execute(() -> lookAhead(next, end, executor)));
        }
        return next;
    }

    private synchronized <T> void lookAhead(Handoff<T> current, Cursor end, Executor executor) {
        if (current.equals(handoff) && !closed.get()) {
            ahead = launch(after(current.epoch, end.schemas()), current.staging, executor, 1);
        }
    }

    private <T> Handoff<T> launch(Progress start, Staging<T> staging, Executor executor, int prefetch) {
        Ledger ledger = start.ledger();
        if (ledger != null && committable != null) {
            ledger.limitCommitsTo(committable);
        }
        Epoch begun = new Epoch(this, start.cursor(), ledger);
        Handoff<T> next =
                new Handoff<>(begun, staging, executor, stagers.parallelism(), prefetch, settings.prefetchBytes());
        Source<Chunk<Row>, NotUsed> batches =
                replayed == null ? pipeline.epoch(begun) : pipeline.replay(replayed, begun.start);
        if (epoch == null && ledger != null) {
            atStart = begun.progress();
            if (startFile != null) {
                startFile.write(pipeline.sourceIdentity(), ledger);
            }
        }
        runtime.run(batches.to(
                HandoffSink.of(next, new StallWarning(settings.stallWarning(), meter, pipeline::waitingFor))));
        return next;
    }

    private record TimedStaging<T>(Staging<T> staging, StageTimes.Clock clock) implements Staging<T> {
        @Override
        public T stage(Batch batch) {
            return clock.time(() -> staging.stage(batch));
        }

        @Override
        public long bytes(T staged) {
            return staging.bytes(staged);
        }

        @Override
        public void release(T staged) {
            staging.release(staged);
        }
    }

    /** Returns where the epoch after this one starts. An endless source keeps its ledger. */
    private Progress after(Epoch previous, List<Schema> schemas) {
        boolean endless = settings.input() instanceof Input.Streamed stream
                && stream.source().length().isUnbounded();
        return new Progress(
                Cursor.startOf(previous.start.epoch() + 1, schemas), endless ? previous.ledger : ledgerFrom(null));
    }

    private @Nullable Ledger ledgerFrom(@Nullable Ledger saved) {
        return saved != null ? saved.copy() : settings.input() instanceof Input.Streamed ? new Ledger() : null;
    }

    private void checkOpen() {
        if (closed.get()) {
            throw new IllegalStateException("This run is closed; open the loader again for another");
        }
    }
}
