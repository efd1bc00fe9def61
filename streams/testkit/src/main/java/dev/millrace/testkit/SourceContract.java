package dev.millrace.testkit;

import akka.NotUsed;
import akka.actor.ActorSystem;
import akka.stream.javadsl.Sink;
import akka.stream.javadsl.Source;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.typesafe.config.ConfigFactory;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Origin;
import dev.millrace.sampling.Topology;
import dev.millrace.spi.Block;
import dev.millrace.spi.SplitInfo;
import dev.millrace.spi.SplitReader;
import dev.millrace.spi.SplitSource;
import dev.millrace.streams.BadRecord;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Ledger;
import dev.millrace.streams.RowUse;
import dev.millrace.streams.Shuffle;
import dev.millrace.streams.SourceContext;
import dev.millrace.streams.SourceReader;
import dev.millrace.streams.StoredSource;
import dev.millrace.streams.StreamSource;
import dev.millrace.streams.Window;
import dev.millrace.streams.Workers;
import dev.millrace.streams.internal.ledger.Merging;
import dev.millrace.streams.internal.ledger.Settled;
import dev.millrace.streams.internal.ledger.SettledJson;
import dev.millrace.streams.internal.ledger.SourceLedger;
import dev.millrace.streams.internal.workers.MemoryBudget;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.stream.IntStream;

/**
 * Checks what a loader counts on in a source that resumes: the same rows in every read, resuming at every position, sharing between ranks
 * and changing their number, bad records, and closing. To check a file format, give it a {@code FileSource} in that format.
 */
public final class SourceContract<T> {
    private static final Window WINDOW = Window.ofRows(8);

    private final StreamSource<T> source;
    private final ActorSystem system;
    private final Workers workers;

    private record Seen(Origin origin, Object content) {}

    private SourceContract(StreamSource<T> source, ActorSystem system, Workers workers) {
        this.source = source;
        this.system = system;
        this.workers = workers;
    }

    /**
     * Reads a source many times, so it should be small, and must end. With more than 64 rows it resumes at 64 positions from all over.
     *
     * @param badRecords how many of its records cannot be decoded; have at least one if that can happen
     * @return its rows, for the caller to check that they are the right ones
     */
    public static <T> List<T> check(StreamSource<T> source, int badRecords) {
        Checks.require(source.isSeekable() && !source.isLive(), "The source must be able to seek, and must end");
        ActorSystem system = ActorSystem.create(
                "contract",
                ConfigFactory.parseString("akka.loglevel = OFF, akka.stdout-loglevel = OFF")
                        .withFallback(ConfigFactory.defaultReference()));
        Watched<T> watched = source instanceof StoredSource<T> stored ? new Watched<>(stored.splitSource()) : null;
        try (Workers workers = Workers.start(3)) {
            List<T> rows = new SourceContract<>(watched == null ? source : StreamSource.of(watched), system, workers)
                    .checkAll(badRecords);
            Checks.require(
                    watched == null || watched.open.get() == 0,
                    "A reader was left open, since closing it threw or never returned");
            return rows;
        } finally {
            var unused = system.terminate();
            system.getWhenTerminated().toCompletableFuture().join();
        }
    }

    private List<T> checkAll(int badRecords) {
        List<Chunk<T>> chunks = read(Topology.SINGLE, false, new Ledger());
        List<Seen> all = rowsOf(chunks);
        Checks.require(all.size() > 1, "The source has %d rows; give it more", all.size());
        Checks.require(
                all.stream().map(Seen::origin).distinct().count() == all.size(),
                "Two rows have the same split and offset");
        checkBadRecords(chunks, badRecords);
        if (source.length().isExact()) {
            Checks.require(
                    source.length().count() == all.size() + badRecords,
                    "Its length is %s, and it has %d records",
                    source.length(),
                    all.size() + badRecords);
        }
        if (source instanceof StoredSource<T> stored) {
            stored.splitSource().splits().forEach(split -> checkCount(stored.splitSource(), split));
        }
        for (boolean shuffled : List.of(false, true)) {
            checkResuming(all, shuffled);
        }
        if (source.isShardable()) {
            checkRanks(all);
        }
        checkClosingEarly();
        return chunks.stream().flatMap(chunk -> chunk.values().stream()).toList();
    }

    /** A loader never reads past a count, so one that is too low would lose rows unnoticed. */
    private void checkCount(SplitSource<T> splits, SplitInfo split) {
        if (!split.rows().isExact()) {
            return;
        }
        long count = split.rows().count();
        try (SplitReader<T> reader = splits.open(split, 0, count + 1)) {
            for (Block<T> block = reader.next(); block != null; block = reader.next()) {
                Checks.require(block.to() <= count, "%s has more than the %d rows that it claims", split.name(), count);
            }
        } catch (Exception e) {
            throw new AssertionError("Reading " + split.name() + " to its end failed: " + e, e);
        }
    }

