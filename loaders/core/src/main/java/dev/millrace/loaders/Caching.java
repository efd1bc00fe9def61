package dev.millrace.loaders;

import dev.millrace.rows.Row;
import dev.millrace.rows.RowCodec;
import dev.millrace.rows.Rows;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.zip.CRC32C;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a loader's steps once, and keeps the rows as a dataset. Nothing is acknowledged. */
final class Caching {
    private static final Logger LOG = LoggerFactory.getLogger(DataLoader.class);

    private Caching() {}

    static Dataset<Row> inMemory(Settings settings) {
        List<Rows> batches = new ArrayList<>();
        try (Run run = new DataLoader(settings).open()) {
            run.browse().forEachRemaining(batch -> batches.add(batch.rows()));
        }
        return Dataset.of(Rows.concat(batches));
    }

    static Dataset<Row> inFile(Settings settings, Path file, String version) {
        try (Run run = new DataLoader(settings).open()) {
            Iterator<Batch> batches = run.browse();
            Rows first = batches.hasNext() ? batches.next().rows() : Rows.of(Map.of());
            // Code cannot be compared, but what it makes of the first rows can.
            CRC32C sample = new CRC32C();
            new RowCodec(first.schema()).encode(first).forEach(sample::update);
            String stamp = String.join(
                    "\n",
                    version,
                    run.contentVersion(),
                    new TreeMap<>(run.identity()).toString(),
                    first.schema().toString(),
                    Long.toHexString(sample.getValue()));
            Optional<CacheFile> existing = CacheFile.open(file).filter(cache -> cache.stamp.equals(stamp));
            if (existing.isPresent()) {
                return existing.get();
            }
            LOG.info("Filling the cache {}", file);
            try (CacheWriter writer = new CacheWriter(file)) {
                writer.add(first);
                while (batches.hasNext()) {
                    writer.add(batches.next().rows());
                }
                return writer.finish(stamp);
            }
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot use the cache " + file + ": " + e, e);
        }
    }
}
