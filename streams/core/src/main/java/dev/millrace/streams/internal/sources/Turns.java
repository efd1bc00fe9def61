package dev.millrace.streams.internal.sources;

import dev.millrace.rows.Split;
import dev.millrace.spi.SplitSource;
import dev.millrace.streams.Workers;
import dev.millrace.streams.internal.ledger.SourceLedger;
import dev.millrace.streams.internal.workers.MemoryBudget;
import dev.millrace.streams.internal.workers.OrderedTasks;
import dev.millrace.streams.internal.workers.OrderedTasks.Weighed;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Gives the slices of some lanes, a turn of each in a round. The order depends on counts alone, so it is the same whatever a resumed run
 * leaves out. The lanes of a round are read at once.
 */
final class Turns<T> implements AutoCloseable {
    /** What a lane reads ahead of its turn in a shuffle. */
    private static final long AHEAD_BYTES = 1 << 20;

    /** The most that it does when its turn lasts to its end. */
    private static final long MOST_AHEAD_BYTES = 32 << 20;

    private final List<Lane<T>> lanes;
    private final long turn;
    private final long aheadBytes;
    private final Workers readers;
    private final OrderedTasks<List<Slice<T>>> ahead;
    private final Deque<Slice<T>> ready = new ArrayDeque<>();

    /** How many offsets of each lane come before the slice that is next. */
    private final long[] counted;

    private long countedInAll;

    private long limit;
    private int started;
    private int current;
    private boolean ended;

    Turns(List<Lane<T>> lanes, long turn, Workers readers) {
        this(
                lanes,
                turn,
                readers,
                AHEAD_BYTES,
                new OrderedTasks<>(2 * readers.parallelism(), MemoryBudget::defaultPart));
    }

    private Turns(
            List<Lane<T>> lanes, long turn, Workers readers, long aheadBytes, OrderedTasks<List<Slice<T>>> ahead) {
        this.aheadBytes = aheadBytes;
        this.lanes = lanes;
        this.turn = turn;
        this.readers = readers;
        this.ahead = ahead;
        counted = new long[lanes.size()];
        current = lanes.size();
    }

    /** Whether {@link #inOrder} is worth its readers. One that holds much, as Parquet's does, has work of its own to do. */
    static boolean pay(SplitSource<?> source, List<Piece> pieces) {
        return source.bytesToOpen() > 0
                && source.numbersRows()
                && !pieces.isEmpty()
                && pieces.stream().allMatch(Piece::isCounted);
    }

    /** Gives the pieces' slices in their own order, while the next stretches are being read. */
    static <T> Turns<T> inOrder(
            SplitSource<T> source,
            List<Piece> pieces,
            SourceLedger ledger,
            Set<Split> marked,
            Workers readers,
            long memory) {
        long part = MemoryBudget.usualPart(memory);
        int atOnce = (int) Math.max(1, Math.min(readers.parallelism(), part / source.bytesToOpen()));
        long bytes = Math.min(MOST_AHEAD_BYTES, part / (atOnce + 1));
        List<List<Piece>> stretches = atOnce == 1
                ? List.of(pieces)
                : Interleaving.cut(pieces, 1 + bytes / 2 / Math.max(1, source.bytesInRow())).stream()
                        .map(List::of)
                        .toList();
        return new Turns<>(
                stretches.stream()
                        .map(stretch -> new Lane<>(source, stretch, ledger, marked, 0))
                        .toList(),
                Long.MAX_VALUE,
                readers,
                bytes,
                new OrderedTasks<>(atOnce + 1, () -> Long.MAX_VALUE));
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
        countedInAll = Arrays.stream(counted).sum();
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
            long reached = Math.min(limit, lane.position());
            countedInAll += reached - counted[current];
            counted[current] = reached;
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
        List<Slice<T>> slices = lane.readBelow(limit, aheadBytes);
        return new Weighed<>(slices, 1 + slices.stream().mapToLong(Slice::bytes).sum());
    }

    private void add(List<Slice<T>> slices) {
        long others = countedInAll - counted[current];
        slices.forEach(slice -> ready.add(slice.after(others)));
    }

    @Override
    public void close() {
        lanes.forEach(Lane::close);
    }
}
