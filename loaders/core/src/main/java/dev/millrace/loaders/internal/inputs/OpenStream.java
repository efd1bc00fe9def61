package dev.millrace.loaders.internal.inputs;

import static java.util.Objects.requireNonNull;

import akka.NotUsed;
import akka.stream.javadsl.Source;
import dev.millrace.loaders.internal.plan.Input;
import dev.millrace.loaders.internal.state.BatchPosition;
import dev.millrace.rows.Origin;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Ledger;
import dev.millrace.streams.SourceReader;
import dev.millrace.streams.internal.ledger.Settled;
import dev.millrace.streams.internal.ledger.SourceLedger;
import dev.millrace.streams.internal.sources.SourceStatus;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Emits a stream's rows. */
record OpenStream(SourceReader<?> reader) implements Input.Open {
    @Override
    public Source<Chunk<Object>, NotUsed> read(BatchPosition start, @Nullable Ledger ledger, LongConsumer drawn) {
        return reader.read(start.epoch(), requireNonNull(ledger)).map(OpenDataset::erased);
    }

    @Override
    public Source<Chunk<Object>, NotUsed> reread(List<Origin> origins, long epoch, Settled replayed) {
        return reader.read(
                        epoch,
                        new Ledger(SourceLedger.replaying(Settled.allBut(replayed.leadingTo(origins)), replayed)))
                .map(OpenDataset::erased);
    }

    @Override
    public void check(Settled start) {
        reader.check(new Ledger(SourceLedger.of(start)));
    }

    @Override
    public Map<String, String> identity() {
        return reader.identity();
    }

    @Override
    public String contentVersion() {
        return reader.contentVersion();
    }

    @Override
    public SourceStatus status() {
        return SourceStatus.of(reader);
    }

    @Override
    public void close() {
        reader.close();
    }
}
