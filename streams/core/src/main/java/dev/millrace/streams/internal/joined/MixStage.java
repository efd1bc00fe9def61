package dev.millrace.streams.internal.joined;

import akka.stream.Attributes;
import akka.stream.Inlet;
import akka.stream.Outlet;
import akka.stream.UniformFanInShape;
import akka.stream.stage.GraphStage;
import akka.stream.stage.GraphStageLogic;
import akka.stream.stage.InHandler;
import akka.stream.stage.OutHandler;
import dev.millrace.rows.Origins;
import dev.millrace.sampling.Mixture;
import dev.millrace.sampling.internal.MixClock;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.chunks.Place;
import dev.millrace.streams.internal.chunks.Trail;
import dev.millrace.streams.internal.ledger.Cut;
import dev.millrace.streams.internal.ledger.Skipped;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Merges streams by the times that a {@link MixClock} gives their rows. It holds one chunk of each, and waits for every stream whose row could come next,
 * so the slowest sets the pace.
 */
final class MixStage<T> extends GraphStage<UniformFanInShape<Chunk<T>, Chunk<T>>> {
    private final List<Inlet<Chunk<T>>> inlets;
    private final Outlet<Chunk<T>> out = Outlet.create("Mix.out");
    private final UniformFanInShape<Chunk<T>, Chunk<T>> shape;
    private final Mixture mixture;
    private final long epoch;
    private final Counting counting;

    /**
     * How rows are numbered: by their {@link Place}, which resuming leaves as it is, or else as they come.
     *
     * @param settled for each source, the number that they then start from
     * @param trustsShares whether a place in a rank's share will do
     */
    record Counting(List<Long> settled, int worldSize, boolean trustsShares) {}

    MixStage(Mixture mixture, long epoch, Counting counting) {
        this.mixture = mixture;
        this.epoch = epoch;
        this.counting = counting;
        inlets = IntStream.range(0, mixture.weights().size())
                .mapToObj(i -> Inlet.<Chunk<T>>create("Mix.in" + i))
                .toList();
        shape = UniformFanInShape.create(out, inlets);
    }

    @Override
    public UniformFanInShape<Chunk<T>, Chunk<T>> shape() {
        return shape;
    }

    @Override
    public GraphStageLogic createLogic(Attributes attributes) {
        return new Logic();
    }

    /** The place of merged rows, for a mix around this one. {@code until} is a time before which no row is left. */
    private final class ByTime implements Place {
        private final MixClock clock;
        private final double[] times;
        private final double until;

        ByTime(MixClock clock, double[] times, double until) {
            this.clock = clock;
            this.times = times;
            this.until = until;
        }

        @Override
        public long of(Origins origins, int row) {
            return rowsBefore(times[row]);
        }

        @Override
        public long end() {
            return rowsBefore(until);
        }

        @Override
        public boolean isOfShare() {
            return counting.worldSize > 1 && counting.trustsShares;
        }

        private long rowsBefore(double time) {
            long rows = 0;
            for (int source = 0; source < inlets.size(); source++) {
                rows += clock.rowsBefore(epoch, source, time);
            }
            return rows;
        }
    }

    private final class Logic extends GraphStageLogic implements OutHandler {
        private MixClock clock = MixClock.of(mixture);
        private final List<Lane> lanes =
                IntStream.range(0, inlets.size()).mapToObj(Lane::new).toList();
        private Skipped skipped = Skipped.NONE;
        private double endTime = clock.end();
        private double reached;

        Logic() {
            super(shape);
            setHandler(out, this);
            lanes.forEach(lane -> setHandler(lane.in, lane));
        }

        @Override
        public void onPull() {
            advance();
        }

        private void advance() {
            if (!isAvailable(out)) {
                return;
            }
            Chunk<T> merged = merge();
            if (!merged.isEmpty()
                    || !skipped.isEmpty()
                    || !merged.trail().skipped().isEmpty()) {
                push(out, merged.with(merged.trail().skipping(skipped)));
                skipped = Skipped.NONE;
                return;
            }
            List<Lane> empty = lanes.stream().filter(Lane::isWaiting).toList();
            for (Lane lane : empty) {
                if (lane.failure != null) {
                    failStage(lane.failure);
                    return;
                }
                if (!hasBeenPulled(lane.in)) {
                    pull(lane.in);
                }
            }
            if (empty.isEmpty()) {
                push(out, merged.with(Trail.NONE.at(new ByTime(clock, new double[0], endTime))));
                completeStage();
            }
        }

