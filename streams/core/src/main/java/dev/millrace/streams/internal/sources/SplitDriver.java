package dev.millrace.streams.internal.sources;

import akka.NotUsed;
import akka.stream.javadsl.Source;
import dev.millrace.rows.Split;
import dev.millrace.sampling.Topology;
import dev.millrace.sampling.internal.Seeds;
import dev.millrace.spi.SplitInfo;
import dev.millrace.spi.SplitSource;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Ledger;
import dev.millrace.streams.Shuffle;
import dev.millrace.streams.SourceContext;
import dev.millrace.streams.SourceReader;
import dev.millrace.streams.Stages;
import dev.millrace.streams.Window;
import dev.millrace.streams.Workers;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.chunks.Place;
import dev.millrace.streams.internal.ledger.Cut;
import dev.millrace.streams.internal.ledger.SourceLedger;
import dev.millrace.streams.internal.ledger.TrackedSplit;
import dev.millrace.streams.internal.stages.OrderedParallel;
import dev.millrace.streams.internal.workers.OrderedTasks.Weighed;
import dev.millrace.streams.internal.workers.Pool;
import dev.millrace.streams.internal.workers.StageTimes;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An open {@link SplitSource}. It has the rank's pieces read in the epoch's order, and decodes their blocks on the workers. */
public final class SplitDriver<T> implements SourceReader<T>, SourceStatus.Reporter {
    /** So that the reading thread never waits for the stream to ask again. */
    private static final int READS_QUEUED = 4;

    private static final int SHORTEST_TURN = 16;

    private final SplitSource<T> source;
    private final SourceContext context;
    private final Survey survey;
    private final boolean numbered;

    /** One thread takes the turns, and the others read ahead for it. */
    private final Workers sequencer;

    private final Workers readers;
    private @Nullable Turns<T> current;

    public SplitDriver(SplitSource<T> source, SourceContext context) {
        Set<String> used = context.use().columns();
        this.source = used == null ? source : source.narrowedTo(used);
        this.context = context;
        numbered = source.numbersRows();
        survey = new Survey(source, context);
        StageTimes times = Pool.timesOf(context.workers());
        sequencer = new Pool(1, times);
        readers = new Pool(Math.min(Interleaving.LANES, context.workers().parallelism()), times);
    }

    @Override
    public Source<Chunk<T>, NotUsed> read(long epoch, Ledger ledger) {
        Survey.Part part = survey.partOf(ledger.view());
        Set<Split> marked = endsToMark(part.pieces(), ledger.view());
        SourceLedger atStart = ledger.view().copy();
        Turns<T> turns = turnsOver(part.pieces(), epoch, atStart, marked);
        replace(turns);
        return Source.repeat(turns)
                .via(reading())
                .takeWhile(Optional::isPresent)
                .via(Stages.parallel(
                        context.workers(), "decode", slice -> decode(slice.orElseThrow(), atStart, part.dealt())))
                .watchTermination((nothing, done) -> {
                    var unused = done.whenCompleteAsync((result, failure) -> turns.close(), sequencer);
                    return NotUsed.getInstance();
                });
    }

    private OrderedParallel<Turns<T>, Optional<Slice<T>>> reading() {
        StageTimes.Clock clock = Pool.timesOf(sequencer).of("read");
        return new OrderedParallel<>(
                () -> turns -> CompletableFuture.supplyAsync(
                        () -> {
                            Optional<Slice<T>> slice = clock.time(turns::next);
                            return new Weighed<>(
                                    slice, 1 + slice.map(Slice::bytes).orElse(0L));
                        },
                        sequencer),
                OrderedParallel.Room.upTo(READS_QUEUED));
    }

    /** Returns the splits whose ends steps with state are told of. A replay reads a split to its end only for its heir. */
    private Set<Split> endsToMark(List<Piece> own, SourceLedger ledger) {
        List<TrackedSplit> all = own.stream().map(Piece::split).toList();
        if (!ledger.isReplay()) {
            return context.wholeSplits() ? Set.copyOf(all) : Set.of();
        }
        int withHeirs = !survey.chained
                ? 0
                : ledger.hasHeir()
                        ? all.size()
                        : IntStream.range(0, all.size())
                                .filter(i -> ledger.has(all.get(i)))
                                .max()
                                .orElse(0);
        all.subList(0, withHeirs).forEach(ledger::replayToEnd);
        return Set.copyOf(all.subList(0, withHeirs));
    }

