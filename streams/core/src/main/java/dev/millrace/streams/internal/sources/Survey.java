package dev.millrace.streams.internal.sources;

import dev.millrace.sampling.Topology;
import dev.millrace.spi.SplitInfo;
import dev.millrace.spi.SplitSource;
import dev.millrace.streams.Shuffle;
import dev.millrace.streams.SourceContext;
import dev.millrace.streams.SourceException;
import dev.millrace.streams.internal.ledger.Share;
import dev.millrace.streams.internal.ledger.SourceLedger;
import dev.millrace.streams.internal.ledger.TrackedSplit;
import dev.millrace.streams.internal.workers.OrderedTasks;
import dev.millrace.streams.internal.workers.OrderedTasks.Weighed;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A source's splits as one run sees them, and which pieces of them a rank reads. */
final class Survey {
    private static final Logger LOG = LoggerFactory.getLogger(SplitSource.class);

    /** With fewer places to read at, a shuffle of sorted data gives batches that are much alike. */
    private static final int ENOUGH_PLACES = Interleaving.LANES / 2;

    /** A guess, for a split whose rows cannot be counted. */
    private static final int PACKED_ROW_BYTES = 32;

    /** A loader that is opened again and again warns once. */
    private static final AtomicReference<String> LAST_WARNING = new AtomicReference<>("");

    private final SplitSource<?> source;
    private final SourceContext context;
    private final Topology topology;
    private final List<Piece> splits;

    /** Whether steps with state hand their memory from each split to the next. */
    final boolean chained;

    /** Whether every rank reads all splits and runs those steps on them, since they cannot be shared out. */
    final boolean readByAll;

    /** {@code dealt} says that the rank reads the rows of all, and keeps its own. */
    record Part(List<Piece> pieces, boolean dealt) {}

    Survey(SplitSource<?> source, SourceContext context) {
        this.source = source;
        this.context = context;
        topology = context.topology();
        List<SplitInfo> listed = source.splits();
        if (!source.keepsSplitsWhole() && !source.numbersRows()) {
            throw new SourceException(source + " must keep its splits whole, since its offsets do not number its rows");
        }
        boolean divisible = !source.keepsSplitsWhole();
        chained = context.splitUse() == SourceContext.SplitUse.IN_ORDER && source.numbersRows();
        readByAll = chained || (context.wholeSplits() && divisible && listed.size() < topology.worldSize());
        var role = new TrackedSplit.Role("", chained, readByAll ? topology : Topology.SINGLE);
        splits = wholePieces(source, needsMeasuring(wholePieces(source, listed)) ? measured(listed) : listed).stream()
                .map(piece -> new Piece(
                        piece.info(),
                        new TrackedSplit(
                                        piece.info().name(),
                                        piece.info().place(),
                                        piece.split().number(),
                                        divisible || readByAll)
                                .as(role),
                        0,
                        piece.to()))
                .toList();
        check();
        warnOfPoorShuffle();
    }

    Part partOf(SourceLedger ledger) {
        if (topology.worldSize() == 1 || ledger.isReplay() || readByAll) {
            return new Part(splits, false);
        }
        if (source.keepsSplitsWhole()) {
            return new Part(
                    splits.stream()
                            .filter(split -> split.split().owner(0, topology.worldSize()) == topology.rank())
                            .toList(),
                    false);
        }
        if (ledger.mayBeCutShort() && !context.wholeSplits()) {
            // The ranks go through one order together, so that the mix leaves out the same rows at any world size.
            return new Part(splits, true);
        }
        return ledger.share(() -> chooseShare(ledger.copy()))
                .map(share -> new Part(piecesOf(share), false))
                .orElse(new Part(splits, true));
    }

    private Optional<Share> chooseShare(SourceLedger ledger) {
        boolean counted = splits.stream().allMatch(Piece::isCounted);
        if (counted && !context.wholeSplits()) {
            return Optional.of(Sharing.byRows(splits, ledger, topology));
        }
        ToLongFunction<Piece> sizeOf = split -> counted
                ? split.size() - ledger.resumeOffset(split.split())
                : split.info().bytes();
        return context.wholeSplits() || Sharing.areEven(splits, topology.worldSize())
                ? Optional.of(Sharing.whole(splits, split -> Math.max(1, sizeOf.applyAsLong(split)), topology))
                : Optional.empty();
    }

