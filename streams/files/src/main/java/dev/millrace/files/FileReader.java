package dev.millrace.files;

import static java.util.Objects.requireNonNull;

import akka.NotUsed;
import akka.stream.javadsl.Source;
import dev.millrace.rows.Row;
import dev.millrace.rows.Split;
import dev.millrace.sampling.Length;
import dev.millrace.sampling.Seeds;
import dev.millrace.sampling.Topology;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Interleaving;
import dev.millrace.streams.Ledger;
import dev.millrace.streams.Shuffle;
import dev.millrace.streams.SourceContext;
import dev.millrace.streams.SourceReader;
import dev.millrace.streams.SourceStatus;
import dev.millrace.streams.StageTimes;
import dev.millrace.streams.Stages;
import dev.millrace.streams.Window;
import dev.millrace.streams.Workers;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.LongPredicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An open file source. One thread of its own cuts the files into blocks, and the workers decode them. */
final class FileReader implements SourceReader<Row> {
    private static final Logger LOG = LoggerFactory.getLogger(FileSource.class);
    private static final int READS_QUEUED = 4;
    /** A guess, for a file whose rows have not been counted. */
    private static final int GZIPPED_ROW_BYTES = 32;

    private static final int SHORTEST_TURN = 16;
    private static final long OPEN_BYTES = 160L << 20;

    private final StageTimes.Clock clock;
    private final List<DataFile> files;
    private final Table table;
    private final FileOptions options;
    private final SourceContext context;
    private final Table.Opener opener;
    private final Workers io = Workers.start(1);

    /** Touched only on {@link #io}, until that is closed. */
    private @Nullable Interleaving<FileBlock> current;

    FileReader(List<DataFile> files, Table table, FileOptions options, SourceContext context) {
        this.options = options;
        this.files = files;
        this.table = table;
        this.context = context;
        clock = context.workers().times().of("read");
        opener = table.connect();
        warnOfLargeGzip();
    }

    private void warnOfLargeGzip() {
        Shuffle shuffle = context.shuffle();
        if (shuffle != null && files.size() < Interleaving.SPLITS_AT_ONCE / 2) {
            int window = shuffle.window().rows();
            files.stream()
                    .filter(file -> TextInput.isGzip(file)
                            && (table.rows(file).isExact()
                                            ? table.rows(file).count()
                                            : file.bytes() / GZIPPED_ROW_BYTES)
                                    > 2L * window)
                    .findFirst()
                    .ifPresent(file -> LOG.warn(
                            "{} can only be read from its start, so shuffle mixes just {} neighbouring rows at a time. If it is sorted, put cache() before shuffle",
                            file.path(),
                            window));
        }
    }

    @Override
    public Source<Chunk<Row>, NotUsed> read(long epoch, Ledger ledger) {
        Ledger settled = ledger.copy();
        var cursor = new Interleaving<>(
                files, context.shuffle(), epoch, turns(), file -> new BlockCursor(file, table, opener, settled));
        io.execute(() -> replaceCursor(cursor));
        // Several reads are queued, so that the reading thread never waits for the stream to ask again.
        return Source.repeat(cursor)
                .mapAsync(READS_QUEUED, this::nextBlock)
                .takeWhile(Read::isSomething)
                .takeWhile(read -> read.failure == null, true)
                .via(Stages.parallel(context.workers(), "decode", read -> {
                    FileBlock block = read.orThrow();
                    return block.decode(wanted(block, settled), context.tolerant());
                }));
    }

    @Override
    public String contentVersion() {
        return options.describe(table.schema())
                + files.stream().mapToLong(DataFile::modified).reduce(0, Seeds::mix);
    }

    @Override
    public SourceStatus status() {
        return new SourceStatus("the disk", OptionalLong.empty(), 0);
    }

    @Override
    public Map<String, String> identity() {
        long fingerprint = files.stream().mapToLong(DataFile::fingerprint).reduce(0, Seeds::mix);
        String names = files.get(0).split().name() + (files.size() == 1 ? "" : " and " + (files.size() - 1) + " more");
        Map<String, String> identity = new TreeMap<>(Map.of(
                "files",
                "%s (%d bytes, #%016x)"
                        .formatted(
                                names, files.stream().mapToLong(DataFile::bytes).sum(), fingerprint),
                "schema",
                "[" + table.schema() + "]"));
        options.describeRows().ifPresent(rows -> identity.put("reading", rows));
        return identity;
    }

    /** Turns are as long as lets one shuffle window hold one of every open file. */
    private Interleaving.Turns turns() {
        Shuffle shuffle = context.shuffle();
        Window window = shuffle == null ? Window.DEFAULT : shuffle.window();
        DataFile file = files.get(0);
        Length rows = table.rows(file);
        long bytesInRow = rows.isExact() ? 1 + file.bytes() / Math.max(1, rows.count()) : 1;
        int atOnce = Interleaving.SPLITS_AT_ONCE;
        while (atOnce > 1 && atOnce * table.bytesToOpen() > OPEN_BYTES) {
            atOnce /= 2;
        }
        return new Interleaving.Turns(
                atOnce, Math.max(SHORTEST_TURN, Math.min(window.rows(), window.bytes() / bytesInRow) / atOnce));
    }

    private LongPredicate wanted(FileBlock block, Ledger settled) {
        Split split = block.file().split();
        Topology topology = context.topology();
        long untouched = settled.untouchedFrom(split);
        return offset -> (topology.worldSize() == 1 || split.owner(offset, topology.worldSize()) == topology.rank())
                && (offset >= untouched || !settled.isSettled(split, offset));
    }

    private CompletionStage<Read> nextBlock(Interleaving<FileBlock> cursor) {
        Supplier<Read> read = () -> new Read(cursor.equals(current) ? cursor.next() : null, null);
        return CompletableFuture.supplyAsync(() -> clock.time(read), io)
                .exceptionally(failure -> new Read(null, failure.getCause()));
    }

    /** A failure travels as a value, so that it cannot overtake the blocks before it. */
    private record Read(@Nullable FileBlock block, @Nullable Throwable failure) {
        boolean isSomething() {
            return block != null || failure != null;
        }

        FileBlock orThrow() {
            if (failure instanceof Error error) {
                throw error;
            }
            if (failure != null) {
                throw (RuntimeException) failure;
            }
            return requireNonNull(block);
        }
    }

    private synchronized void replaceCursor(@Nullable Interleaving<FileBlock> cursor) {
        try (Interleaving<FileBlock> previous = current) {
            current = cursor;
        }
    }

    @Override
    public void close() {
        try (opener) {
            io.close();
            replaceCursor(null);
        }
    }
}
