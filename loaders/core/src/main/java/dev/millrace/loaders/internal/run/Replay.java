package dev.millrace.loaders.internal.run;

import static java.util.Objects.requireNonNullElseGet;

import akka.NotUsed;
import akka.stream.javadsl.Source;
import dev.millrace.loaders.internal.inputs.RankBatches;
import dev.millrace.loaders.internal.plan.Assembly;
import dev.millrace.loaders.internal.plan.Input;
import dev.millrace.loaders.internal.plan.Operator;
import dev.millrace.loaders.internal.plan.Plan;
import dev.millrace.loaders.internal.plan.Pools;
import dev.millrace.loaders.internal.state.BatchPosition;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Origin;
import dev.millrace.rows.Row;
import dev.millrace.rows.Split;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Ledger;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.chunks.Draw;
import dev.millrace.streams.internal.chunks.RowSteps;
import dev.millrace.streams.internal.chunks.Unsettled;
import dev.millrace.streams.internal.ledger.Settled;
import dev.millrace.streams.internal.ledger.SourceLedger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Makes journalled batches again, fetching the rows of many steps at once. Bad records among their rows were handled the first time. */
public final class Replay {
    private final Plan plan;
    private final Pools pools;
    private final Input.Open input;

    // One fetch follows another, and each leaves these for the next.
    private volatile BatchPosition position;

    /** Steps with state go on from its cuts. */
    private volatile Settled replayed;

    /** Batches of one epoch. */
    public record Fetch(long epoch, List<Delivery> batches) {}

    private Replay(Plan plan, Pools pools, Input.Open input, Epoch start) {
        this.plan = plan;
        this.pools = pools;
        this.input = input;
        position = start.start;
        replayed = start.ledger == null ? new Settled() : start.ledger.copy();
    }

    static Source<Chunk<Row>, NotUsed> of(
            Iterable<Fetch> fetches, Plan plan, Pools pools, Input.Open input, Epoch start) {
        Replay replay = new Replay(plan, pools, input, start);
        // Lazy, since Akka asks for the next fetch before it has finished with one.
        return Source.fromIterator(fetches::iterator)
                .flatMapConcat(fetch -> Source.lazySource(() -> replay.batchesOf(fetch)));
    }

    private Source<Chunk<Row>, NotUsed> batchesOf(Fetch fetch) {
        if (fetch.epoch != position.epoch()) {
            replayed = requireNonNullElseGet(plan.input().ledgerAfter(replayed), Settled::new);
        }
        position = BatchPosition.startOf(fetch.epoch, position.schemas());
        Iterator<Delivery> deliveries = fetch.batches.iterator();
        return new Assembly(plan, pools, position, null, rowsOf(fetch).mapConcat(rows -> assemble(fetch, rows)))
                .<Row>through(plan.onBatches())
                .map(chunk -> {
                    position = position.withSchemas(chunk.trail().schemas());
                    return deliveries.next().repeat(chunk);
                });
    }

    /** Emits one chunk, in any order. */
    private Source<Chunk<Object>, NotUsed> rowsOf(Fetch fetch) {
        List<Origin> origins =
                fetch.batches.stream().flatMap(batch -> batch.inputs().stream()).toList();
        Set<Key> wanted = origins.stream().map(Key::of).collect(Collectors.toSet());
        boolean remembers = plan.has(Operator.Trait.SAVED_MEMORY);
        if (remembers) {
            replayed.keepCuts();
        }
        Source<Chunk<Object>, NotUsed> read = input.reread(origins, fetch.epoch, replayed);
        return new Assembly(plan, pools, position, new Ledger(SourceLedger.replaying(replayed, replayed)), read)
                .through(Stream.concat(plan.skipping().stream(), plan.onRows().stream())
                        .toList())
                .map(Unsettled::ofThisRank)
                .map(chunk -> {
                    Chunk<Object> kept = RowSteps.keep(
                            chunk,
                            IntStream.range(0, chunk.size())
                                    .filter(row -> wanted.contains(
                                            Key.of(chunk.origins().get(row))))
                                    .toArray());
                    if (remembers) {
                        replayed.add(kept.origins(), kept.trail().skipped());
                    }
                    return kept;
                })
                .<List<Chunk<Object>>>fold(new ArrayList<>(), (chunks, chunk) -> {
                    chunks.add(chunk);
                    return chunks;
                })
                .map(Chunks::join);
    }

    private static List<Chunk<Object>> assemble(Fetch fetch, Chunk<Object> rows) {
        Map<Key, Integer> places = new HashMap<>();
        for (int row = 0; row < rows.size(); row++) {
            places.put(Key.of(rows.origins().get(row)), row);
        }
        return fetch.batches.stream()
                .map(Delivery::inputs)
                .map(batch -> {
                    Chunk<Object> chunk = rows.select(batch.stream()
                            .mapToInt(origin -> placeOf(origin, places))
                            .toArray());
                    return batch.split(0).equals(RankBatches.FILLER)
                            ? Chunks.withSplits(chunk, split -> RankBatches.FILLER)
                            : chunk;
                })
                .toList();
    }

    private static int placeOf(Origin origin, Map<Key, Integer> places) {
        Integer place = places.get(Key.of(origin));
        if (place == null) {
            throw new DataException(
                    origin,
                    "cannot be replayed: the source no longer has it, or the loader's steps have changed",
                    null);
        }
        return place;
    }

    /** Tells draws apart, and takes filler for the row that it borrows. */
    private record Key(String split, long offset, int part, int parts) {
        static Key of(Origin origin) {
            Split split = origin.split().equals(RankBatches.FILLER) ? Split.INDEXED : origin.split();
            return new Key(Draw.keyOf(split), origin.offset(), origin.part(), origin.parts());
        }
    }
}
