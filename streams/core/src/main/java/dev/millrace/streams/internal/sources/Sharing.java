package dev.millrace.streams.internal.sources;

import dev.millrace.sampling.Length;
import dev.millrace.sampling.Topology;
import dev.millrace.spi.SplitInfo;
import dev.millrace.spi.SplitSource;
import dev.millrace.streams.internal.ledger.OffsetSet;
import dev.millrace.streams.internal.ledger.Share;
import dev.millrace.streams.internal.ledger.SourceLedger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.function.IntToLongFunction;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;

/** Divides what is left of some splits between ranks. Every rank comes to the same answer, whatever its seed. */
public final class Sharing {
    /** Each rank gets some rows from all over, in case they are sorted. */
    private static final int MOST_STRIPES = 16;

    /** A rank may read on to the next seek point for nothing, so a stripe spans several. */
    private static final int SEEKS_IN_STRIPE = 4;

    private static final double TOLERATED_IMBALANCE = 1.1;

    private Sharing() {}

    public static Length length(SplitSource<?> source, Topology topology) {
        List<SplitInfo> splits = source.splits();
        if (!splits.stream().allMatch(split -> split.rows().isExact())) {
            return Length.UNKNOWN;
        }
        int world = topology.worldSize();
        IntToLongFunction rows = number -> splits.get(number).rows().count();
        if (source.keepsSplitsWhole()) {
            return Length.of(IntStream.range(0, splits.size())
                    .filter(number -> number % world == topology.rank())
                    .mapToLong(rows)
                    .sum());
        }
        return Length.of(
                (IntStream.range(0, splits.size()).mapToLong(rows).sum() + world - 1 - topology.rank()) / world);
    }

    /** Whether whole splits give every rank about as many bytes. */
    static boolean areEven(List<Piece> splits, int world) {
        if (splits.stream().anyMatch(split -> split.info().bytes() == 0)) {
            return false;
        }
        long[] loads = new long[world];
        var unused = assign(splits, split -> split.info().bytes(), loads);
        LongSummaryStatistics all = Arrays.stream(loads).summaryStatistics();
        return all.getMax() <= TOLERATED_IMBALANCE * all.getAverage();
    }

    static Share whole(List<Piece> splits, ToLongFunction<Piece> sizeOf, Topology topology) {
        int[] owners = assign(splits, sizeOf, new long[topology.worldSize()]);
        return shareOf(IntStream.range(0, owners.length)
                .filter(i -> owners[i] == topology.rank())
                .mapToObj(splits::get)
                .toList());
    }

    /** Gives the largest first, each to the rank that has least. */
    private static int[] assign(List<Piece> splits, ToLongFunction<Piece> sizeOf, long[] loads) {
        long[] sizes = splits.stream().mapToLong(sizeOf).toArray();
        int[] owners = new int[sizes.length];
        IntStream.range(0, sizes.length)
                .boxed()
                .sorted(Comparator.comparingLong(i -> -sizes[i]))
                .forEachOrdered(i -> {
                    for (int rank = 1; rank < loads.length; rank++) {
                        owners[i] = loads[rank] < loads[owners[i]] ? rank : owners[i];
                    }
                    loads[owners[i]] += sizes[i];
                });
        return owners;
    }

    /** Gives ranks equal numbers of the rows that are left of counted splits. The first get one more if need be. */
    static Share byRows(List<Piece> splits, SourceLedger ledger, Topology topology) {
        List<Piece> left = new ArrayList<>();
        long seeks = 0;
        for (Piece split : splits) {
            long[] next = {0};
            ledger.needless(split.split()).forEachRun(0, split.to(), (from, to) -> {
                left.add(split.between(next[0], from));
                next[0] = to;
            });
            left.add(split.between(next[0], split.to()));
            seeks += 1 + split.info().seekPoints().size();
        }
        long total = left.stream().mapToLong(Piece::size).sum();
        int world = topology.worldSize();
        int rank = topology.rank();
        long stripes = Math.max(1, Math.min(MOST_STRIPES, seeks / SEEKS_IN_STRIPE / world));
        long inStripe = total / world / stripes;
        List<Piece> own = new ArrayList<>();
        for (long stripe = 0; stripe < stripes; stripe++) {
            long start = stripe * inStripe * world;
            long rows = stripe < stripes - 1 ? inStripe * world : total - start;
            long from = start + rows / world * rank + Math.min(rank, rows % world);
            addBetween(left, from, from + rows / world + (rank < rows % world ? 1 : 0), own);
        }
        return shareOf(own);
    }

    /** Adds the rows between two counts of pieces that are laid end to end. It joins pieces over short runs of settled rows. */
    private static void addBetween(List<Piece> pieces, long from, long to, List<Piece> out) {
        int first = out.size();
        long before = 0;
        for (Piece piece : pieces) {
            long start = piece.from() + Math.max(0, from - before);
            long end = piece.from() + Math.min(piece.size(), to - before);
            before += piece.size();
            if (start < end) {
                Piece last = out.size() == first ? null : out.get(out.size() - 1);
                if (last != null && last.split().equals(piece.split()) && start - last.to() < OffsetSet.LONG_RUN) {
                    start = out.remove(out.size() - 1).from();
                }
                out.add(piece.between(start, end));
            }
        }
    }

    private static Share shareOf(List<Piece> pieces) {
        return new Share(pieces.stream()
                .map(piece -> new Share.Interval(piece.split().name(), piece.from(), piece.to()))
                .toList());
    }
}