        /** Takes rows for as long as it is certain that no earlier one can still come. */
        private Chunk<T> merge() {
            IntStream.Builder sources = IntStream.builder();
            DoubleStream.Builder times = DoubleStream.builder();
            int[] from = lanes.stream().mapToInt(lane -> lane.next).toArray();
            Lane first = earliest();
            if (first != null && !first.ends.isEmpty()) {
                return announceEnds(first);
            }
            for (; first != null && first.ends.isEmpty(); first = earliest()) {
                sources.add(first.number);
                reached = first.time;
                times.add(reached);
                first.moveTo(first.next + 1);
            }
            List<Chunk<T>> pieces = new ArrayList<>();
            int[] starts = new int[lanes.size()];
            int rows = 0;
            for (Lane lane : lanes) {
                starts[lane.number] = rows;
                rows += lane.next - from[lane.number];
                if (lane.next > from[lane.number]) {
                    pieces.add(Chunks.slice(lane.chunk, from[lane.number], lane.next));
                }
            }
            Chunk<T> merged = rows == 0
                    ? Chunk.empty()
                    : Chunks.concat(pieces)
                            .select(sources.build()
                                    .map(source -> starts[source]++)
                                    .toArray());
            return merged.with(merged.trail().at(new ByTime(clock, times.build().toArray(), reached)));
        }

        /** Steps with state emit rows at the end of a split, so that too has its place in the order. */
        private Chunk<T> announceEnds(Lane lane) {
            reached = Math.max(reached, Math.nextUp(lane.time));
            Trail trail =
                    Trail.NONE.skipping(Skipped.NONE.withCuts(lane.ends)).at(new ByTime(clock, new double[0], reached));
            lane.ends = List.of();
            lane.moveTo(0);
            return Chunk.<T>empty().with(trail);
        }

        private @Nullable Lane earliest() {
            Lane first = null;
            double awaited = Double.POSITIVE_INFINITY;
            for (Lane lane : lanes) {
                awaited = lane.isWaiting() ? Math.min(awaited, lane.soonest()) : awaited;
                first = !lane.isEmpty() && lane.time < (first == null ? endTime : first.time) ? lane : first;
            }
            // A rank may own no row of a source that repeats, and must not wait for one.
            return first != null && first.time < awaited ? first : null;
        }

        private final class Lane implements InHandler {
            final int number;
            final Inlet<Chunk<T>> in;
            Chunk<T> chunk = Chunk.empty();
            long[] numbers = {};
            int next;

            /** The splits that have ended, just after the last row that was taken. */
            List<Cut> ends = List.of();

            /** That of the next row, or with none here, the earliest that it can have. */
            double time;

            @Nullable
            Throwable failure;

            private long count;
            private boolean placed;
            private boolean ended;

            Lane(int number) {
                this.number = number;
                in = inlets.get(number);
                time = clock.time(epoch, number, 0);
            }

            boolean isEmpty() {
                return next == numbers.length && ends.isEmpty();
            }

            boolean isWaiting() {
                return isEmpty() && !ended && soonest() < endTime;
            }

            /** A stored source may have an end to announce even if its next row would be too late. */
            double soonest() {
                return placed && count > 0 ? lastTime() : time;
            }

            private double lastTime() {
                return count == 0 ? 0 : clock.time(epoch, number, count - 1);
            }

            void moveTo(int row) {
                next = row;
                time = !ends.isEmpty()
                        ? lastTime()
                        : clock.time(epoch, number, next < numbers.length ? numbers[next] : count);
            }

            @Override
            public void onPush() {
                Chunk<T> pushed = grab(in);
                chunk = pushed.with(Trail.NONE);
                numbers = new long[chunk.size()];
                Place place = pushed.trail().place();
                placed = place != null && (counting.trustsShares || !place.isOfShare());
                if (place != null && placed) {
                    Arrays.setAll(numbers, row -> place.of(chunk.origins(), row));
                    count = place.end();
                } else if (numbers.length > 0) {
                    long first = Math.max(count, counting.settled.get(number));
                    Arrays.setAll(numbers, row -> first + (long) row * counting.worldSize);
                    count = first + (long) numbers.length * counting.worldSize;
                }
                ends = pushed.trail().skipped().cuts();
                moveTo(0);
                skipped = skipped.plus(pushed.trail().skipped().withCuts(List.of()));
                advance();
            }

            @Override
            public void onUpstreamFinish() {
                ended = true;
                clock = clock.withSize(number, placed ? count : Math.max(count, counting.settled.get(number)));
                endTime = clock.end();
                lanes.forEach(lane -> lane.moveTo(lane.next));
                advance();
            }

            @Override
            public void onUpstreamFailure(Throwable cause) {
                failure = cause;
                advance();
            }
        }
    }
}
