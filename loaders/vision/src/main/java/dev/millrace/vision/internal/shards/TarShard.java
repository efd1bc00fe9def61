package dev.millrace.vision.internal.shards;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Origin;
import dev.millrace.rows.Split;
import dev.millrace.spi.Block;
import dev.millrace.spi.RowSink;
import dev.millrace.spi.SplitReader;
import dev.millrace.streams.RowFunction;
import dev.millrace.streams.SourceException;
import dev.millrace.vision.ImageFolder;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.zip.GZIPInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Reads one shard. A sample's offset is its place among those that are complete; the incomplete ones come last, as bad records. */
public final class TarShard implements SplitReader<Map<String, Object>> {
    public static final String KEY = "key";

    private static final long MAX_WAITING_BYTES = 256L << 20;
    private static final int MAX_WAITING_SAMPLES = 1 << 20;
    private static final long BLOCK_BYTES = 1L << 20;
    private static final int BLOCK_ROWS = 16;
    private static final Pattern MEMBER = Pattern.compile("(?s)(?:\\./)?((?:.*/)?[^/.]+)\\.([^/]+)");

    private final String name;
    private final Set<String> fields;
    private final Split split;
    private final RowFunction<String, InputStream> opener;
    private @Nullable WholeTar opened;
    private final Map<String, Map<String, byte[]>> waiting = new LinkedHashMap<>();
    private long waitingBytes;

    /** The hashes of the keys that have had a named field. */
    private final RoaringBitmap seen = new RoaringBitmap();

    private long offset;
    private boolean ended;

    public TarShard(String name, RowFunction<String, InputStream> opener, Set<String> fields, Split split) {
        this.name = name;
        this.fields = fields;
        this.split = split;
        this.opener = opener;
    }

    private WholeTar open() {
        try {
            InputStream in = new BufferedInputStream(opener.apply(name), 1 << 16);
            try {
                PushbackInputStream bytes = new PushbackInputStream(in, 2);
                byte[] start = bytes.readNBytes(2);
                bytes.unread(start);
                // No tar starts as gzip does, and a download often loses or keeps the wrong ending.
                return new WholeTar(
                        GzipCompressorInputStream.matches(start, start.length)
                                ? new GZIPInputStream(bytes, 1 << 16)
                                : bytes);
            } catch (IOException e) {
                in.close();
                throw e;
            }
        } catch (Exception e) {
            throw cannotRead(e);
        }
    }

    @Override
    public @Nullable Block<Map<String, Object>> next() {
        List<Map.Entry<String, Map<String, byte[]>>> samples = new ArrayList<>();
        long bytes = 0;
        while (samples.size() < BLOCK_ROWS && bytes < BLOCK_BYTES) {
            String key = nextKey();
            if (key == null) {
                break;
            }
            Map<String, byte[]> members = requireNonNull(waiting.remove(key));
            long size =
                    members.values().stream().mapToLong(member -> member.length).sum();
            waitingBytes -= size;
            bytes += size;
            samples.add(Map.entry(key, members));
        }
        offset += samples.size();
        return samples.isEmpty() ? null : new Samples(this, offset - samples.size(), samples, bytes);
    }

    private record Samples(TarShard shard, long from, List<Map.Entry<String, Map<String, byte[]>>> samples, long bytes)
            implements Block<Map<String, Object>> {
        @Override
        public long to() {
            return from + samples.size();
        }

        @Override
        public void decode(LongPredicate wanted, RowSink<Map<String, Object>> out) {
            LongStream.range(from, to()).filter(wanted).forEach(offset -> {
                var sample = samples.get((int) (offset - from));
                try {
                    out.row(offset, shard.row(sample.getKey(), sample.getValue()));
                } catch (DataException | NumberFormatException | CharacterCodingException e) {
                    Origin origin = new Origin(shard.split, offset);
                    out.bad(
                            offset,
                            new DataException(origin, sample.getKey() + ": " + e.getMessage(), e),
                            sample.getValue());
                }
            });
        }
    }

    private Map<String, Object> row(String key, Map<String, byte[]> members) throws CharacterCodingException {
        if (members.isEmpty()) {
            throw new DataException("the sample has none of the fields " + fields
                    + "; a field is all of a file's name after its first dot");
        }
        if (members.size() < fields.size()) {
            throw new DataException("the sample has only " + members.keySet() + " of the fields " + fields);
        }
        Map<String, Object> row = new HashMap<>(members);
        for (String field : fields) {
            if (field.matches("(.*\\.)?(cls|txt|json)")) {
                String text = StandardCharsets.UTF_8
                        .newDecoder()
                        .decode(ByteBuffer.wrap(members.get(field)))
                        .toString();
                row.put(field, field.endsWith("cls") ? (Object) Long.valueOf(text.strip()) : text);
            }
        }
        row.put(KEY, key);
        return row;
    }

    /** Reads until a sample is complete. At the end it returns the incomplete ones, and then null. */
    private @Nullable String nextKey() {
        WholeTar tar = opened != null ? opened : open();
        opened = tar;
        try {
            for (TarArchiveEntry entry; !ended && (entry = tar.getNextEntry()) != null; ) {
                Matcher member = MEMBER.matcher(entry.getName());
                if (entry.isDirectory() || !member.matches()) {
                    continue;
                }
                String field = member.group(2).toLowerCase(Locale.ROOT);
                if (!fields.contains(field)) {
                    // A picture under another extension is a sample that would go missing; a README is not.
                    if (resemblesAField(field)
                            && !seen.contains(member.group(1).hashCode())
                            && waiting.size() < MAX_WAITING_SAMPLES) {
                        waiting.computeIfAbsent(member.group(1), unused -> new TreeMap<>());
                    }
                    continue;
                }
                seen.add(member.group(1).hashCode());
                if (entry.isLink() || entry.isSymbolicLink()) {
                    throw new IOException(
                            entry.getName() + " is a link; write the shard with tar --dereference --hard-dereference");
                }
                waitingBytes += entry.getRealSize();
                if (waitingBytes > MAX_WAITING_BYTES || waiting.size() > MAX_WAITING_SAMPLES) {
                    throw new IOException("over 256 MiB of samples wait for one of the fields " + fields
                            + "; check those, or write the shard with tar --sort=name");
                }
                Map<String, byte[]> members = waiting.computeIfAbsent(member.group(1), unused -> new TreeMap<>());
                if (members.put(field, tar.readAllBytes()) != null) {
                    throw new IOException("it has " + entry.getName() + " twice");
                }
                if (members.size() == fields.size()) {
                    return member.group(1);
                }
            }
            if (!ended && seen.isEmpty()) {
                throw new IOException("it has no member with one of the fields " + fields);
            }
        } catch (IOException e) {
            throw cannotRead(e);
        }
        ended = true;
        return waiting.keySet().stream().findFirst().orElse(null);
    }

    private boolean resemblesAField(String other) {
        return fields.stream()
                .anyMatch(field -> other.endsWith("." + field)
                        || (ImageFolder.isImage("." + field) && ImageFolder.isImage("." + other)));
    }

    private SourceException cannotRead(Exception cause) {
        return new SourceException("Cannot read the shard " + name + ": " + cause, cause);
    }

    @Override
    public void close() {
        try (WholeTar tar = opened) {
            opened = null;
        } catch (IOException e) {
            throw cannotRead(e);
        }
    }
}
