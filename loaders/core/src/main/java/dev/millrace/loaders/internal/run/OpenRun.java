package dev.millrace.loaders.internal.run;

import static java.util.Objects.requireNonNull;

import akka.NotUsed;
import akka.stream.javadsl.Source;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.LoaderState;
import dev.millrace.loaders.LoaderStats;
import dev.millrace.loaders.Preparer;
import dev.millrace.loaders.Run;
import dev.millrace.loaders.internal.plan.Assembly;
import dev.millrace.loaders.internal.plan.Input;
import dev.millrace.loaders.internal.plan.Operator;
import dev.millrace.loaders.internal.plan.Plan;
import dev.millrace.loaders.internal.plan.Pools;
import dev.millrace.loaders.internal.plan.RemoteOperator;
import dev.millrace.loaders.internal.state.RunPosition;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Row;
import dev.millrace.sampling.RankGroup;
import dev.millrace.streams.BadRecord;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Ledger;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.ledger.Settled;
import dev.millrace.streams.internal.ledger.SourceLedger;
import dev.millrace.streams.internal.stages.OrderedParallel;
import dev.millrace.streams.internal.workers.StageTimes;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Starts each epoch's graph from a plan, and owns the threads and the open input that it uses. */
public final class OpenRun implements Run {
    private static final String SLOW_SOURCE =
            "The source is the limit; give it more partitions and ranks, or cache() it";

    private final Plan plan;
    private final Pools pools;
    private final Input.Open input;
    private final Positions positions;
    private final StreamRuntime runtime;
    private final Meter meter = new Meter();
    private final @Nullable Iterable<Replay.Fetch> replayed;
    private volatile boolean closed;
    private volatile Consumer<DeliveredBatch> onEmptied = batch -> {};
    private volatile @Nullable RankGroup ranks;
    private @Nullable Lender<?> current;

    /** The next epoch, started with room for one batch. */
    private @Nullable Lender<?> ahead;

    public OpenRun(Plan plan, Positions.Start start) {
        this(plan, start, null);
    }

    /** With {@code replayed}, the run gives those batches in place of the loader's own. */
    public OpenRun(Plan plan, Positions.Start start, @Nullable Iterable<Replay.Fetch> replayed) {
        this.plan = plan;
        this.replayed = replayed;
        pools = Pools.of(plan); // They have no thread yet.
        input = plan.input().open(plan, pools.workers());
        try {
            positions = new Positions(plan, input, start);
            Settled ledger = positions.first().ledger();
            if (ledger != null && replayed == null) {
                input.check(ledger);
            }
            runtime = new StreamRuntime(plan.tuning().system(), plan.tuning().memory());
        } catch (RuntimeException e) {
            try (pools;
                    input) {
                throw e;
            }
        }
        StallWarning stalls = new StallWarning(plan.tuning().stallWarning(), meter, this::waitingFor);
        runtime.every(stalls.interval(), stalls::check);
    }

    public static OpenRun of(Run run) {
        return (OpenRun) run;
    }

    public Plan plan() {
        return plan;
    }

    public Positions positions() {
        return positions;
    }

    public StageTimes times() {
        return pools.times();
    }

    String contentVersion() {
        return input.contentVersion();
    }

    @Override
    public Iterator<Batch> iterator() {
        return iterator(Lender.ON_HOST);
    }

    @Override
    public <T> Iterator<T> iterator(Preparer<T> preparer) {
        Lender<T> started = startEpoch(preparer);
        RankGroup group = ranks;
        return group == null ? new Loop<>(started, true) : new Lockstep<>(started, group);
    }

    @Override
    public Iterator<Batch> browse() {
        return new Loop<>(startEpoch(Lender.ON_HOST), false);
    }

    @Override
    public Run inStepWith(RankGroup group) {
        ranks = group;
        return this;
    }

    @Override
    public Source<Batch, NotUsed> source() {
        if (ranks != null) {
            throw new IllegalStateException(
                    "Agreeing with other ranks blocks, so a run that is in step must be looped over");
        }
        return BatchSource.of(() -> startEpoch(Lender.ON_HOST));
    }

    @Override
    public java.util.concurrent.Flow.Publisher<Batch> publisher() {
        return subscriber -> {
            requireNonNull(subscriber, "subscriber");
            runtime.publish(source(), subscriber);
        };
    }

    @Override
    public void acknowledge(Batch batch) {
        if (!owns(batch)) {
            throw new IllegalArgumentException("This batch is from another run");
        }
        checkOpen();
        DeliveredBatch own = DeliveredBatch.of(batch);
        own.epoch.acknowledge(own);
    }

    public boolean owns(Batch batch) {
        return batch instanceof DeliveredBatch own && own.epoch.run.equals(positions);
    }

    /**
     * Makes a bad record of the row that a failure names, in a batch that has been delivered. Returns the batch without it, which may be
     * empty, or throws if the loader's policy says so.
     */
    public Batch reject(Batch batch, DataException failure) {
        int row = failure.origin().map(batch.origins()::indexOf).orElse(-1);
        // A rank that lost a whole batch would take fewer steps than the others.
        if (row < 0 || replayed != null || (ranks != null && batch.size() == 1)) {
            throw failure;
        }
        DeliveredBatch own = DeliveredBatch.of(batch);
        own.epoch.badRecords.accept(
                new BadRecord(batch.origins().get(row), failure, batch.rows().get(row)));
        meter.rejected();
        DeliveredBatch rest = own.without(row);
        if (rest.size() == 0 && rest.delivery.rowForRow()) {
            onEmptied.accept(rest);
        }
        return rest;
    }

