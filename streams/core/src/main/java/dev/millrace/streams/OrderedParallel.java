package dev.millrace.streams;

import akka.NotUsed;
import akka.stream.Attributes;
import akka.stream.FlowShape;
import akka.stream.Inlet;
import akka.stream.Outlet;
import akka.stream.javadsl.Flow;
import akka.stream.stage.AsyncCallback;
import akka.stream.stage.GraphStage;
import akka.stream.stage.GraphStageLogic;
import akka.stream.stage.InHandler;
import akka.stream.stage.OutHandler;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Runs a function on several elements at once and emits the results in order. Unlike {@code mapAsync}, it delivers every
 * result that precedes a failure, so what a consumer sees does not depend on timing.
 */
final class OrderedParallel<A, B> extends GraphStage<FlowShape<A, B>> {
    private final Inlet<A> in = Inlet.create("OrderedParallel.in");
    private final Outlet<B> out = Outlet.create("OrderedParallel.out");
    private final FlowShape<A, B> shape = FlowShape.of(in, out);

    private final Function<A, Executor> executor;
    private final Function<A, B> function;
    private final int maxElements;
    private final long maxBytes;
    private final ToLongFunction<A> bytesOf;

    OrderedParallel(
            Function<A, Executor> executor,
            Function<A, B> function,
            int maxElements,
            long maxBytes,
            ToLongFunction<A> bytesOf) {
        this.executor = executor;
        this.function = function;
        this.maxElements = maxElements;
        this.maxBytes = maxBytes;
        this.bytesOf = bytesOf;
    }

    static <A, B> Flow<A, B, NotUsed> on(Workers workers, String name, Function<A, B> function) {
        return on(workers, name, function, element -> false);
    }

    /** Elements for which the work is {@code trivial} stay on the stream's thread, which saves two hand-overs. */
    static <A, B> Flow<A, B, NotUsed> on(Workers workers, String name, Function<A, B> function, Predicate<A> trivial) {
        Function<A, Executor> executor = element -> trivial.test(element) ? Runnable::run : workers;
        StageTimes.Clock clock = workers.times().of(name);
        return Flow.fromGraph(new OrderedParallel<A, B>(
                        executor,
                        element -> clock.time(() -> function.apply(element)),
                        workers.chunksInFlight(),
                        1,
                        element -> 0))
                .named(name);
    }

    @Override
    public FlowShape<A, B> shape() {
        return shape;
    }

    @Override
    public GraphStageLogic createLogic(Attributes attributes) {
        return new Logic();
    }

    private final class Logic extends GraphStageLogic implements InHandler, OutHandler {
        private final Deque<Task> tasks = new ArrayDeque<>();
        private final AtomicBoolean wakeUpSent = new AtomicBoolean();
        private final AsyncCallback<NotUsed> wakeUp = createAsyncCallback(unused -> {
            wakeUpSent.set(false);
            advance();
        });
        private long bytes;
        private @Nullable Throwable upstreamFailure;
        private volatile boolean stopped;

        Logic() {
            super(shape);
            setHandler(in, this);
            setHandler(out, this);
        }

        @Override
        public void preStart() {
            pull(in);
        }

        @Override
        public void onPush() {
            Task task = new Task(grab(in));
            tasks.add(task);
            bytes += task.bytes;
            executor.apply(task.input).execute(task);
            advance();
        }

        @Override
        public void onPull() {
            advance();
        }

        @Override
        public void onUpstreamFinish() {
            advance();
        }

        @Override
        public void onUpstreamFailure(Throwable failure) {
            upstreamFailure = failure;
            advance();
        }

        @Override
        public void postStop() {
            stopped = true;
        }

        private void advance() {
            Task head = tasks.peek();
            if (head != null && isAvailable(out)) {
                head.awaited = true;
                if (head.done && !deliver(tasks.remove())) {
                    return;
                }
            }
            if (!isClosed(in)) {
                if (tasks.size() < maxElements && bytes < maxBytes && !hasBeenPulled(in)) {
                    pull(in);
                }
            } else if (tasks.isEmpty() && upstreamFailure == null) {
                completeStage();
            } else if (tasks.isEmpty()) {
                failStage(upstreamFailure);
            }
        }

        /** Returns whether the stream goes on. */
        @SuppressWarnings("unchecked") // A chunk stays a chunk of the same type.
        private boolean deliver(Task task) {
            bytes -= task.bytes;
            Throwable failure = task.failure;
            B result = task.result;
            if (result instanceof Chunk<?> chunk && chunk.trail.failure() != null) {
                failure = chunk.trail.failure();
                result = (B) chunk.with(chunk.trail.failing(null));
            }
            if (result != null) {
                push(out, result);
            }
            if (failure != null) {
                failStage(failure);
            }
            return failure == null;
        }

        private final class Task implements Runnable {
            final A input;
            final long bytes;

            @Nullable
            B result;

            @Nullable
            Throwable failure;

            // Each side sets its own flag and then reads the other's, so a wake-up is never missed.
            volatile boolean done;
            volatile boolean awaited;

            Task(A input) {
                this.input = input;
                this.bytes = bytesOf.applyAsLong(input);
            }

            @Override
            public void run() {
                if (stopped) {
                    return;
                }
                try {
                    result = function.apply(input);
                } catch (Throwable e) {
                    failure = e;
                }
                done = true;
                if (awaited && !wakeUpSent.getAndSet(true)) {
                    wakeUp.invoke(NotUsed.getInstance());
                }
            }
        }
    }
}
