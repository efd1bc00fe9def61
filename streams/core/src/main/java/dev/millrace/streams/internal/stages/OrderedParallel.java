package dev.millrace.streams.internal.stages;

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
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Workers;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.workers.MemoryBudget;
import dev.millrace.streams.internal.workers.OrderedTasks;
import dev.millrace.streams.internal.workers.OrderedTasks.Weighed;
import dev.millrace.streams.internal.workers.Pool;
import dev.millrace.streams.internal.workers.StageTimes;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Works on several elements at once and emits the results in order, within its part of the {@link MemoryBudget}. Unlike {@code mapAsync},
 * it delivers every result that precedes a failure, so what a consumer sees does not depend on timing.
 */
public final class OrderedParallel<A, B> extends GraphStage<FlowShape<A, B>> {
    private final Inlet<A> in = Inlet.create("OrderedParallel.in");
    private final Outlet<B> out = Outlet.create("OrderedParallel.out");
    private final FlowShape<A, B> shape = FlowShape.of(in, out);
    private final Supplier<Function<A, CompletableFuture<Weighed<B>>>> starters;
    private final Room room;

    /**
     * How many elements a stage holds.
     *
     * @param bytes overrules the budget
     */
    public record Room(int least, int most, OptionalLong bytes) {
        public static Room upTo(int elements) {
            return new Room(1, elements, OptionalLong.empty());
        }

        /** Where many elements fit in a stage's own few bytes, their tasks are short, and one waking of the stream serves half of them. */
        int toAwait(int held) {
            return bytes.isPresent() ? Math.max(1, (held - least) / 2) : 1;
        }

        /** Two for each worker, so that none waits for work. */
        public static Room of(Workers workers) {
            return upTo(2 * workers.parallelism());
        }
    }

    /** Each materialization gets a function from {@code starters}, and calls it in order. */
    public OrderedParallel(Supplier<Function<A, CompletableFuture<Weighed<B>>>> starters, Room room) {
        this.starters = starters;
        this.room = room;
    }

    /** Elements for which the work is {@code trivial} stay on the stream's thread, which saves two hand-overs. */
    public static <A, B> Flow<A, B, NotUsed> on(
            Workers workers,
            String name,
            Function<A, B> function,
            ToLongFunction<? super B> bytesOf,
            Predicate<A> trivial) {
        return on(workers, name, function, bytesOf, trivial, Room.of(workers));
    }

    public static <A, B> Flow<A, B, NotUsed> on(
            Workers workers,
            String name,
            Function<A, B> function,
            ToLongFunction<? super B> bytesOf,
            Predicate<A> trivial,
            Room room) {
        StageTimes.Clock clock = Pool.timesOf(workers).of(name);
        Function<A, CompletableFuture<Weighed<B>>> start = element -> CompletableFuture.supplyAsync(
                () -> {
                    B result = clock.time(() -> function.apply(element));
                    return new Weighed<>(result, Math.max(Chunks.estimate(element), bytesOf.applyAsLong(result)));
                },
                trivial.test(element) ? Runnable::run : workers);
        return Flow.fromGraph(new OrderedParallel<>(() -> start, room)).named(name);
    }

    @Override
    public FlowShape<A, B> shape() {
        return shape;
    }

    @Override
    public GraphStageLogic createLogic(Attributes attributes) {
        return new Logic(MemoryBudget.in(attributes));
    }

    private final class Logic extends GraphStageLogic implements InHandler, OutHandler {
        private final MemoryBudget budget;
        private final OrderedTasks<B> tasks;
        private final Function<A, CompletableFuture<Weighed<B>>> start = starters.get();
        private final AsyncCallback<NotUsed> wakeUp = createAsyncCallback(unused -> advance());
        private boolean awaited;
        private @Nullable Throwable upstreamFailure;

        Logic(MemoryBudget budget) {
            super(shape);
            this.budget = budget;
            tasks = new OrderedTasks<>(
                    room.least, room.most, () -> room.bytes.isPresent() ? room.bytes.getAsLong() : budget.part());
            setHandler(in, this);
            setHandler(out, this);
        }

        @Override
        public void preStart() {
            budget.join();
            pull(in);
        }

        @Override
        public void onPush() {
            tasks.add(start.apply(grab(in)));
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
            budget.leave();
            tasks.cancel();
        }

        private void advance() {
            CompletableFuture<?> oldest = tasks.oldest();
            if (oldest != null && isAvailable(out)) {
                if (!oldest.isDone() && !awaited) {
                    awaited = true;
                    var unused = tasks.oldest(room.toAwait(tasks.size()))
                            .whenComplete((result, failure) -> wakeUp.invoke(NotUsed.getInstance()));
                } else if (oldest.isDone() && !deliver()) {
                    return;
                }
            }
            if (!isClosed(in)) {
                if (tasks.hasRoom() && !hasBeenPulled(in)) {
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
        private boolean deliver() {
            awaited = false;
            B result;
            try {
                result = tasks.take();
            } catch (Throwable e) {
                failStage(e);
                return false;
            }
            if (result instanceof Chunk<?> chunk && chunk.trail().failure() != null) {
                push(out, (B) chunk.with(chunk.trail().failing(null)));
                failStage(chunk.trail().failure());
                return false;
            }
            push(out, result);
            return true;
        }
    }
}
