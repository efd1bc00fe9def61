package dev.millrace.streams.internal.stages;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import akka.stream.Attributes;
import akka.stream.FlowShape;
import akka.stream.Inlet;
import akka.stream.Outlet;
import akka.stream.stage.AsyncCallback;
import akka.stream.stage.GraphStage;
import akka.stream.stage.GraphStageLogic;
import akka.stream.stage.InHandler;
import akka.stream.stage.OutHandler;
import akka.stream.stage.TimerGraphStageLogic;
import dev.millrace.rows.Rows;
import dev.millrace.rows.internal.storage.Weigher;
import dev.millrace.sampling.LastBatch;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Window;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.ledger.Skipped;
import dev.millrace.streams.internal.workers.MemoryBudget;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Collects rows into groups, whatever chunks they come in. Both the shuffle window and the batch sampler are this. */
public final class Regroup<T> extends GraphStage<FlowShape<Chunk<T>, Chunk<T>>> {
    private static final String DEADLINE = "deadline";

    /** Fewer are arranged sooner than another thread wakes. */
    private static final int ROWS_WORTH_A_THREAD = 4096;

    private static final Duration LONGEST_WAIT = Duration.ofDays(1);

    private final Inlet<Chunk<T>> in = Inlet.create("Regroup.in");
    private final Outlet<Chunk<T>> out = Outlet.create("Regroup.out");
    private final FlowShape<Chunk<T>, Chunk<T>> shape = FlowShape.of(in, out);

    private final Window size;
    private final int firstRows;
    private final LastBatch shortGroups;
    private final @Nullable Duration maxWait;
    private final Function<Chunk<T>, List<Chunk<T>>> arrange;
    private final boolean divisible;
    private final @Nullable Executor helper;

    /**
     * Makes the stage.
     *
     * @param firstRows if positive, the rows of the first group: what a resumed run has left of its window
     * @param cut makes batches of a group once it is in {@code order}
     * @param helper arranges large groups, one at a time, while the stream fills the next
     */
    public Regroup(
            Window size,
            int firstRows,
            LastBatch shortGroups,
            @Nullable Duration maxWait,
            @Nullable Function<Chunk<T>, List<Chunk<T>>> cut,
            UnaryOperator<Chunk<T>> order,
            @Nullable Executor helper) {
        this.helper = helper;
        this.size = size;
        this.firstRows = firstRows;
        this.shortGroups = shortGroups;
        this.maxWait = maxWait == null ? null : checkMaxWait(maxWait);
        divisible = cut == null;
        arrange = order.andThen(cut == null ? List::of : cut);
    }

    @Override
    public FlowShape<Chunk<T>, Chunk<T>> shape() {
        return shape;
    }

    @Override
    public GraphStageLogic createLogic(Attributes attributes) {
        return new Logic(MemoryBudget.in(attributes));
    }

    private final class Logic extends TimerGraphStageLogic implements InHandler, OutHandler {
        private final Deque<Chunk<T>> ready = new ArrayDeque<>();
        private final MemoryBudget budget;
        private final Weigher weigher = new Weigher();
        private final List<Chunk<T>> group = new ArrayList<>();
        private int groupRows;
        private long groupBytes;
        private int rowLimit = firstRows > 0 ? firstRows : size.rows();

        /** The last chunk taken in, whose rows from {@link #restFrom} on belong to later groups. */
        private Chunk<T> rest = Chunk.empty();

        private int restFrom;
        private Skipped skipped = Skipped.NONE;
        private long skippedSince;
        private boolean overdue;
        private boolean isArranging;
        private final AsyncCallback<Runnable> onStream = createAsyncCallback(Runnable::run);

        /** If positive, the group is large for the budget, and leaves as copies of about this many rows. */
        private int rowsInCopy;

        private @Nullable Throwable upstreamFailure;

        Logic(MemoryBudget budget) {
            super(shape);
            this.budget = budget;
            setHandler(in, this);
            setHandler(out, this);
        }

        @Override
        public void preStart() {
            if (isWeighed()) {
                budget.join();
            }
            pull(in);
        }

        @Override
        public void postStop() {
            if (isWeighed()) {
                budget.leave();
            }
        }

