package dev.millrace.streams;

import dev.millrace.Internal;
import dev.millrace.sampling.Sampler;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The order in which stored splits, such as files, are read. For a shuffle they are permuted, and then read several at a time, in turns.
 * The order depends on offsets alone, so it is the same whatever a resumed run leaves out.
 *
 * @param <P> a piece of one split
 */
@Internal
public final class Interleaving<P> implements AutoCloseable {
    public static final int SPLITS_AT_ONCE = 16;

    private final Iterator<Reader<P>> waiting;
    private final int atOnce;
    private final long turn;
    private final List<Reader<P>> open = new ArrayList<>();
    private int current;
    private long limit;

    /** One split's pieces, in order. Making one must open nothing. */
    public interface Reader<P> extends AutoCloseable {
        /** Returns the next piece, which has no row at or after {@code limit}, or null if there is none below it. */
        @Nullable
        P nextBelow(long limit);

        /** After {@link #nextBelow} has returned null: the offset of the next row, or {@link Long#MAX_VALUE} at the end. */
        long position();

        @Override
        void close();
    }

    /** How many splits are open at most, and how many offsets of one come before the next one's. */
    public record Turns(int splits, long offsets) {}

    /** With no shuffle, one split follows another. */
    public <S> Interleaving(
            List<S> splits, @Nullable Shuffle shuffle, long epoch, Turns turns, Function<S, Reader<P>> readers) {
        Long seed = shuffle == null ? null : shuffle.seed();
        var order = (seed == null ? Sampler.sequential(splits.size()) : Sampler.shuffled(splits.size(), seed))
                .indices(epoch);
        waiting = Stream.generate(() -> readers.apply(splits.get((int) order.nextLong())))
                .limit(splits.size())
                .iterator();
        // Groups of even size, so that the last is not one split on its own.
        int groups = Math.max(1, (splits.size() + turns.splits - 1) / turns.splits);
        atOnce = seed == null ? 1 : (splits.size() + groups - 1) / groups;
        turn = turns.offsets;
    }

    /** Returns null after the last piece. */
    public @Nullable P next() {
        while (true) {
            if (current == open.size() && !startRound()) {
                return null;
            }
            Reader<P> reader = open.get(current);
            P piece = reader.nextBelow(open.size() == 1 ? Long.MAX_VALUE : limit);
            if (piece != null) {
                return piece;
            }
            if (reader.position() == Long.MAX_VALUE) {
                open.remove(current).close();
            } else {
                current++;
            }
        }
    }

    private boolean startRound() {
        long lowest = open.stream().mapToLong(Reader::position).min().orElse(0);
        if (open.isEmpty()) {
            while (open.size() < atOnce && waiting.hasNext()) {
                open.add(waiting.next());
            }
        }
        limit = (lowest / turn + 1) * turn;
        current = 0;
        return !open.isEmpty();
    }

    @Override
    public void close() {
        if (!open.isEmpty()) {
            try (Reader<P> last = open.remove(open.size() - 1)) {
                close();
            }
        }
        current = 0;
    }
}