    private Turns<T> turnsOver(List<Piece> own, long epoch, SourceLedger ledger, Set<Split> marked) {
        Shuffle shuffle = context.shuffle();
        Long seed = shuffle == null || ledger.isReplay() || survey.chained ? null : shuffle.seed();
        boolean isOneWhole = context.wholeSplits() && own.size() == 1;
        if ((seed == null || isOneWhole) && Turns.pay(source, own)) {
            return Turns.inOrder(source, own, ledger, marked, readers, context.memory());
        }
        Window window = shuffle == null ? Window.DEFAULT : shuffle.window();
        long inWindow = Math.min(window.rows(), window.bytes() / Math.max(1, source.bytesInRow()));
        int lanes = Interleaving.lanesFor(source);
        // What one window holds needs no cutting to be mixed.
        boolean uncut = context.wholeSplits()
                || (own.stream().allMatch(Piece::isCounted)
                        && own.stream().mapToLong(Piece::size).sum() <= inWindow);
        List<List<Piece>> order = seed == null
                ? List.of(own)
                : Interleaving.lanes(
                        own, lanes, uncut ? Long.MAX_VALUE : inWindow / lanes / 2 + 1, Seeds.mix(seed, epoch));
        long turn = Math.max(SHORTEST_TURN, inWindow / Math.max(1, numbered ? lanes : order.size()));
        return new Turns<>(
                order.stream()
                        .map(pieces -> new Lane<>(source, pieces, ledger, marked, numbered ? 0 : turn))
                        .toList(),
                numbered ? turn : 1,
                readers);
    }

    private Chunk<T> decode(Slice<T> slice, SourceLedger atStart, boolean dealt) {
        Piece piece = slice.piece();
        Chunk<T> chunk = piece == null
                ? Chunk.empty()
                : slice.block() == null
                        ? Chunks.ending(List.of(piece.split()), Cut.Kind.END)
                        : rowsOf(slice, piece, atStart, dealt);
        if (!numbered) {
            return chunk;
        }
        int stride = dealt || survey.readByAll ? 1 : context.topology().worldSize();
        return chunk.with(chunk.trail().at(new Place.ByOffset(slice.shift(), slice.to() + slice.shift(), stride)));
    }

    private Chunk<T> rowsOf(Slice<T> slice, Piece piece, SourceLedger atStart, boolean dealt) {
        TrackedSplit split = piece.split();
        Topology topology = context.topology();
        LongPredicate wanted = Decoding.needed(atStart.needless(split), slice.from(), slice.to());
        if (dealt) {
            LongPredicate own = offset -> split.owner(offset, topology.worldSize()) == topology.rank();
            wanted = wanted == null ? own : own.and(wanted);
        }
        return slice.decode(source, wanted, context.tolerant());
    }

    @Override
    public Map<String, String> identity() {
        Map<String, String> own = source.identity();
        List<SplitInfo> listed = source.splits();
        return !own.isEmpty()
                ? own
                : Map.of(
                        "splits",
                        "%d #%08x"
                                .formatted(
                                        listed.size(),
                                        listed.stream()
                                                .map(split -> split.name() + " " + split.rows()
                                                        + (split.rows().isExact() || split.bytes() == 0
                                                                ? ""
                                                                : " " + split.bytes()))
                                                .toList()
                                                .hashCode()));
    }

    @Override
    public String contentVersion() {
        return source.contentVersion();
    }

    @Override
    public SourceStatus status() {
        return new SourceStatus("the source " + source, OptionalLong.empty(), 0);
    }

    private synchronized void replace(@Nullable Turns<T> turns) {
        if (current != null) {
            current.close();
        }
        current = turns;
    }

    @Override
    public void close() {
        try (readers;
                sequencer) {
            replace(null);
        }
    }
}
