package dev.millrace.streams.internal.sources;

import akka.stream.Attributes;
import akka.stream.Inlet;
import akka.stream.Outlet;
import akka.stream.UniformFanInShape;
import akka.stream.stage.GraphStage;
import akka.stream.stage.GraphStageLogic;
import akka.stream.stage.InHandler;
import akka.stream.stage.OutHandler;
import dev.millrace.sampling.internal.MixClock;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.chunks.Trail;
import dev.millrace.streams.internal.ledger.Skipped;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Merges streams by the times that a {@link MixClock} gives their rows. It holds one chunk of each, and waits for every
 * stream that has not ended, so the slowest sets the pace.
 */
final class MixStage<T> extends GraphStage<UniformFanInShape<Chunk<T>, Chunk<T>>> {
    private final List<Inlet<Chunk<T>>> inlets;
    private final Outlet<Chunk<T>> out = Outlet.create("Mix.out");
    private final UniformFanInShape<Chunk<T>, Chunk<T>> shape;
    private final MixClock mixture;
    private final long epoch;
    private final int worldSize;

    /** Rows are numbered by their {@link Trail.Place}, which resuming leaves as it is, or else as they come. */
    MixStage(MixClock mixture, long epoch, int worldSize) {
        this.mixture = mixture;
        this.epoch = epoch;
        this.worldSize = worldSize;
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

    private final class Logic extends GraphStageLogic implements OutHandler {
        private final List<Lane> lanes =
                IntStream.range(0, inlets.size()).mapToObj(Lane::new).toList();
        private Skipped skipped = Skipped.NONE;
        private double endTime = Double.POSITIVE_INFINITY;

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
            if (!merged.isEmpty() || !skipped.isEmpty()) {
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
                completeStage();
            }
        }

        /** Takes rows for as long as it is certain that no earlier one can still come. */
        private Chunk<T> merge() {
            List<Chunk<T>> pieces = new ArrayList<>();
            int[] starts = new int[lanes.size()];
            IntStream.Builder sources = IntStream.builder();
            int[] from = lanes.stream().mapToInt(lane -> lane.next).toArray();
            for (Lane first = earliest(); first != null; first = earliest()) {
                sources.add(first.number);
                first.next++;
            }
            int rows = 0;
            for (Lane lane : lanes) {
                starts[lane.number] = rows;
                rows += lane.next - from[lane.number];
                if (lane.next > from[lane.number]) {
                    pieces.add(Chunks.slice(lane.chunk, from[lane.number], lane.next));
                }
            }
            return rows == 0
                    ? Chunk.empty()
                    : Chunks.concat(pieces)
                            .select(sources.build()
                                    .map(source -> starts[source]++)
                                    .toArray());
        }

        private @Nullable Lane earliest() {
            Lane first = null;
            for (Lane lane : lanes) {
                if (lane.isWaiting()) {
                    return null;
                }
                first = lane.time() < (first == null ? endTime : first.time()) ? lane : first;
            }
            return first;
        }

        private final class Lane implements InHandler {
            final int number;
            final Inlet<Chunk<T>> in;
            Chunk<T> chunk = Chunk.empty();
            int next;

            @Nullable
            Throwable failure;

            private double[] times = {};

            private long count;
            private boolean ended;

            Lane(int number) {
                this.number = number;
                in = inlets.get(number);
            }

            boolean isWaiting() {
                return next == times.length && !ended && mixture.time(epoch, number, count) < endTime;
            }

            double time() {
                return next < times.length ? times[next] : Double.POSITIVE_INFINITY;
            }

            @Override
            public void onPush() {
                Chunk<T> pushed = grab(in);
                chunk = pushed.with(Trail.NONE);
                next = 0;
                times = new double[chunk.size()];
                Trail.Place place = pushed.trail().place();
                for (int row = 0; row < times.length; row++) {
                    long index = place == null
                            ? count + (long) row * worldSize
                            : (chunk.origins().offset(row) + place.shift()) * place.stride();
                    times[row] = mixture.time(epoch, number, index);
                }
                count = place == null ? count + (long) times.length * worldSize : place.end() * place.stride();
                skipped = skipped.plus(pushed.trail().skipped());
                advance();
            }

            @Override
            public void onUpstreamFinish() {
                ended = true;
                endTime = Math.min(endTime, mixture.endTime(number, count));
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
