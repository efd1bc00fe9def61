package dev.millrace.streams.internal.joined;

import akka.NotUsed;
import akka.stream.javadsl.Source;
import dev.millrace.internal.GainedTopics;
import dev.millrace.internal.StoredJson;
import dev.millrace.rows.Collation;
import dev.millrace.rows.Row;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.codec.SchemaJson;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Ledger;
import dev.millrace.streams.SourceContext;
import dev.millrace.streams.SourceReader;
import dev.millrace.streams.StoredSource;
import dev.millrace.streams.StreamSource;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.chunks.Tabling;
import dev.millrace.streams.internal.ledger.Cut;
import dev.millrace.streams.internal.ledger.PartsLedger;
import dev.millrace.streams.internal.ledger.SourceLedger;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * An open {@link Concatenation}. All parts that are not finished begin their epoch at once, so that a topic's start is fixed, and saved, before the
 * history is read. Each one's identity is in the ledger, where it counts only until the part is finished.
 */
final class ConcatenatedReader<T> extends JoinedReader<T> {
    private static final String COLUMNS = "columns of source ";

    private final Map<Integer, StreamSource<T>> built = new ConcurrentHashMap<>();
    private final Concatenation<T> whole;
    private final List<StreamSource<T>> sources;

    ConcatenatedReader(Concatenation<T> whole, SourceContext context) {
        super(whole.sources().size(), context);
        this.whole = whole;
        sources = whole.sources();
    }

    @Override
    SourceReader<T> open(int source) {
        return built(source).open(context);
    }

    private StreamSource<T> built(int part) {
        return built.computeIfAbsent(
                part,
                unused -> sources.get(part) instanceof Deferred<T> deferred
                        ? deferred.source().get()
                        : sources.get(part));
    }

    /** A deferred source's are in the ledger, since its files may be gone by now. */
    private Schema columnsKnownTo(SourceLedger view) {
        return IntStream.range(0, sources.size())
                .mapToObj(part -> new PartsLedger(view).note(COLUMNS + part))
                .flatMap(Optional::stream)
                .map(json -> SchemaJson.schema(
                        StoredJson.parse(json, COLUMNS.strip(), 1).path("schema")))
                .reduce(whole.knownColumns().orElse(Schema.empty()), Schema::widen);
    }

    @Override
    public void check(Ledger start) {
        Parts<T> parts = new Parts<>(start.view(), false);
        for (int part = (int) parts.firstUnfinished(); part < sources.size(); part++) {
            identify(part, start.view());
            reader(part).check(new Ledger(parts.viewOf(part)));
        }
    }

    private void identify(int part, SourceLedger view) {
        PartsLedger ledger = new PartsLedger(view);
        String name = "source " + part;
        String now = new TreeMap<>(reader(part).identity()).toString();
        String saved = ledger.note(name).orElse(now);
        if (!saved.equals(now)
                && !GainedTopics.between(saved, now, context.topology().worldSize())) {
            throw new IllegalArgumentException(
                    "This state is from other data or settings: %s of concat was %s and is now %s. It may change only once it is finished"
                            .formatted(name, saved, now));
        }
        ledger.note(name, now);
        if (sources.get(part) instanceof Deferred) {
            built(part)
                    .schema()
                    .ifPresent(schema -> ledger.note(
                            COLUMNS + part,
                            StoredJson.text(
                                    StoredJson.document(COLUMNS.strip(), 1).set("schema", SchemaJson.write(schema)))));
        }
    }

    @Override
    public Source<Chunk<T>, NotUsed> read(long epoch, Ledger ledger) {
        SourceLedger view = ledger.view();
        Parts<T> parts = new Parts<>(view, false);
        List<Long> wanted = view.isReplay() ? parts.inReplay() : List.of();
        List<Source<Chunk<T>, NotUsed>> streams = new ArrayList<>(List.of(Source.single(parts.start())));
        for (int part = 0; part < sources.size(); part++) {
            int number = part;
            String lineage = lineageOf(part);
            SourceLedger own = parts.viewOf(part);
            boolean hasHeir = context.splitUse() == SourceContext.SplitUse.IN_ORDER
                    && wanted.stream()
                            .anyMatch(later -> later > number
                                    && lineageOf(later.intValue()).equals(lineage));
            if (part < parts.firstUnfinished() && !wanted.contains((long) part)) {
                streams.add(Source.single(Chunks.<T>ending(new PartsLedger(own).legacies(), Cut.Kind.END))
                        .via(adapter(parts.prefixOf(part), lineage, UnaryOperator.identity())));
            } else if (!view.isReplay() || hasHeir || wanted.contains((long) part)) {
                identify(part, view);
                StreamSource<T> source = sources.get(part);
                streams.add(parts.track(
                        part,
                        reader(part).read(epoch, new Ledger(hasHeir ? own.withHeir() : own)),
                        adapter(parts.prefixOf(part), lineage, formOf(source, view)),
                        whole.isSeekable()
                                && (part < sources.size() - 1
                                        || (source.isOrdered()
                                                && !source.length().isUnbounded()))));
            }
        }
        return Source.from(streams).flatMapConcat(stream -> stream);
    }

    /** Memory is handed on through files, and from the last of those to the next part. */
    private String lineageOf(int part) {
        int first = part;
        while (first > 0 && handsOn(sources.get(first - 1))) {
            first--;
        }
        return first + "+";
    }

    private static boolean handsOn(StreamSource<?> source) {
        return source instanceof Deferred
                || (source instanceof StoredSource<?> stored
                        && stored.splitSource().numbersRows());
    }

    private UnaryOperator<Chunk<T>> formOf(StreamSource<T> source, SourceLedger view) {
        if (!whole.inColumns() || source.schema().isPresent()) {
            return withColumns(whole.schema());
        }
        Tabling tabling =
                new Tabling(Collation.INFERRED, source instanceof Deferred ? Schema.empty() : columnsKnownTo(view));
        return chunk -> {
            Chunk<Row> rows = tabling.apply(context.tolerant() ? Chunks.tolerant(chunk) : chunk);
            return rows.withValues(Chunks.<T>typed(rows.values()));
        };
    }

    @Override
    public Map<String, String> identity() {
        return Map.of("number of sources in concat", "" + sources.size());
    }
}
