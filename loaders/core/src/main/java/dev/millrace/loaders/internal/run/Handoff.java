package dev.millrace.loaders.internal.run;

import static java.util.Objects.requireNonNull;

import akka.NotUsed;
import akka.stream.Attributes;
import akka.stream.Inlet;
import akka.stream.SinkShape;
import akka.stream.javadsl.Sink;
import akka.stream.stage.AsyncCallback;
import akka.stream.stage.GraphStage;
import akka.stream.stage.GraphStageLogic;
import akka.stream.stage.InHandler;
import dev.millrace.rows.DataException;
import dev.millrace.streams.internal.workers.MemoryBudget;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.OptionalLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** The sink that ends a graph in a bounded queue, from which a consumer on another thread takes the elements in order. */
public final class Handoff<E> {
    private static final long DEFAULT_BYTES = 64L << 20;
    private static final long DOZE_NANOS = 100_000;

    private final ToLongFunction<? super E> bytesOf;
    private final OptionalLong ownBytes;
    private final Deque<E> queue = new ArrayDeque<>();
    private int maxElements;
    private long maxBytes = DEFAULT_BYTES;
    private long bytes;
    private @Nullable Logic graph;
    private boolean paused;
    private boolean ended;
    private boolean closed;
    private @Nullable Throwable failure;
    private @Nullable Runnable onChange;
    private @Nullable Runnable onNearEnd;

    /** With no {@code maxBytes}, it has its part of the graph's memory, up to 64 MiB. */
    public Handoff(int maxElements, OptionalLong maxBytes, ToLongFunction<? super E> bytesOf) {
        this.maxElements = maxElements;
        this.bytesOf = bytesOf;
        ownBytes = maxBytes;
    }

    /** Returns the graph's end, to be materialized once. */
    public Sink<E, NotUsed> sink() {
        Inlet<E> in = Inlet.create("Handoff.in");
        SinkShape<E> shape = SinkShape.of(in);
        return Sink.fromGraph(new GraphStage<SinkShape<E>>() {
                    @Override
                    public SinkShape<E> shape() {
                        return shape;
                    }

                    @Override
                    public GraphStageLogic createLogic(Attributes attributes) {
                        return new Logic(shape, MemoryBudget.in(attributes));
                    }
                })
                .named("prefetch");
    }

    /** Returns the next element, or null if none is there now. */
    public synchronized @Nullable E poll() {
        E next = queue.poll();
        if (next != null) {
            bytes -= bytesOf.applyAsLong(next);
            onRoom();
        }
        return next;
    }

    /** Whether every element is out. It throws what ended the graph, once the elements before that are. */
    public synchronized boolean hasEnded() {
        if (ended && queue.isEmpty() && failure != null) {
            if (failure instanceof Error error) {
                throw error;
            }
            throw failure instanceof RuntimeException e
                    ? e
                    : new DataException("The loader failed: " + failure, failure);
        }
        return ended && queue.isEmpty();
    }

    /** Calls this once, on any thread and under this object's lock, when an element comes or the graph ends. */
    public synchronized void onChange(Runnable listener) {
        onChange = listener;
    }

    /** Blocks until there is an element or the end. */
    public void await() throws InterruptedException {
        // Waking a thread costs a worker about as much as a small batch does, so the first wait is one that nobody has
        // to end.
        LockSupport.parkNanos(DOZE_NANOS);
        synchronized (this) {
            while (queue.isEmpty() && !ended) {
                onChange = this::notifyAll;
                wait();
            }
        }
    }

    public synchronized void raiseLimit(int elements) {
        maxElements = elements;
        onRoom();
    }

    /** Calls this once, under this object's lock, when the graph has finished well and half the room is free. */
    public synchronized void onNearEnd(Runnable listener) {
        onNearEnd = listener;
        onRoom();
    }

    /** Drops what is queued and cancels the graph. The consumer then gets the cause, or the end. */
    public synchronized void close(@Nullable Throwable cause) {
        closed = true;
        ended = true;
        failure = cause;
        queue.clear();
        if (graph != null) {
            graph.cancel();
        }
        signal();
    }

    /** Whether it was not closed, and the graph has finished well with every element out. */
    public synchronized boolean isDrained() {
        return ended && queue.isEmpty() && failure == null && !closed;
    }

    /** Refilling by halves wakes the graph once for many small elements. */
    private void onRoom() {
        if (queue.size() > maxElements / 2) {
            return;
        }
        if (paused && bytes < maxBytes) {
            paused = false;
            requireNonNull(graph).resume();
        }
        if (onNearEnd != null && ended && !closed && failure == null && 2 * bytes <= maxBytes) {
            onNearEnd.run();
            onNearEnd = null;
        }
    }

    /** Returns whether there is room for another. */
    private synchronized boolean offer(E element, long part) {
        if (closed) {
            return false;
        }
        maxBytes = ownBytes.orElse(Math.min(DEFAULT_BYTES, part));
        queue.add(element);
        bytes += bytesOf.applyAsLong(element);
        paused = queue.size() >= maxElements || bytes >= maxBytes;
        signal();
        return !paused;
    }

    private synchronized void end(@Nullable Throwable cause) {
        if (!ended) {
            ended = true;
            failure = cause;
            signal();
            onRoom();
        }
    }

    /** Returns whether it is still open. */
    private synchronized boolean connect(Logic logic) {
        graph = logic;
        return !closed;
    }

    private void signal() {
        Runnable waiting = onChange;
        onChange = null;
        if (waiting != null) {
            waiting.run();
        }
    }

    private final class Logic extends GraphStageLogic implements InHandler {
        private final AsyncCallback<Runnable> onStream = createAsyncCallback(Runnable::run);
        private final Inlet<E> in;
        private final MemoryBudget budget;

        Logic(SinkShape<E> shape, MemoryBudget budget) {
            super(shape);
            in = shape.in();
            this.budget = budget;
            setHandler(in, this);
        }

        void resume() {
            onStream.invoke(() -> tryPull(in));
        }

        void cancel() {
            onStream.invoke(this::completeStage);
        }

        @Override
        public void preStart() {
            budget.join();
            if (connect(this)) {
                pull(in);
            } else {
                completeStage();
            }
        }

        @Override
        public void onPush() {
            if (offer(grab(in), budget.part())) {
                pull(in);
            }
        }

        @Override
        public void onUpstreamFinish() {
            end(null);
            completeStage();
        }

        @Override
        public void onUpstreamFailure(Throwable cause) {
            end(cause);
            completeStage();
        }

        @Override
        public void postStop() {
            budget.leave();
            end(
                    new IllegalStateException(
                            "The loader's stream died in the middle of an epoch: its ActorSystem stopped, or a stage threw an Error that Akka has logged"));
        }
    }
}