    private void checkBadRecords(List<Chunk<T>> chunks, int expected) {
        List<Origin> bad = chunks.stream()
                .flatMap(chunk -> chunk.badRecords().stream())
                .map(BadRecord::origin)
                .toList();
        Checks.require(bad.size() == expected, "Expected %d bad records, got %s", expected, bad);
        Throwable failure = null;
        try (SourceReader<T> reader = source.open(SourceContext.of(workers))) {
            var unused = drain(reader.read(0, new Ledger()));
        } catch (CompletionException e) {
            failure = e.getCause();
        }
        Checks.require(
                bad.isEmpty()
                        ? failure == null
                        : failure instanceof DataException data
                                && data.origin().filter(bad::contains).isPresent(),
                "Where bad records are not tolerated, reading must fail at one of %s, and ended with %s",
                bad,
                String.valueOf(failure));
    }

    private void checkResuming(List<Seen> all, boolean shuffled) {
        List<Chunk<T>> chunks = read(Topology.SINGLE, shuffled, new Ledger());
        List<Seen> order = rowsOf(chunks);
        Checks.requireSame(
                sorted(all), sorted(order), shuffled ? "The rows of a shuffled read" : "The rows of a second read");
        boolean inOrder = source instanceof StoredSource<T> stored
                ? !shuffled || stored.splitSource().numbersRows()
                : source.isOrdered();
        for (int position : Checks.positions(order.size())) {
            Ledger ledger = new Ledger();
            settle(chunks, position, ledger);
            List<Seen> rest =
                    rowsOf(read(Topology.SINGLE, shuffled, stored(ledger.view().settled())));
            List<Seen> expected = order.subList(position, order.size());
            Checks.requireSame(
                    inOrder ? expected : sorted(expected),
                    inOrder ? rest : sorted(rest),
                    "Resuming after " + position + (shuffled ? " shuffled rows" : " rows"));
        }
    }

    /** Two ranks read half of their shares, and then one rank, or three if the source allows that, read the rest. */
    private void checkRanks(List<Seen> all) {
        if (!canShare(2)) {
            return;
        }
        List<Seen> shares = new ArrayList<>();
        List<Seen> trained = new ArrayList<>();
        List<Settled> ledgers = new ArrayList<>();
        for (int rank = 0; rank < 2; rank++) {
            Ledger ledger = new Ledger();
            List<Chunk<T>> chunks = read(new Topology(rank, 2), true, ledger);
            List<Seen> own = rowsOf(chunks);
            shares.addAll(own);
            trained.addAll(own.subList(0, own.size() / 2));
            settle(chunks, own.size() / 2, ledger);
            ledgers.add(stored(ledger.view().settled()).view().settled());
        }
        Checks.requireSame(sorted(all), sorted(shares), "The rows of two ranks together");
        int world = canShare(3) ? 3 : 1;
        for (int rank = 0; rank < world; rank++) {
            trained.addAll(rowsOf(read(new Topology(rank, world), true, stored(Merging.of(ledgers)))));
        }
        Checks.requireSame(sorted(all), sorted(trained), "The rows of two ranks, and then of " + world);
    }

    private boolean canShare(int world) {
        return !(source instanceof StoredSource<T> stored)
                || !stored.splitSource().keepsSplitsWhole()
                || stored.splitSource().splits().size() >= world;
    }

    private void checkClosingEarly() {
        SourceReader<T> reader = source.open(contextOf(Topology.SINGLE, true));
        try (reader) {
            var unused = drain(reader.read(0, new Ledger()).take(1));
        }
        reader.close();
    }

    /** Settles the first rows, and what the chunks that they fill have skipped. */
    private void settle(List<Chunk<T>> chunks, int rows, Ledger ledger) {
        int left = rows;
        for (Chunk<T> chunk : chunks) {
            if (left < chunk.size()) {
                ledger.settle(Chunk.of(
                        chunk.values().subList(0, left), chunk.origins().subList(0, left)));
                return;
            }
            ledger.settle(chunk);
            left -= chunk.size();
        }
    }

    private static Ledger stored(Settled settled) {
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        SettledJson.write(settled, json);
        return new Ledger(SourceLedger.of(SettledJson.read(json, false)));
    }

    private SourceContext contextOf(Topology topology, boolean shuffled) {
        return new SourceContext(
                topology,
                workers,
                WINDOW.rows(),
                true,
                shuffled ? Shuffle.of(1, 0).withWindow(WINDOW) : null,
                SourceContext.SplitUse.ANY,
                RowUse.WHOLE,
                MemoryBudget.defaultBytes());
    }

    private List<Chunk<T>> read(Topology topology, boolean shuffled, Ledger ledger) {
        try (SourceReader<T> reader = source.open(contextOf(topology, shuffled))) {
            return drain(reader.read(0, ledger));
        } catch (CompletionException e) {
            throw new AssertionError("Reading failed: " + e.getCause(), e.getCause());
        }
    }

    private List<Chunk<T>> drain(Source<Chunk<T>, NotUsed> chunks) {
        return chunks.runWith(Sink.seq(), system).toCompletableFuture().join();
    }

    private List<Seen> rowsOf(List<Chunk<T>> chunks) {
        return chunks.stream()
                .flatMap(chunk -> IntStream.range(0, chunk.size())
                        .mapToObj(row -> new Seen(
                                chunk.origins().get(row),
                                Checks.contentOf(chunk.values().get(row)))))
                .toList();
    }

    private static List<Seen> sorted(List<Seen> rows) {
        return rows.stream()
                .sorted(Comparator.comparing((Seen row) -> row.origin.split().name())
                        .thenComparingLong(row -> row.origin.offset()))
                .toList();
    }
}
