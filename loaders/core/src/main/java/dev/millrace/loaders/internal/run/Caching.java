package dev.millrace.loaders.internal.run;

import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.internal.datasets.CacheFile;
import dev.millrace.loaders.internal.datasets.CacheWriter;
import dev.millrace.loaders.internal.plan.Plan;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.internal.codec.RowCodec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.zip.CRC32C;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a loader's steps once, and keeps the rows as a dataset. Nothing is acknowledged. */
public final class Caching {
    private static final Logger LOG = LoggerFactory.getLogger(DataLoader.class);
    private static final int SORTED_AT_ONCE = 128;
    private static final int SAMPLED_ROWS = 128;

    private Caching() {}

    public static Dataset<Row> inMemory(Plan plan) {
        List<Rows> batches = new ArrayList<>();
        SplitOrder order = new SplitOrder(plan.input());
        try (OpenRun run = open(plan)) {
            run.browse().forEachRemaining(batch -> batches.add(order.note(batch.rows())));
        }
        Rows rows = Rows.concat(batches);
        return Dataset.of(order.isAsRead() ? rows : rows.select(order.rows()));
    }

    public static Dataset<Row> inFile(Plan plan, Path file, String version) {
        try (OpenRun run = open(plan)) {
            Iterator<Batch> batches = run.browse();
            Rows first = batches.hasNext() ? batches.next().rows() : Rows.of(Map.of());
            String stamp = stamp(run, first, version);
            String spread = spreadSample(plan);
            Optional<CacheFile> existing = CacheFile.open(file)
                    .filter(cache ->
                            cache.stamp.equals(stamp) && (cache.spread.isEmpty() || cache.spread.equals(spread)));
            if (existing.isPresent()) {
                return existing.get();
            }
            LOG.info("Filling the cache {}", file);
            SplitOrder order = new SplitOrder(plan.input());
            try (CacheWriter writer = new CacheWriter(file)) {
                writer.add(order.note(first));
                while (batches.hasNext()) {
                    writer.add(order.note(batches.next().rows()));
                }
                CacheFile asRead = writer.finish(stamp, spread);
                return order.isAsRead() ? writer.publish(stamp) : sorted(asRead, order.rows(), file);
            }
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot use the cache " + file + ": " + e, e);
        }
    }

    private static String stamp(OpenRun run, Rows first, String version) {
        // Code cannot be compared, but what it makes of the first rows can.
        Map<String, String> identity = new TreeMap<>(run.positions().identity());
        identity.put("row steps", run.plan().fingerprint().rowSteps());
        if (run.plan().isTolerant()) {
            identity.put("bad records", "left out");
        }
        return String.join(
                "\n",
                version,
                run.contentVersion(),
                identity.toString(),
                first.schema().toString(),
                checksumOf(first));
    }

    /** Returns a checksum of what the steps make of rows from all over, unless the input's own version covers all its rows. */
    private static String spreadSample(Plan plan) {
        return plan.input()
                .sample(SAMPLED_ROWS)
                .map(sample -> {
                    try (OpenRun run = open(plan.with(sample).forLooking())) {
                        Iterator<Batch> batches = run.browse();
                        return checksumOf(batches.hasNext() ? batches.next().rows() : Rows.of(Map.of()));
                    }
                })
                .orElse("");
    }

    private static OpenRun open(Plan plan) {
        return new OpenRun(plan, Positions.Start.atEpoch(0));
    }

    private static String checksumOf(Rows rows) {
        CRC32C checksum = new CRC32C();
        new RowCodec(rows.schema()).encode(rows).forEach(checksum::update);
        return Long.toHexString(checksum.getValue());
    }

    private static CacheFile sorted(CacheFile asRead, int[] order, Path file) throws IOException {
        try (CacheWriter writer = new CacheWriter(file)) {
            for (int from = 0; from < order.length; from += SORTED_AT_ONCE) {
                int count = Math.min(SORTED_AT_ONCE, order.length - from);
                writer.add(asRead.get(
                        Arrays.stream(order, from, from + count).asLongStream().toArray()));
            }
            var unused = writer.finish(asRead.stamp, asRead.spread);
            return writer.publish(asRead.stamp);
        }
    }
}