    private List<Piece> piecesOf(Share share) {
        Map<String, Piece> byName =
                splits.stream().collect(Collectors.toMap(split -> split.info().name(), split -> split));
        return share.intervals().stream()
                .map(interval -> {
                    Piece split = byName.get(interval.split());
                    if (split == null) {
                        throw new SourceException(
                                "The saved state has the split " + interval.split() + ", and " + source + " does not");
                    }
                    return split.between(interval.from(), Math.min(interval.to(), split.to()));
                })
                .toList();
    }

    static List<Piece> wholePieces(SplitSource<?> source, List<SplitInfo> infos) {
        boolean dealt = !source.keepsSplitsWhole();
        return IntStream.range(0, infos.size())
                .mapToObj(number -> {
                    SplitInfo info = infos.get(number);
                    TrackedSplit split = new TrackedSplit(info.name(), info.place(), number, dealt);
                    return new Piece(
                            info, split, 0, info.rows().isExact() ? info.rows().count() : Long.MAX_VALUE);
                })
                .toList();
    }

    private boolean needsMeasuring(List<Piece> listed) {
        if (context.wholeSplits() || listed.stream().allMatch(Piece::isCounted)) {
            return false;
        }
        // With several ranks the shuffle plays no part, since they must agree on whether rows are counted.
        int world = topology.worldSize();
        return world == 1
                ? context.shuffle() != null && listed.size() < Interleaving.LANES
                : !source.keepsSplitsWhole()
                        && (listed.size() < Interleaving.LANES * world || !Sharing.areEven(listed, world));
    }

    private List<SplitInfo> measured(List<SplitInfo> infos) {
        List<SplitInfo> measured = new ArrayList<>();
        Iterator<SplitInfo> each = infos.iterator();
        OrderedTasks.<SplitInfo, SplitInfo>map(
                () -> each.hasNext() ? each.next() : null,
                info -> {
                    try {
                        return new Weighed<>(source.measure(info), 1);
                    } catch (Exception e) {
                        throw Lane.cannotRead(info, e);
                    }
                },
                measured::add);
        return measured;
    }

    private void check() {
        Set<String> names = new HashSet<>();
        for (Piece split : splits) {
            if (!names.add(split.info().name())) {
                throw new SourceException(
                        "Two splits of " + source + " are named " + split.info().name());
            }
        }
        if (source.keepsSplitsWhole() && !readByAll && topology.worldSize() > Math.max(1, splits.size())) {
            throw new SourceException(
                    "%s cannot go to %d ranks, since each split is read whole; use fewer ranks or more splits"
                            .formatted(source, topology.worldSize()));
        }
    }

    private void warnOfPoorShuffle() {
        Shuffle shuffle = context.shuffle();
        long places = splits.stream()
                .mapToLong(split -> 1
                        + (context.wholeSplits() ? 0 : split.info().seekPoints().size()))
                .sum();
        int lanes = Interleaving.lanesFor(source);
        if (shuffle != null && places >= ENOUGH_PLACES && lanes < ENOUGH_PLACES) {
            LOG.warn(
                    "Each open reader of {} holds {} MiB, so shuffle mixes rows from just {} places at a time. If it is sorted, put cache() before shuffle, or read fewer columns",
                    source,
                    source.bytesToOpen() >> 20,
                    lanes);
        }
        if (shuffle != null && (places < ENOUGH_PLACES || chained)) {
            int window = shuffle.window().rows();
            long bytesInRow = Math.max(PACKED_ROW_BYTES, source.bytesInRow());
            splits.stream()
                    .filter(split ->
                            (split.isCounted() ? split.size() : split.info().bytes() / bytesInRow) > 2L * window)
                    .findFirst()
                    .map(split ->
                            "%s can only be read from its start%s, so shuffle mixes just %d neighbouring rows at a time. If it is sorted, put cache() before shuffle"
                                    .formatted(
                                            split.info().name(),
                                            context.wholeSplits() ? " by a step with state" : "",
                                            window))
                    .filter(warning -> !warning.equals(LAST_WARNING.getAndSet(warning)))
                    .ifPresent(LOG::warn);
        }
    }
}
