package dev.millrace.vision;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.Split;
import dev.millrace.sampling.internal.Seeds;
import dev.millrace.spi.SplitInfo;
import dev.millrace.spi.SplitReader;
import dev.millrace.spi.SplitSource;
import dev.millrace.streams.RowFunction;
import dev.millrace.streams.SourceContext;
import dev.millrace.streams.SourceException;
import dev.millrace.streams.SourceReader;
import dev.millrace.streams.StoredSource;
import dev.millrace.vision.internal.shards.TarShard;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Tar files in the WebDataset convention: members whose names agree up to the first dot of the file name make one row. It has the
 * column {@code key} and one for each field. {@code cls} is a number, {@code txt} and {@code json} are text, and others are bytes.
 *
 * <p>Naming the fields is what tells a whole row from half of one. Shards are read in the order given unless the loader shuffles, and go to ranks in turn.
 */
public final class TarShards implements StoredSource<Map<String, Object>> {
    /** A guess that is rather too large, so that a window has samples of every open shard. */
    private static final int SAMPLE_BYTES = 256 << 10;

    private final List<String> names;
    private final RowFunction<String, InputStream> opener;
    private final Set<String> fields;
    private final Stamps stamps;
    private final boolean dealt;

    /** What can be told about files without reading them. Saved state outlives copying, and so compares only sizes. */
    private record Stamps(long bytes, long modified) {}

    private TarShards(
            List<String> names,
            RowFunction<String, InputStream> opener,
            Set<String> fields,
            Stamps stamps,
            boolean dealt) {
        if (names.isEmpty() || fields.isEmpty() || fields.contains(TarShard.KEY)) {
            throw new IllegalArgumentException("Name at least one shard, and fields such as \"jpg\" and \"cls\", got "
                    + names.size() + " and " + fields);
        }
        this.names = List.copyOf(names);
        this.opener = opener;
        this.fields = fields;
        this.stamps = stamps;
        this.dealt = dealt;
    }

    /** Reads files, which may be compressed with gzip. */
    public static TarShards of(List<Path> shards, String... fields) {
        Map<String, Path> byName = new HashMap<>();
        long bytes = 0;
        long modified = 0;
        for (Path shard : shards) {
            if (!byName.computeIfAbsent(shard.toString(), unused -> shard).equals(shard)) {
                throw new IllegalArgumentException("Two file systems have a shard named " + shard + "; rename one");
            }
            try {
                bytes = Seeds.mix(bytes, Files.size(shard));
                modified = Seeds.mix(modified, Files.getLastModifiedTime(shard).toMillis());
            } catch (IOException e) {
                throw new SourceException("Cannot read " + shard + ": " + e, e);
            }
        }
        return new TarShards(
                shards.stream().map(Path::toString).toList(),
                name -> Files.newInputStream(requireNonNull(byName.get(name))),
                lowerCase(fields),
                new Stamps(bytes, modified),
                false);
    }

    /** Reads what {@code opener} gives for each name, such as an object in a store. Millrace closes the streams. */
    public static TarShards of(List<String> names, RowFunction<String, InputStream> opener, String... fields) {
        return new TarShards(names, opener, lowerCase(fields), new Stamps(0, 0), false);
    }

    /** Gives ranks the rows of every shard in turn, for when there are few shards. Each rank then reads them all. */
    public TarShards dealingRows() {
        return new TarShards(names, opener, fields, stamps, true);
    }

    @Override
    public SourceReader<Map<String, Object>> open(SourceContext context) {
        int world = context.topology().worldSize();
        if (!dealt && names.size() < world && !context.wholeSplits()) {
            throw new SourceException(names.size() + " shards cannot go to " + world + " ranks; use dealingRows()");
        }
        return StoredSource.super.open(context);
    }

    @Override
    public SplitSource<Map<String, Object>> splitSource() {
        return new Shards();
    }

    private final class Shards implements SplitSource<Map<String, Object>> {
        private static final String SPLIT = "shard ";

        @Override
        public List<SplitInfo> splits() {
            return IntStream.range(0, names.size())
                    .mapToObj(shard -> SplitInfo.named(SPLIT + shard).withPlace(names.get(shard) + ", sample "))
                    .toList();
        }

        @Override
        public SplitReader<Map<String, Object>> open(SplitInfo split, long from, long to) {
            String name = names.get(Integer.parseInt(split.name().substring(SPLIT.length())));
            return new TarShard(name, opener, fields, new Split(split.name(), split.place()));
        }

        @Override
        public boolean numbersRows() {
            return true;
        }

        @Override
        public boolean keepsSplitsWhole() {
            return !dealt;
        }

        @Override
        public long bytesInRow() {
            return SAMPLE_BYTES;
        }

        @Override
        public Map<String, String> identity() {
            List<String> files = names.stream()
                    .map(name -> name.replaceFirst("(?s).*[/\\\\]", ""))
                    .toList();
            return Map.of(
                    "shards", "%d #%08x".formatted(names.size(), files.hashCode()),
                    "sizes", "#%016x".formatted(stamps.bytes),
                    "fields", fields + (dealt ? ", dealt" : ""));
        }

        @Override
        public String contentVersion() {
            return identity().get("shards") + fields + stamps;
        }

        @Override
        public String toString() {
            return TarShards.this.toString();
        }
    }

    @Override
    public String toString() {
        return names.size() + " tar shards";
    }

    private static Set<String> lowerCase(String... fields) {
        return Stream.of(fields)
                .map(field -> field.toLowerCase(Locale.ROOT))
                .collect(Collectors.toCollection(TreeSet::new));
    }
}
