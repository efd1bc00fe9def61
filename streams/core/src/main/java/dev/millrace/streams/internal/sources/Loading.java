package dev.millrace.streams.internal.sources;

import dev.millrace.spi.SplitSource;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Workers;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.ledger.Settled;
import dev.millrace.streams.internal.ledger.SourceLedger;
import dev.millrace.streams.internal.workers.MemoryBudget;
import dev.millrace.streams.internal.workers.OrderedTasks;
import dev.millrace.streams.internal.workers.OrderedTasks.Weighed;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Reads all of a stored source in order, outside any stream. */
public final class Loading {
    private Loading() {}

    public static <T> void forEach(SplitSource<T> source, Consumer<Chunk<T>> chunks) {
        List<Piece> pieces = Survey.wholePieces(source, source.splits());
        SourceLedger ledger = SourceLedger.of(new Settled());
        try (Workers readers = Workers.start(Workers.defaultParallelism());
                Turns<T> turns = Turns.pay(source, pieces)
                        ? Turns.inOrder(source, pieces, ledger, Set.of(), readers, MemoryBudget.defaultBytes())
                        : new Turns<>(
                                List.of(new Lane<>(source, pieces, ledger, Set.of(), 0)), Long.MAX_VALUE, readers)) {
            OrderedTasks.<Slice<T>, Chunk<T>>map(
                    () -> turns.next().filter(slice -> slice.piece() != null).orElse(null),
                    slice -> new Weighed<>(Chunks.orThrow(slice.decode(source, null, false)), 1 + slice.bytes()),
                    chunks);
        }
    }
}
