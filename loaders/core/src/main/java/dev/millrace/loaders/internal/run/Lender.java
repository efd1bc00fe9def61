package dev.millrace.loaders.internal.run;

import static java.util.Objects.requireNonNull;

import akka.NotUsed;
import akka.stream.javadsl.Flow;
import akka.stream.javadsl.Sink;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.Preparer;
import dev.millrace.loaders.internal.plan.Tuning;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Stages;
import dev.millrace.streams.Workers;
import java.util.HashSet;
import java.util.OptionalLong;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Hands out an epoch's batches in the trainer's form, one at a time. It owns each from when it is prepared until it is released. */
final class Lender<T> {
    static final Preparer<Batch> ON_HOST = new Preparer<>() {
        @Override
        public Batch prepare(Batch batch) {
            return batch;
        }

        @Override
        public void release(Batch batch) {}
    };

    /** Many small batches are prepared at once, so that one waking of a thread serves several. */
    private static final long PREPARED_BYTES = 4 << 20;

    final Epoch epoch;
    final Preparer<T> preparer;
    final Handoff<Loan> handoff;
    private final Meter meter;
    private final Tuning tuning;

    /** Prepared and not yet lent. It is also the lock of {@link #closed}, so that a worker never waits for the consumer. */
    private final Set<Loan> waiting = new HashSet<>();

    private volatile boolean closed;

    /** The batch that the consumer has now, and the thread that may be using its memory. */
    private @Nullable Loan lent;

    private @Nullable Thread borrower;

    /** A batch and its form, which one with no rows does not have. */
    final class Loan {
        final DeliveredBatch batch;
        final @Nullable T form;
        final long bytes;

        Loan(DeliveredBatch batch) {
            this.batch = batch;
            long onHost = batch.chunk.bytes();
            form = batch.size() == 0 ? null : preparer.prepare(batch);
            bytes = form == null ? onHost : Math.max(onHost, preparer.bytes(form));
        }

        void release() {
            if (form != null) {
                preparer.release(form);
            }
        }
    }

    Lender(Epoch epoch, Preparer<T> preparer, Meter meter, Tuning tuning) {
        this.tuning = tuning;
        this.epoch = epoch;
        this.preparer = preparer;
        this.meter = meter;
        OptionalLong bytes = tuning.prefetchBytes();
        handoff = new Handoff<>(
                1,
                isOnHost() || bytes.isEmpty() ? bytes : OptionalLong.of(half(bytes.getAsLong())),
                loan -> loan.bytes);
    }

    /** Until then it has room for one batch. Half of the prefetch is for those that are being prepared. */
    void begin() {
        handoff.raiseLimit(isOnHost() ? tuning.prefetch() : (int) half(tuning.prefetch()));
    }

    private boolean isOnHost() {
        return preparer.equals(ON_HOST);
    }

    private static long half(long limit) {
        return (limit + 1) / 2;
    }

    /** Returns the end of the epoch's graph. */
    Sink<Chunk<Row>, NotUsed> sink(Workers preparers) {
        Flow<Chunk<Row>, DeliveredBatch, NotUsed> batches =
                Flow.<Chunk<Row>>create().map(epoch::receive);
        return (isOnHost()
                        ? batches.map(Loan::new)
                        : batches.via(Stages.<DeliveredBatch, Loan>prepare(
                                preparers,
                                this::prepare,
                                loan -> loan.bytes,
                                (int) half(tuning.prefetch()),
                                Math.min(
                                        PREPARED_BYTES,
                                        half(tuning.prefetchBytes().orElse(tuning.memory()))))))
                .to(handoff.sink());
    }

    private Loan prepare(DeliveredBatch batch) {
        Loan loan = new Loan(batch);
        synchronized (waiting) {
            if (!closed) {
                waiting.add(loan);
                return loan;
            }
        }
        loan.release();
        return loan;
    }

    /** Blocks for the next batch. Returns null at the end of the epoch. */
    @Nullable
    T take() throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        T next;
        while ((next = poll()) == null && !hasEnded()) {
            handoff.await();
        }
        return next;
    }

    /** Returns null if no batch is there now. */
    synchronized @Nullable T poll() {
        for (Loan loan = handoff.poll(); loan != null; loan = handoff.poll()) {
            synchronized (waiting) {
                waiting.remove(loan);
            }
            meter.delivered(loan.batch);
            epoch.deliver(loan.batch);
            if (loan.form != null) {
                meter.stopWaiting();
                return lend(loan);
            }
        }
        meter.startWaiting();
        return null;
    }

    /** Returns whether all batches are out, or throws what ended them. */
    synchronized boolean hasEnded() {
        boolean ended = true;
        try {
            ended = handoff.hasEnded();
            if (ended && !closed) {
                epoch.drain();
            }
            return ended;
        } finally {
            if (ended) {
                meter.stopWaiting();
            }
        }
    }

    /** Releases the batch that the consumer has finished with. */
    void finishLent(boolean acknowledge) {
        Loan loan;
        synchronized (this) {
            loan = lent;
            lent = null;
            if (loan != null && acknowledge && !closed) {
                epoch.acknowledge(loan.batch);
            }
        }
        if (loan != null) {
            loan.release();
        }
    }

    boolean isClosed() {
        return closed;
    }

    synchronized Rows lentRows() {
        return requireNonNull(lent).batch.rows();
    }

    /** Hands out one more batch after the epoch's own, prepared on the caller's thread. */
    T lendFiller(Rows row) {
        Loan loan = new Loan(epoch.filler(row));
        epoch.deliver(loan.batch);
        return lend(loan);
    }

    private synchronized T lend(Loan loan) {
        lent = loan;
        borrower = Thread.currentThread();
        return requireNonNull(loan.form);
    }

    /** Ends the epoch because another has begun. A loop that still uses it gets an error. */
    synchronized void supersede() {
        close(
                closed || handoff.isDrained()
                        ? null
                        : new IllegalStateException("This epoch was ended by a later loop over the same run"));
    }

    /** Ends the epoch. A batch that another thread may be reading is released when that thread comes back. */
    synchronized void close(@Nullable Throwable cause) {
        handoff.close(cause);
        synchronized (waiting) {
            closed = true;
            waiting.forEach(Loan::release);
            waiting.clear();
        }
        if (borrower == null || borrower.equals(Thread.currentThread()) || !borrower.isAlive()) {
            finishLent(false);
        }
    }
}
