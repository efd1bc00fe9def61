package dev.millrace.loaders;

import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.internal.codec.RowCodec;
import dev.millrace.sampling.BatchSampler;
import dev.millrace.sampling.Sampler;
import dev.millrace.sampling.internal.FixedBatches;
import dev.millrace.streams.BadRecords;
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
import java.util.stream.LongStream;
import java.util.zip.CRC32C;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a loader's steps once, and keeps the rows as a dataset. Nothing is acknowledged. */
final class Caching {
    private static final Logger LOG = LoggerFactory.getLogger(DataLoader.class);
    private static final int SORTED_AT_ONCE = 128;
    private static final int SAMPLED_ROWS = 128;

    private Caching() {}

    static Dataset<Row> inMemory(Settings settings) {
        List<Rows> batches = new ArrayList<>();
        SplitOrder order = new SplitOrder(settings.input());
        try (Run run = new DataLoader(settings).open()) {
            run.browse().forEachRemaining(batch -> batches.add(order.note(batch.rows())));
        }
        Rows rows = Rows.concat(batches);
        return Dataset.of(order.isAsRead() ? rows : rows.select(order.rows()));
    }

    static Dataset<Row> inFile(Settings settings, Path file, String version) {
        try (Run run = new DataLoader(settings).open()) {
            Iterator<Batch> batches = run.browse();
            Rows first = batches.hasNext() ? batches.next().rows() : Rows.of(Map.of());
            String stamp = stamp(run, first, version);
            String spread = spreadSample(settings);
            Optional<CacheFile> existing = CacheFile.open(file)
                    .filter(cache ->
                            cache.stamp.equals(stamp) && (cache.spread.isEmpty() || cache.spread.equals(spread)));
            if (existing.isPresent()) {
                return existing.get();
            }
            LOG.info("Filling the cache {}", file);
            SplitOrder order = new SplitOrder(settings.input());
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

    private static String stamp(Run run, Rows first, String version) {
        // Code cannot be compared, but what it makes of the first rows can.
        Map<String, String> identity = new TreeMap<>(run.identity());
        identity.put("row steps", run.settings.transforms().describeRowSteps());
        if (!run.settings.badRecords().equals(BadRecords.FAIL)) {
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

    /** Returns a checksum of what the steps make of rows from all over a dataset. A stream's own version covers all its rows. */
    private static String spreadSample(Settings settings) {
        if (!(settings.input() instanceof Input.Indexed input && input.batchSampler() instanceof FixedBatches all)) {
            return "";
        }
        long size = all.sampler().length().count();
        long count = Math.min(size, SAMPLED_ROWS);
        long[] indices = LongStream.range(0, count)
                .map(i -> i == count - 1 ? size - 1 : size / count * i + size % count * i / count)
                .map(position -> all.sampler().indices(0, position).nextLong())
                .toArray();
        Settings sampled = settings.with(new Input.Indexed(
                        input.dataset(), BatchSampler.of(Sampler.of(indices), SAMPLED_ROWS), false, null))
                .forLooking();
        try (Run run = new DataLoader(sampled).open()) {
            Iterator<Batch> batches = run.browse();
            return checksumOf(batches.hasNext() ? batches.next().rows() : Rows.of(Map.of()));
        }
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
