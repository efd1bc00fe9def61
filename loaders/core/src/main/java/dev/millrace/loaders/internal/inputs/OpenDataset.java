package dev.millrace.loaders.internal.inputs;

import akka.NotUsed;
import akka.stream.javadsl.Source;
import dev.millrace.loaders.internal.plan.Input;
import dev.millrace.loaders.internal.state.BatchPosition;
import dev.millrace.rows.Origin;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Split;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Ledger;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.chunks.Draw;
import dev.millrace.streams.internal.ledger.Settled;
import dev.millrace.streams.internal.sources.SourceStatus;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Emits a dataset's indices, a chunk for each batch.
 *
 * @param numbersDraws whether each index says which {@link Draw} it is
 */
record OpenDataset(IndexedInput input, boolean numbersDraws) implements Input.Open {
    private static final int REREAD_AT_ONCE = 1024;

    @Override
    public Source<Chunk<Object>, NotUsed> read(BatchPosition start, @Nullable Ledger ledger, LongConsumer drawn) {
        return new RankBatches(input, start.left())
                .from(start, drawn, numbersDraws)
                .map(OpenDataset::erased);
    }

    @Override
    public Source<Chunk<Object>, NotUsed> reread(List<Origin> origins, long epoch, Settled replayed) {
        // Filler only borrows a row.
        Map<String, Origin> distinct = new LinkedHashMap<>();
        for (Origin origin : origins) {
            Split split = origin.split() instanceof Draw ? origin.split() : Split.INDEXED;
            distinct.put(Draw.keyOf(split) + " " + origin.offset(), new Origin(split, origin.offset()));
        }
        return Source.from(distinct.values())
                .grouped(REREAD_AT_ONCE)
                .map(indices -> erased(Chunks.ofIndices(Origins.copyOf(indices))));
    }

    @SuppressWarnings("unchecked") // A chunk is only read.
    static Chunk<Object> erased(Chunk<?> chunk) {
        return (Chunk<Object>) chunk;
    }

    @Override
    public Map<String, String> identity() {
        return Map.of();
    }

    @Override
    public String contentVersion() {
        return input.dataset().contentVersion();
    }

    @Override
    public SourceStatus status() {
        return new SourceStatus("the sampler", OptionalLong.empty(), 0);
    }

    @Override
    public void close() {}
}
