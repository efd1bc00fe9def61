package dev.millrace.streams.internal.sources;

import akka.NotUsed;
import akka.stream.SourceShape;
import akka.stream.javadsl.GraphDSL;
import akka.stream.javadsl.Source;
import dev.millrace.rows.Schema;
import dev.millrace.rows.Split;
import dev.millrace.sampling.MixEnd;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Ledger;
import dev.millrace.streams.SourceContext;
import dev.millrace.streams.SourceReader;
import dev.millrace.streams.Stages;
import dev.millrace.streams.Workers;
import dev.millrace.streams.internal.chunks.Chunks;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** An open {@link MixedSource}. */
final class MixedReader<T> implements SourceReader<T>, SourceStatus.Reporter {
    private final MixedSource<T> mix;
    private final Workers workers;
    private final int worldSize;
    private final List<SourceReader<T>> readers = new ArrayList<>();

    MixedReader(MixedSource<T> mix, SourceContext context) {
        this.mix = mix;
        workers = context.workers();
        worldSize = context.topology().worldSize();
        try {
            mix.sources().forEach(source -> readers.add(source.open(context)));
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    @Override
    public Source<Chunk<T>, NotUsed> read(long epoch, Ledger ledger) {
        List<Source<Chunk<T>, NotUsed>> streams = IntStream.range(0, readers.size())
                .mapToObj(i -> readers.get(i)
                        .read(
                                epoch,
                                new Ledger(ledger.view()
                                        .within(i + "/", mix.mixture().end() == MixEnd.FIRST_EXHAUSTED)))
                        .via(Stages.parallel(workers, "mix", adapter(i))))
                .toList();
        if (ledger.view().isReplay()) {
            return Source.from(streams)
                    .flatMapConcat(stream -> stream); // The journal has the order, and a mix could end early.
        }

        return Source.fromGraph(GraphDSL.create(graph -> {
            var merge = graph.add(new MixStage<T>(mix.mixture(), epoch, worldSize));
            for (int i = 0; i < streams.size(); i++) {
                graph.from(graph.add(streams.get(i))).toInlet(merge.in(i));
            }
            return SourceShape.of(merge.out());
        }));
    }

    /** Renames a source's splits, and gives its tables the columns of all sources. */
    @SuppressWarnings("unchecked") // Rows stay Rows.
    private Function<Chunk<T>, Chunk<T>> adapter(int source) {
        // By identity, since a split that was rewound equals the one before.
        Map<Split, Split> renamed = Collections.synchronizedMap(new IdentityHashMap<>());
        Optional<Schema> schema = mix.schema();
        return chunk -> Chunks.withSplits(
                schema.isPresent() && !chunk.isEmpty()
                        ? chunk.withValues((List<T>) chunk.rows().as(schema.get()))
                        : chunk,
                split -> renamed.computeIfAbsent(split, unused -> split.named(source + "/" + split.name())));
    }

    @Override
    public Map<String, String> identity() {
        Map<String, String> identity = new LinkedHashMap<>();
        if (mix.isOrdered()) {
            identity.put(
                    "mix", mix.mixture().weights() + " until " + mix.mixture().end());
        }
        identity.put("number of sources", "" + readers.size());
        for (int i = 0; i < readers.size(); i++) {
            String suffix = " of source " + i;
            readers.get(i).identity().forEach((name, value) -> identity.put(name + suffix, value));
        }
        return identity;
    }

    @Override
    public String contentVersion() {
        return readers.stream().map(SourceReader::contentVersion).toList().toString();
    }

    @Override
    public SourceStatus status() {
        List<SourceStatus> all = readers.stream().map(SourceStatus::of).toList();
        return new SourceStatus(
                all.stream().map(SourceStatus::waitingFor).distinct().collect(Collectors.joining(" or ")),
                all.stream().flatMapToLong(status -> status.lag().stream()).reduce(Long::sum),
                all.stream().mapToLong(SourceStatus::tombstones).sum());
    }

    @Override
    public void close() {
        close(0);
    }

    /** Closes every reader, whichever of them throw. */
    private void close(int from) {
        if (from < readers.size()) {
            try (SourceReader<T> reader = readers.get(from)) {
                close(from + 1);
            }
        }
    }
}
