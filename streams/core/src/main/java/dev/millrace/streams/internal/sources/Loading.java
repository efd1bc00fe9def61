package dev.millrace.streams.internal.sources;

import dev.millrace.spi.SplitSource;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.ledger.Settled;
import dev.millrace.streams.internal.ledger.SourceLedger;
import dev.millrace.streams.internal.workers.OrderedTasks;
import dev.millrace.streams.internal.workers.OrderedTasks.Weighed;
import java.util.List;
import java.util.function.Consumer;

/** Reads all of a stored source in order, outside any stream. */
public final class Loading {
    private Loading() {}

    /** Throws at the first bad record. */
    public static <T> void forEach(SplitSource<T> source, Consumer<Chunk<T>> chunks) {
        Lane<T> lane = new Lane<>(
                source, Survey.wholePieces(source, source.splits()), SourceLedger.of(new Settled()), false, 0);
        try {
            OrderedTasks.<List<Slice<T>>, List<Chunk<T>>>map(
                    () -> lane.hasEnded() ? null : lane.readBelow(Long.MAX_VALUE, 0),
                    slices -> new Weighed<>(
                            slices.stream()
                                    .map(slice -> Chunks.orThrow(slice.decode(source, null, false)))
                                    .toList(),
                            1 + slices.stream().mapToLong(Slice::bytes).sum()),
                    decoded -> decoded.forEach(chunks));
        } finally {
            lane.close();
        }
    }
}
