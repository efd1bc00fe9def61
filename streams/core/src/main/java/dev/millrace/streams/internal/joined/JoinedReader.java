package dev.millrace.streams.internal.joined;

import akka.NotUsed;
import akka.stream.javadsl.Flow;
import dev.millrace.rows.Schema;
import dev.millrace.rows.Split;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.SourceContext;
import dev.millrace.streams.SourceReader;
import dev.millrace.streams.Stages;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.ledger.TrackedSplit;
import dev.millrace.streams.internal.sources.SourceStatus;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** An open {@link JoinedSource}. It opens each source when that is first needed, and closes them all. */
abstract class JoinedReader<T> implements SourceReader<T>, SourceStatus.Reporter {
    private static final int MOST_RENAMED = 4096;

    final SourceContext context;
    private final int count;
    private final Map<Integer, SourceReader<T>> readers = new ConcurrentSkipListMap<>();

    JoinedReader(int count, SourceContext context) {
        this.count = count;
        this.context = context;
    }

    abstract SourceReader<T> open(int source);

    final synchronized SourceReader<T> reader(int source) {
        return readers.computeIfAbsent(source, this::open);
    }

    /** Gives a source's splits their names and lineages in the whole, and its rows the form that those of all sources have. */
    final Flow<Chunk<T>, Chunk<T>, NotUsed> adapter(String name, String lineage, UnaryOperator<Chunk<T>> form) {
        // By identity, since a split that was rewound equals the one before.
        Map<Split, Split> renamed = Collections.synchronizedMap(new IdentityHashMap<>());
        return Stages.parallel(context.workers(), "join sources", chunk -> {
            if (renamed.size() > MOST_RENAMED) {
                renamed.clear(); // A source that repeats has new splits in every pass.
            }
            return Chunks.withSplits(
                    form.apply(chunk),
                    split -> renamed.computeIfAbsent(split, unused -> TrackedSplit.within(split, name, lineage)));
        });
    }

    /** Gives tables the columns of all sources, where those are known. */
    static <T> UnaryOperator<Chunk<T>> withColumns(Optional<Schema> all) {
        return chunk -> all.isPresent() && !chunk.isEmpty()
                ? chunk.withValues(Chunks.<T>typed(chunk.rows().as(all.get())))
                : chunk;
    }

    @Override
    public final String contentVersion() {
        return IntStream.range(0, count)
                .mapToObj(source -> reader(source).contentVersion())
                .toList()
                .toString();
    }

    @Override
    public final SourceStatus status() {
        List<SourceStatus> all = readers.values().stream().map(SourceStatus::of).toList();
        return new SourceStatus(
                all.stream().map(SourceStatus::waitingFor).distinct().collect(Collectors.joining(" or ")),
                all.stream().flatMapToLong(status -> status.lag().stream()).reduce(Long::sum),
                all.stream().mapToLong(SourceStatus::tombstones).sum());
    }

    @Override
    public final void close() {
        closeAll(List.copyOf(readers.values()).iterator());
    }

    /** Closes every reader, whichever of them throw. */
    private static void closeAll(Iterator<? extends SourceReader<?>> open) {
        if (open.hasNext()) {
            try (SourceReader<?> reader = open.next()) {
                closeAll(open);
            }
        }
    }
}
