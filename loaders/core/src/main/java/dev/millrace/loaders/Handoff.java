package dev.millrace.loaders;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.streams.Chunk;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The prefetch queue between an epoch's graph and its consumer. It stages batches as they come in, hands them out in
 * order, and owns each staged batch until it is released.
 */
final class Handoff<T> {
    static final Staging<Batch> ON_HOST = new Staging<>() {
        @Override
        public Batch stage(Batch batch) {
            return batch;
        }

        @Override
        public void release(Batch batch) {}
    };

    private static final long DOZE_NANOS = 100_000;

    @SuppressWarnings("UnnecessaryLambda") // It has a name to say what it is for.
    private static final Runnable NOBODY = () -> {};

    /** The graph's end of the queue. Its methods may be called from any thread. */
    interface Upstream {
        void resume();

        void cancel();
    }

    final Epoch epoch;
    private final Meter meter;
    final Staging<T> staging;
    private final Executor executor;
    private final int maxStagers;
    private int maxBatches;
    private final long maxBytes;

    private final Deque<Slot> slots = new ArrayDeque<>();
    private long bytes;
    private final Deque<Slot> unstaged = new ArrayDeque<>();
    private long stagedBytes;
    private int stagers;
    private Cursor received;
    private @Nullable Upstream upstream;
    private boolean paused;
    private boolean ended;
    private boolean closed;
    private @Nullable Throwable failure;
    private @Nullable Runnable onReady;
    private @Nullable Consumer<Cursor> onNearEnd;

    /** The batch that the consumer has now, and the thread that may be using its memory. */
    private @Nullable Slot lent;

    private @Nullable Thread borrower;

    Handoff(Epoch epoch, Staging<T> staging, Executor executor, int maxStagers, int maxBatches, long maxBytes) {
        this.epoch = epoch;
        meter = epoch.run.meter;
        received = epoch.start;
        this.staging = staging;
        this.executor = executor;
        this.maxStagers = maxStagers;
        this.maxBatches = maxBatches;
        this.maxBytes = maxBytes;
    }

    synchronized void connect(Upstream graph) {
        upstream = graph;
        if (closed) {
            graph.cancel();
        }
    }

    /** Lets an epoch that was started ahead of its loop prefetch in full. */
    synchronized void raiseLimit(int batches) {
        maxBatches = batches;
        resumeIfRoom();
    }

    /** Sets what to tell, once and under this object's lock, that the graph has finished and half the room is free. */
    synchronized void onNearEnd(Consumer<Cursor> listener) {
        onNearEnd = listener;
        reportIfNearEnd();
    }

    private void reportIfNearEnd() {
        if (onNearEnd != null
                && ended
                && !closed
                && failure == null
                && 2 * slots.size() <= maxBatches
                && 2 * Math.max(bytes, stagedBytes) <= maxBytes
                && unstaged.isEmpty()) {
            onNearEnd.accept(received);
            onNearEnd = null;
        }
    }

    /** Takes a chunk from the graph, and returns whether there is room for another. */
    boolean offer(Chunk<Row> chunk) {
        received = received.after(chunk, requireNonNullElse(epoch.drawn.poll(), DrawnIndices.UNKNOWN));
        Slot slot = new Slot(new Batch(chunk, epoch, received), chunk.bytes());
        boolean room;
        synchronized (this) {
            if (closed) {
                return false;
            }
            slots.add(slot);
            unstaged.add(slot);
            bytes += slot.bytes;
            room = slots.size() < maxBatches && bytes < maxBytes;
            paused = !room;
            startStager();
        }
        return room;
    }

    private void startStager() {
        if (stagers < maxStagers && !unstaged.isEmpty() && stagedBytes < maxBytes) {
            stagers++;
            executor.execute(() -> {
                for (Slot slot = nextToStage(); slot != null; slot = nextToStage()) {
                    slot.stage();
                }
            });
        }
    }

    private synchronized @Nullable Slot nextToStage() {
        Slot slot = stagedBytes < maxBytes ? unstaged.poll() : null;
        stagers -= slot == null ? 1 : 0;
        return slot;
    }

    /** Notes that the graph has stopped. The consumer learns it after the batches that are queued. */
    synchronized void end(@Nullable Throwable cause) {
        if (!ended) {
            ended = true;
            failure = cause == null ? null : epoch.run.explain(cause);
            signal();
            reportIfNearEnd();
        }
    }

