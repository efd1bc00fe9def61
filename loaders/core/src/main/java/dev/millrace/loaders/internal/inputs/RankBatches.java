package dev.millrace.loaders.internal.inputs;

import static java.util.Objects.requireNonNull;

import akka.NotUsed;
import akka.stream.javadsl.Source;
import dev.millrace.loaders.Placement;
import dev.millrace.loaders.internal.state.BatchPosition;
import dev.millrace.loaders.internal.state.DrawnIndices;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Split;
import dev.millrace.sampling.BatchSampler;
import dev.millrace.sampling.Length;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import dev.millrace.sampling.internal.Divisible;
import dev.millrace.sampling.internal.FixedBatches;
import dev.millrace.sampling.internal.Remainder;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Stages;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.chunks.Draw;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntFunction;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One rank's batches of indices in an epoch, followed by any filler that evens its steps with the other ranks'. */
public final class RankBatches {
    public static final Split FILLER = new Split("filler", "filler, a copy of row ");

    private final Placement placement;
    private final IntFunction<BatchSampler> ofRank;
    private final BatchSampler own;
    private final boolean filled;
    private final Remainder left;

    /** The size of a full batch if the rank has every n-th index of one order, and otherwise 0. */
    private final int strideBatch;

    /** {@code left} is less than all only for the rest of an epoch that began at another world size. */
    RankBatches(IndexedInput input, Remainder left) {
        placement = input.placement();
        Divisible divisible = input.divisible().orElse(null);
        this.left = left;
        strideBatch = divisible instanceof FixedBatches fixed ? fixed.batchSize() : 0;
        ofRank = divisible != null
                ? rank ->
                        divisible.share(new Topology(rank, placement.topology().worldSize()), placement.stage(), left)
                : rank -> requireNonNull(input.share()).ofRank().apply(rank);
        own = left.isAll()
                ? input.batchSampler()
                : ofRank.apply(placement.topology().rank());
        // A user's batch sampler gets as many rows on each rank, and may still make more batches of them on one.
        filled = placement.topology().worldSize() > 1
                && (placement.stage() == Stage.TRAIN ? divisible == null : placement.filler());
    }

    Length length() {
        if (!filled) {
            return own.length();
        }
        List<Length> all = allRanks().map(BatchSampler::length).toList();
        return all.stream().allMatch(Length::isExact)
                ? Collections.max(all, Comparator.comparingLong(Length::count))
                : own.length().isUnbounded() ? Length.UNBOUNDED : Length.UNKNOWN;
    }

    boolean isEmpty() {
        return (filled ? allRanks() : Stream.of(own))
                .noneMatch(rank -> rank.batches(0).hasNext());
    }

    /** Tells {@code drawn} the {@link DrawnIndices} after each batch, before it is emitted. */
    Source<Chunk<Long>, NotUsed> from(BatchPosition start, LongConsumer drawn, boolean numbersDraws) {
        AtomicLong position = new AtomicLong(start.position());
        long epoch = start.epoch();
        AtomicLong hash = new AtomicLong();
        Source<Chunk<Long>, NotUsed> batches = Stages.sampleBatches(
                        unused -> {
                            DrawnIndices.Resumed resumed = DrawnIndices.resume(own, start);
                            hash.set(resumed.hash());
                            return resumed.batches();
                        },
                        epoch)
                .map(chunk -> {
                    drawn.accept(hash.updateAndGet(before -> DrawnIndices.after(before, chunk.origins())));
                    return numbersDraws ? numbered(chunk.origins().offsets(), position.getAndIncrement()) : chunk;
                });
        return filled
                ? batches.concatLazy(Source.lazySource(
                                () -> Stages.sampleBatches(unused -> filler(epoch, start.position()), epoch))
                        .map(chunk -> {
                            drawn.accept(hash.updateAndGet(DrawnIndices::afterNone));
                            return Chunks.withSplits(chunk, split -> FILLER);
                        })
                        .mapMaterializedValue(unused -> NotUsed.getInstance()))
                : batches;
    }

    /** A draw's number is its place in the order of all ranks, where there is one. It is then the same at any world size. */
    private Chunk<Long> numbered(long[] indices, long batch) {
        int world = placement.topology().worldSize();
        int rank = placement.topology().rank();
        Split[] draws = new Split[indices.length];
        Arrays.setAll(
                draws,
                row -> new Draw(
                        strideBatch > 0
                                ? left.position((batch * strideBatch + row) * world + rank)
                                : left.position(batch * world + rank) * BatchSampler.MAX_BATCH_SIZE + row));
        return Chunks.ofIndices(Origins.of(draws, indices));
    }

    private Iterator<long[]> filler(long epoch, long start) {
        long most = 0;
        long[] row = {};
        for (BatchSampler rank : allRanks().toList()) {
            long count = count(rank, epoch);
            if (count > most) {
                most = count;
                row = Arrays.copyOf(rank.batches(epoch).next(), 1);
            }
        }
        return Collections.nCopies(Math.toIntExact(Math.max(0, most - Math.max(start, count(own, epoch)))), row)
                .iterator();
    }

    private Stream<BatchSampler> allRanks() {
        return IntStream.range(0, placement.topology().worldSize()).mapToObj(ofRank);
    }

    private static long count(BatchSampler sampler, long epoch) {
        if (sampler.length().isExact()) {
            return sampler.length().count();
        }
        long count = 0;
        for (Iterator<long[]> batches = sampler.batches(epoch); batches.hasNext(); batches.next()) {
            count++;
        }
        return count;
    }
}
