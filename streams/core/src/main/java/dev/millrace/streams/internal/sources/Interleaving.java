package dev.millrace.streams.internal.sources;

import dev.millrace.sampling.internal.Permutation;
import dev.millrace.sampling.internal.Seeds;
import dev.millrace.spi.SplitSource;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongUnaryOperator;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The order of a shuffled read. The pieces are laid end to end and divided into sixteen equal lanes, which are read side by side, so every
 * window has rows from all over. Each lane's pieces are cut further and permuted, so every epoch starts elsewhere.
 */
final class Interleaving {
    static final int LANES = 16;
    private static final int CUTS_IN_LANE = 8;

    /** What the open readers of a source may hold together, unless that is over half the heap. */
    private static final long OPEN_BYTES = 512L << 20;

    private Interleaving() {}

    static int lanesFor(SplitSource<?> source) {
        long allowed = Math.min(OPEN_BYTES, Runtime.getRuntime().maxMemory() / 2);
        return (int) Math.max(1, Math.min(LANES, allowed / Math.max(1, source.bytesToOpen())));
    }

    /** It cuts no closer than {@code shortest} rows. The result depends on nothing but its arguments. */
    static List<List<Piece>> lanes(List<Piece> pieces, int count, long shortest, long key) {
        boolean counted = pieces.stream().allMatch(Piece::isCounted);
        ToLongFunction<Piece> sizeOf =
                counted ? Piece::size : piece -> Math.max(1, piece.info().bytes());
        long total = Math.max(1, pieces.stream().mapToLong(sizeOf).sum());
        List<Piece> cut = counted && shortest < total
                ? cut(pieces, Math.max(shortest, total / count / CUTS_IN_LANE + 1))
                : pieces;
        List<List<Piece>> lanes =
                Stream.<List<Piece>>generate(ArrayList::new).limit(count).toList();
        long before = 0;
        for (int i = 0; i < cut.size(); i++) {
            long size = sizeOf.applyAsLong(cut.get(i));
            int lane = cut.size() <= count ? i : (int) ((before + size / 2.0) * count / total);
            lanes.get(Math.min(lane, count - 1)).add(cut.get(i));
            before += size;
        }
        List<List<Piece>> used =
                permuted(lanes.stream().filter(lane -> !lane.isEmpty()).toList(), key);
        return IntStream.range(0, used.size())
                .mapToObj(lane -> permuted(used.get(lane), Seeds.mix(key, lane)))
                .toList();
    }

    /** Cuts at the seek points that come nearest to every so many rows. */
    static List<Piece> cut(List<Piece> pieces, long every) {
        List<Piece> cut = new ArrayList<>();
        for (Piece piece : pieces) {
            long start = piece.from();
            for (long wanted = start + every; wanted < piece.to(); wanted += every) {
                long point = piece.seekPointBefore(wanted);
                if (point > start) {
                    cut.add(piece.between(start, point));
                    start = point;
                }
            }
            cut.add(piece.between(start, piece.to()));
        }
        return cut;
    }

    private static <E> List<E> permuted(List<E> items, long key) {
        LongUnaryOperator order = Permutation.of(items.size(), key);
        return IntStream.range(0, items.size())
                .mapToObj(i -> items.get((int) order.applyAsLong(i)))
                .toList();
    }
}
