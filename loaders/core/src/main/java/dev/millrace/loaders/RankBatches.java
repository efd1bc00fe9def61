package dev.millrace.loaders;

import static java.util.Objects.requireNonNull;

import akka.NotUsed;
import akka.stream.javadsl.Source;
import dev.millrace.rows.Split;
import dev.millrace.sampling.BatchSampler;
import dev.millrace.sampling.Length;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.internal.Divisible;
import dev.millrace.sampling.internal.Remainder;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Stages;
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
final class RankBatches {
    static final Split FILLER = Split.whole("filler", "filler, a copy of row ", -1);

    private final Placement placement;
    private final IntFunction<BatchSampler> ofRank;
    private final BatchSampler own;
    private final boolean filled;

    /** {@code left} is less than all only for the rest of an epoch that began at another world size. */
    RankBatches(Input.Indexed input, Remainder left) {
        placement = input.placement();
        Divisible divisible = input.divisible().orElse(null);
        ofRank = divisible != null
                ? rank -> divisible.share(placement.atRank(rank).topology(), placement.stage(), left)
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
    Source<Chunk<Long>, NotUsed> from(Cursor start, LongConsumer drawn) {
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
                    return chunk;
                });
        return filled
                ? batches.concatLazy(Source.lazySource(
                                () -> Stages.sampleBatches(unused -> filler(epoch, start.position()), epoch))
                        .map(chunk -> {
                            drawn.accept(hash.updateAndGet(DrawnIndices::afterNone));
                            return chunk.withSplits(split -> FILLER);
                        })
                        .mapMaterializedValue(unused -> NotUsed.getInstance()))
                : batches;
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