    /** Sets what to tell of a batch that has lost every row to {@link #reject}. */
    public void onEmptied(Consumer<DeliveredBatch> listener) {
        onEmptied = listener;
    }

    @Override
    public synchronized LoaderState state() {
        if (current == null) {
            return positions.stateOf(positions.first());
        }
        Epoch epoch = current.epoch;
        return positions.stateOf(
                !plan.input().mayGrow() && epoch.isFinished()
                        ? positions.after(epoch, epoch.schemas())
                        : epoch.position());
    }

    @Override
    public LoaderStats stats() {
        Map<String, String> remedies = new HashMap<>(Map.of("source", SLOW_SOURCE, "read", SLOW_SOURCE));
        plan.operators()
                .forEach(operator -> operator.remedy().ifPresent(remedy -> remedies.put(operator.name(), remedy)));
        return meter.stats(input.status(), times(), pools.workers().plans(), Map.copyOf(remedies));
    }

    @Override
    public List<DataLoader.StageInfo> stages() {
        return plan.describe();
    }

    /** Says what it is that holds up the next batch. */
    private String waitingFor() {
        List<String> running = times().running();
        for (Operator operator : plan.operators()) {
            if (operator instanceof RemoteOperator workers && running.contains(workers.name())) {
                return workers.remote().waitingFor();
            }
        }
        return running.isEmpty() ? input.status().waitingFor() : "the stage " + String.join(" and the stage ", running);
    }

    @Override
    public void stopEpoch() {
        Lender<?> lender;
        synchronized (this) {
            lender = current;
        }
        if (lender != null) {
            lender.close(null);
        }
    }

    @Override
    public void close() {
        List<Lender<?>> open;
        synchronized (this) {
            open = Stream.<Lender<?>>of(current, ahead).filter(Objects::nonNull).toList();
            closed = true;
        }
        meter.stop();
        // An interrupted trainer still needs its last commit.
        boolean interrupted = Thread.interrupted();
        try (runtime;
                pools;
                input) {
            open.forEach(lender -> lender.close(null));
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    @SuppressWarnings("unchecked") // An epoch is only taken over for the same preparer.
    private synchronized <T> Lender<T> startEpoch(Preparer<T> preparer) {
        checkOpen();
        Lender<?> previous = current;
        if (previous != null) {
            previous.supersede();
            previous.epoch.keepPromise(); // An endless source keeps its ledger.
        }
        RunPosition start =
                previous == null ? positions.first() : positions.after(previous.epoch, previous.epoch.schemas());
        Lender<?> early = ahead;
        ahead = null;
        if (early != null && !(early.preparer.equals(preparer) && early.epoch.start.equals(start.batch()))) {
            early.close(null);
            early = null;
        }
        meter.start();
        Lender<T> next = early != null ? (Lender<T>) early : launch(start, preparer);
        next.begin();
        current = next;
        positions.follow(next.epoch);
        // One loop may be all that is wanted, and its user should not pay for rows that nobody asked for.
        if (previous != null && replayed == null && plan.canLookAhead()) {
            next.handoff.onNearEnd(() -> pools.preparers().execute(() -> lookAhead(next)));
        }
        return next;
    }

    private synchronized void lookAhead(Lender<?> ending) {
        if (ending.equals(current) && !closed) {
            ahead = launch(positions.after(ending.epoch, ending.epoch.schemasReceived()), ending.preparer);
        }
    }

    private <T> Lender<T> launch(RunPosition start, Preparer<T> preparer) {
        Epoch epoch = new Epoch(positions, start.batch(), start.ledger(), plan.badRecords());
        positions.limitCommits(epoch);
        Source<Chunk<Row>, NotUsed> batches =
                replayed == null ? batchesOf(epoch) : Replay.of(replayed, plan, pools, input, epoch);
        positions.noteStart(epoch);
        Lender<T> lender = new Lender<>(epoch, preparer, meter, plan.tuning());
        runtime.run(batches.to(lender.sink(pools.preparers())));
        return lender;
    }

    private Source<Chunk<Row>, NotUsed> batchesOf(Epoch epoch) {
        Ledger ledger = epoch.ledger == null ? null : new Ledger(SourceLedger.of(epoch.ledger));
        Source<Chunk<Row>, NotUsed> batches = new Assembly(
                        plan, pools, epoch.start, ledger, input.read(epoch.start, ledger, epoch.drawn::add))
                .through(plan.operators());
        if (!plan.isTolerant()) {
            return batches.mapError(DataException.class, epoch.badRecords::explain);
        }
        // After the last stage that can find a bad record.
        return batches.via(OrderedParallel.on(
                pools.serial(),
                "bad records",
                chunk -> {
                    chunk.badRecords().forEach(epoch.badRecords::accept);
                    return chunk;
                },
                Chunks::estimate,
                chunk -> chunk.badRecords().isEmpty()));
    }

    private void checkOpen() {
        if (closed) {
            throw new IllegalStateException("This run is closed; open the loader again for another");
        }
    }
}