        @Override
        public void onPush() {
            Chunk<T> chunk = grab(in);
            rest = chunk.with(chunk.trail().held(System.nanoTime()));
            restFrom = 0;
            skippedSince = skipped.isEmpty() ? rest.trail().heldSince().orElseThrow() : skippedSince;
            skipped = skipped.plus(chunk.trail().skipped());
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

        // Only a timer makes a group overdue. Rows that were late because downstream stalled therefore still get the
        // chance to be joined by those that upstream has ready, and a backlog gives full groups.
        @Override
        public void onTimer(Object key) {
            overdue = isWaiting() && nanosLeft() <= 0;
            advance();
        }

        private void advance() {
            fill();
            if (isAvailable(out)) {
                if (ready.isEmpty() && !isArranging) {
                    release();
                    fill();
                }
                if (!ready.isEmpty()) {
                    push(out, rowsInCopy > 0 ? nextCopy() : ready.remove());
                }
            }
            if (!isClosed(in)) {
                // While downstream is busy with one window, the next is only read ahead.
                boolean hasRoom = !isFull() && ((isAvailable(out) && !isArranging) || groupBytes < budget.part());
                if (hasRoom && !skipped.isLarge() && !hasBeenPulled(in)) {
                    pull(in);
                }
                if (isWaiting() && !overdue && !isTimerActive(DEADLINE)) {
                    scheduleOnce(DEADLINE, Duration.ofNanos(Math.max(nanosLeft(), 1)));
                }
            } else if (ready.isEmpty() && !isArranging && skipped.isEmpty() && !isFull() && !hasShortGroup()) {
                if (upstreamFailure == null) {
                    completeStage();
                } else {
                    failStage(upstreamFailure);
                }
            }
        }

        /** Rows that only point into their window would keep all of it alive while the next one fills. */
        private Chunk<T> nextCopy() {
            Chunk<T> next = ready.remove();
            if (divisible && next.size() > rowsInCopy) {
                Chunk<T> later = Chunks.slice(next, rowsInCopy, next.size());
                ready.addFirst(later.with(later.trail().withSkipped(Skipped.NONE)));
                next = Chunks.slice(next, 0, rowsInCopy);
            }
            return next.values() instanceof Rows rows
                    ? Chunks.<T>ofRows(rows.compact()).with(next.trail())
                    : next;
        }

        private void fill() {
            int end = restFrom + Math.min(rest.size() - restFrom, rowLimit - groupRows);
            end = isWeighed() ? fitting(end) : end;
            if (end > restFrom) {
                group.add(Chunks.slice(rest, restFrom, end));
                groupRows += end - restFrom;
                restFrom = end;
            }
        }

        /** Adds up the bytes of the rows that fit into the group, and returns where they end. */
        private int fitting(int limit) {
            if (groupBytes < size.bytes() && rest.values() instanceof Rows rows) {
                long bytes = rows.bytes(restFrom, limit);
                if (groupBytes + bytes < size.bytes()) {
                    groupBytes += bytes;
                    return limit;
                }
            }
            int end = restFrom;
            while (end < limit && groupBytes < size.bytes()) {
                groupBytes += Chunks.weigh(rest, end++, weigher);
            }
            return end;
        }

        private boolean isWeighed() {
            return size.bytes() < Long.MAX_VALUE;
        }

        private void release() {
            boolean due = overdue || isClosed(in);
            Skipped passed = skipped;
            if (isFull() || (due && hasShortGroup())) {
                List<Chunk<T>> pieces = List.copyOf(group);
                Supplier<List<Chunk<T>>> arranged = () -> arrange.apply(Chunks.concat(pieces));
                if (helper == null || groupRows < ROWS_WORTH_A_THREAD) {
                    offer(arranged.get(), passed);
                } else {
                    arrangeOn(helper, arranged, passed);
                }
                boolean tight = groupBytes / 2 > budget.part() && group.get(0).values() instanceof Rows;
                rowsInCopy = tight ? (int) (1 + groupRows * budget.part() / groupBytes) : 0;
                group.clear();
                groupRows = 0;
                groupBytes = 0;
                rowLimit = size.rows();
            } else if (!skipped.isEmpty() && (due || skipped.isLarge())) {
                Chunk<T> empty = Chunk.empty();
                offer(List.of(empty.with(empty.trail().held(skippedSince).withWindowLeft(-1))), passed);
            } else {
                return;
            }
            skipped = Skipped.NONE;
            overdue = false;
        }

        private void arrangeOn(Executor thread, Supplier<List<Chunk<T>>> arranged, Skipped passed) {
            isArranging = true;
            var unused = CompletableFuture.supplyAsync(arranged, thread)
                    .whenComplete((chunks, failure) -> onStream.invoke(() -> {
                        if (failure != null) {
                            failStage(requireNonNullElse(failure.getCause(), failure));
                            return;
                        }
                        isArranging = false;
                        offer(chunks, passed);
                        advance();
                    }));
        }

        private void offer(List<Chunk<T>> chunks, Skipped passed) {
            ready.add(chunks.get(0).with(chunks.get(0).trail().skipping(passed)));
            ready.addAll(chunks.subList(1, chunks.size()));
        }

        private boolean isFull() {
            return groupRows == rowLimit || groupBytes >= size.bytes();
        }

        private boolean hasShortGroup() {
            return groupRows > 0 && shortGroups == LastBatch.KEEP;
        }

        private boolean isWaiting() {
            return maxWait != null && !isFull() && (hasShortGroup() || !skipped.isEmpty());
        }

        private long nanosLeft() {
            long now = System.nanoTime();
            long waited = Math.max(
                    hasShortGroup() ? now - group.get(0).trail().heldSince().orElseThrow() : 0,
                    skipped.isEmpty() ? 0 : now - skippedSince);
            return requireNonNull(maxWait).toNanos() - waited;
        }
    }

    /** Returns {@code maxWait} if it is more than zero and at most a day, and throws otherwise. */
    public static Duration checkMaxWait(Duration maxWait) {
        if (maxWait.isNegative() || maxWait.isZero() || maxWait.compareTo(LONGEST_WAIT) > 0) {
            throw new IllegalArgumentException("maxWait must be more than zero and at most a day, got " + maxWait);
        }
        return maxWait;
    }
}