    /** Blocks for the next batch. Returns null at the end of the epoch. */
    @Nullable
    T take() throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        T next = poll(NOBODY);
        if (next != null) {
            return next;
        }
        // Waking a thread costs a worker about as much as a small batch does, so the first wait is one that nobody has
        // to end.
        LockSupport.parkNanos(DOZE_NANOS);
        synchronized (this) {
            while ((next = poll(this::notifyAll)) == null && !hasEnded(this::notifyAll)) {
                wait();
            }
            return next;
        }
    }

    /** Returns the next batch, or null and calls {@code whenReady} once it is worth asking again. */
    synchronized @Nullable T poll(Runnable whenReady) {
        while (!slots.isEmpty() && slots.element().done) {
            Slot slot = remove();
            if (slot.failure != null) {
                stop(slot.failure);
                break;
            }
            epoch.deliver(slot.batch);
            meter.delivered(slot.batch);
            if (slot.batch.size() > 0) {
                meter.stopWaiting();

                lent = slot;
                borrower = Thread.currentThread();
                return slot.staged;
            }
        }
        onReady = whenReady;
        if (!isDrained()) {
            meter.startWaiting();
        }
        return null;
    }

    /** Returns whether all batches are out, or throws what ended them. If not, calls {@code whenReady} on any change. */
    synchronized boolean hasEnded(Runnable whenReady) {
        if (isDrained()) {
            meter.stopWaiting();
        }
        if (isDrained() && failure != null) {
            throw unchecked(failure);
        }
        if (isDrained() && !closed) {
            epoch.drain();
        }
        onReady = whenReady;
        return isDrained();
    }

    private boolean isDrained() {
        return ended && slots.isEmpty();
    }

    /** Releases the batch that the consumer has finished with. */
    void finishLent(boolean acknowledge) {
        Slot slot;
        synchronized (this) {
            slot = lent;
            lent = null;
            if (slot != null && acknowledge && !closed) {
                epoch.acknowledge(slot.batch);
            }
        }
        if (slot != null) {
            slot.release();
        }
    }

    synchronized boolean isStopped() {
        return closed;
    }

    synchronized Rows lentRows() {
        return requireNonNull(lent).batch.rows();
    }

    /** Hands out one more batch after the epoch's own, staged on the caller's thread. */
    T lendFiller(Rows row) {
        Slot slot = new Slot(epoch.filler(row), 0);
        T staged = staging.stage(slot.batch);
        slot.staged = staged;
        synchronized (this) {
            epoch.deliver(slot.batch);
            lent = slot;
            borrower = Thread.currentThread();
        }
        return staged;
    }

    /** Ends the epoch because another has begun. A loop that still uses it gets an error. */
    synchronized void supersede() {
        boolean finished = isDrained() && failure == null;
        stop(finished ? null : new IllegalStateException("This epoch was ended by a later loop over the same run"));
        releaseIfUnused();
    }

    /** Ends the epoch. A batch that another thread may be reading is released when that thread comes back. */
    synchronized void close() {
        stop(null);
        releaseIfUnused();
    }

    private void releaseIfUnused() {
        if (borrower == null || borrower.equals(Thread.currentThread()) || !borrower.isAlive()) {
            finishLent(false);
        }
    }

    private void stop(@Nullable Throwable cause) {
        closed = true;
        ended = true;
        failure = cause;
        slots.stream().filter(slot -> slot.done).forEach(Slot::release);
        slots.clear();
        unstaged.clear();
        if (upstream != null) {
            upstream.cancel();
        }
        signal();
    }

    private Slot remove() {
        Slot slot = slots.remove();
        bytes -= slot.bytes;
        stagedBytes -= slot.held;
        startStager();
        resumeIfRoom();
        reportIfNearEnd();
        return slot;
    }

    /** Refilling by halves wakes the graph once for many small batches. */
    private void resumeIfRoom() {
        if (paused && slots.size() <= maxBatches / 2 && bytes < maxBytes) {
            paused = false;
            requireNonNull(upstream).resume();
        }
    }

    private void signal() {
        Runnable waiting = onReady;
        onReady = null;
        if (waiting != null) {
            waiting.run();
        }
    }

    private static RuntimeException unchecked(Throwable failure) {
        if (failure instanceof Error error) {
            throw error;
        }
        return failure instanceof RuntimeException e ? e : new DataException("The loader failed: " + failure, failure);
    }

    private final class Slot {
        final Batch batch;
        final long bytes;

        @Nullable
        T staged;

        @Nullable
        Throwable failure;

        long held;
        boolean done;

        Slot(Batch batch, long bytes) {
            this.batch = batch;
            this.bytes = bytes;
        }

        void stage() {
            try {
                staged = batch.size() == 0 ? null : staging.stage(batch);
                held = staged == null ? 0 : staging.bytes(staged);
            } catch (Throwable e) {
                failure = e;
            }
            synchronized (Handoff.this) {
                done = true;
                stagedBytes += held;
                if (closed) {
                    release();
                } else if (equals(slots.peek())) {
                    signal();
                }
            }
        }

        void release() {
            if (staged != null) {
                staging.release(staged);
            }
        }
    }
}
