package dev.millrace.streams.internal.sources;

import dev.millrace.streams.Workers;
import dev.millrace.streams.internal.workers.MemoryBudget;
import dev.millrace.streams.internal.workers.OrderedTasks;
import dev.millrace.streams.internal.workers.OrderedTasks.Weighed;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;

/**
 * Gives the slices of some lanes, a turn of each in a round. The order depends on counts alone, so it is the same whatever a resumed run
 * leaves out. The lanes of a round are read at once.
 */
final class Turns<T> {
    /** What a lane reads ahead of its turn. */
    private static final long AHEAD_BYTES = 1 << 20;

    private final List<Lane<T>> lanes;
    private final long turn;
    private final Workers readers;
    private final OrderedTasks<List<Slice<T>>> ahead;
    private final Deque<Slice<T>> ready = new ArrayDeque<>();

    /** How many offsets of each lane come before the slice that is next. */
    private final long[] counted;

    private long limit;
    private int started;
    private int current;
    private boolean ended;

    Turns(List<Lane<T>> lanes, long turn, Workers readers) {
        this.lanes = lanes;
        this.turn = turn;
        this.readers = readers;
        ahead = new OrderedTasks<>(2 * readers.parallelism(), MemoryBudget::defaultPart);
        counted = new long[lanes.size()];
        current = lanes.size();
    }

    /** The last slice has no piece, and its shift counts the whole epoch. */
    Optional<Slice<T>> next() {
        while (ready.isEmpty() && !ended) {
            if (current == lanes.size()) {
                startRound();
            } else {
                takeTurn();
            }
        }
        return Optional.ofNullable(ready.poll());
    }

    private void startRound() {
        OptionalLong lowest = lanes.stream()
                .filter(lane -> !lane.hasEnded())
                .mapToLong(Lane::position)
                .min();
        if (lowest.isEmpty()) {
            ended = true;
            ready.add(new Slice<>(
                    null, 0, 0, null, lanes.stream().mapToLong(Lane::position).sum()));
            return;
        }
        long start = lowest.getAsLong() / turn * turn;
        limit = lanes.size() == 1 ? Long.MAX_VALUE : start + turn;
        Arrays.setAll(counted, lane -> Math.min(start, lanes.get(lane).position()));
        started = 0;
        current = -1;
    }

    private void takeTurn() {
        if (current >= 0) {
            Lane<T> lane = lanes.get(current);
            if (lane.isBelow(limit)) {
                add(lane.readBelow(limit, 0));
                return;
            }
            counted[current] = Math.min(limit, lane.position());
        }
        if (++current < lanes.size() && lanes.size() > 1) {
            while (started < lanes.size() && ahead.hasRoom()) {
                Lane<T> lane = lanes.get(started++);
                ahead.add(CompletableFuture.supplyAsync(() -> readAhead(lane), readers));
            }
            add(ahead.take());
        }
    }

    private Weighed<List<Slice<T>>> readAhead(Lane<T> lane) {
        List<Slice<T>> slices = lane.readBelow(limit, AHEAD_BYTES);
        return new Weighed<>(slices, 1 + slices.stream().mapToLong(Slice::bytes).sum());
    }

    private void add(List<Slice<T>> slices) {
        long others = Arrays.stream(counted).sum() - counted[current];
        slices.forEach(slice -> ready.add(slice.after(others)));
    }

    void close() {
        lanes.forEach(Lane::close);
    }
}
