package dev.millrace.streams.internal.chunks;

import dev.millrace.rows.Origin;
import dev.millrace.streams.BadRecord;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Step;
import dev.millrace.streams.internal.ledger.Settled;
import dev.millrace.streams.internal.ledger.SettledOffsets;
import dev.millrace.streams.internal.ledger.Skipped;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Leaves out the rows and bad records that had been settled when an epoch began, and have been made again. */
public record Unsettled<T>(Settled live, Map<String, SettledOffsets> atStart) implements Step<T, T> {
    @Override
    public Chunk<T> apply(Chunk<T> chunk) {
        Chunk<T> rest = RowSteps.keep(
                chunk,
                IntStream.range(0, chunk.size())
                        .filter(row -> isNew(chunk.origins().get(row)))
                        .toArray());
        Skipped skipped = rest.trail().skipped();
        List<BadRecord> bad =
                skipped.bad().stream().filter(record -> isNew(record.origin())).toList();
        return rest.with(rest.trail().withSkipped(new Skipped(skipped.rows(), skipped.gaps(), bad, skipped.cuts())));
    }

    private boolean isNew(Origin origin) {
        SettledOffsets settled = atStart.get(origin.split().name());
        return settled == null
                || !settled.contains(origin.offset(), origin.part(), origin.parts())
                || origin.offset() >= live.rewoundSince(settled);
    }
}
