package dev.millrace.loaders.internal.datasets;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.internal.StoredJson;
import dev.millrace.loaders.Dataset;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.codec.RowCodec;
import dev.millrace.rows.internal.codec.SchemaJson;
import dev.millrace.streams.SourceException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;

/**
 * Rows in a memory-mapped file. It holds a mark, each row behind its checksum, where each row ends, a JSON manifest, that
 * manifest's length, and the mark again.
 */
public final class CacheFile implements Dataset<Row> {
    static final String KIND = "cache";
    static final int FORMAT = 1;
    static final byte[] MAGIC = "Millrace cache\n".getBytes(StandardCharsets.US_ASCII);

    private static final long SEGMENT = 1L << 30;
    private static final int LARGE_ROW = 1 << 16;

    public final String stamp;
    /** A checksum of rows from all over the data, or empty if there is none. */
    public final String spread;

    private final Path file;
    private final int rows;
    private final long index;
    /** Each overlaps the next, so that any row lies wholly in the one where it starts. */
    private final List<ByteBuffer> segments = new ArrayList<>();

    private final NavigableMap<Long, RowCodec> codecs = new TreeMap<>();
    private final Schema schema;

    private CacheFile(Path file, FileChannel channel) throws IOException {
        this.file = file;
        long size = channel.size();
        for (long start = 0; start < size; start += SEGMENT) {
            segments.add(channel.map(FileChannel.MapMode.READ_ONLY, start, Math.min(size - start, Integer.MAX_VALUE)));
        }
        long end = size - MAGIC.length - Integer.BYTES;
        if (!slice(size - MAGIC.length, MAGIC.length).equals(ByteBuffer.wrap(MAGIC))) {
            throw new IndexOutOfBoundsException("it is cut short");
        }
        int length = slice(end, Integer.BYTES).getInt();
        JsonNode manifest = StoredJson.parse(
                StandardCharsets.UTF_8.decode(slice(end - length, length)).toString(), KIND, FORMAT);
        stamp = manifest.required("stamp").asText();
        spread = manifest.path("spread").asText("");
        rows = Math.toIntExact(StoredJson.count(manifest, "rows"));
        index = end - length - (long) Long.BYTES * rows;
        Schema last = Schema.empty();
        for (JsonNode run : manifest.required("runs")) {
            last = SchemaJson.schema(run.required("schema"));
            codecs.put(StoredJson.count(run, "from"), new RowCodec(last));
        }
        schema = last;
    }

    /** Returns nothing for a cache that is absent or not whole, and throws for a file that is no cache, so that it is not replaced. */
    public static Optional<CacheFile> open(Path file) throws IOException {
        if (!Files.exists(file)) {
            return Optional.empty();
        }
        try (FileChannel channel = FileChannel.open(file)) {
            ByteBuffer start = ByteBuffer.allocate(MAGIC.length);
            channel.read(start);
            if (!start.flip().equals(ByteBuffer.wrap(MAGIC, 0, start.limit()))) {
                throw new IOException("it is some other file; choose another name");
            }
            return Optional.of(new CacheFile(file, channel));
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            return Optional.empty();
        }
    }

    @Override
    public long size() {
        return rows;
    }

    @Override
    public Row get(long row) {
        return get(new long[] {row}).get(0);
    }

    @Override
    public Rows get(long[] indices) {
        List<ByteBuffer> encoded = bytesOf(indices);
        if (codecs.size() == 1 && (encoded.isEmpty() || encoded.get(0).remaining() < LARGE_ROW)) {
            return codecs.firstEntry().getValue().decode(encoded);
        }
        // Large rows get storage of their own, which a step can then read without another copy.
        Map<Long, List<Integer>> groups = IntStream.range(0, indices.length)
                .boxed()
                .collect(Collectors.groupingBy(i -> encoded.get(i).remaining() < LARGE_ROW
                        ? requireNonNull(codecs.floorKey(indices[i]))
                        : -1L - i));
        List<Rows> pieces = new ArrayList<>();
        int[] order = new int[indices.length];
        int next = 0;
        for (List<Integer> group : groups.values()) {
            pieces.add(requireNonNull(codecs.floorEntry(indices[group.get(0)]))
                    .getValue()
                    .decode(group.stream().map(encoded::get).toList())
                    .as(schema));
            for (int i : group) {
                order[i] = next++;
            }
        }
        return Rows.concat(pieces).select(order);
    }

    @Override
    public String identity() {
        return "%d cached rows #%08x"
                .formatted(rows, stamp.replaceFirst("\n.*\n", "").hashCode());
    }

    /** In three passes, so that the waits for memory overlap. */
    private List<ByteBuffer> bytesOf(long[] indices) {
        long[] starts = new long[indices.length];
        long[] ends = new long[indices.length];
        for (int i = 0; i < indices.length; i++) {
            starts[i] = indices[i] == 0 ? MAGIC.length : endOf(indices[i] - 1);
            ends[i] = endOf(indices[i]);
        }
        int[] checksums = new int[indices.length];
        for (int i = 0; i < indices.length; i++) {
            if (starts[i] < 0
                    || ends[i] > index
                    || ends[i] < starts[i]
                    || ends[i] - starts[i] < Integer.BYTES
                    || ends[i] - starts[i] > SEGMENT) {
                throw damagedAt(indices[i]);
            }
            checksums[i] = segments.get((int) (starts[i] / SEGMENT)).getInt((int) (starts[i] % SEGMENT));
        }
        List<ByteBuffer> encoded = new ArrayList<>(indices.length);
        CRC32C checksum = new CRC32C();
        for (int i = 0; i < indices.length; i++) {
            ByteBuffer bytes = slice(starts[i], (int) (ends[i] - starts[i]));
            checksum.reset();
            checksum.update(bytes.position(Integer.BYTES));
            if ((int) checksum.getValue() != checksums[i]) {
                throw damagedAt(indices[i]);
            }
            encoded.add(bytes.position(Integer.BYTES));
        }
        return encoded;
    }

    private SourceException damagedAt(long row) {
        return new SourceException(
                "The cache " + file + " is damaged at row " + row + "; delete it, and it is filled again");
    }

    private long endOf(long row) {
        long at = index + Long.BYTES * row;
        return segments.get((int) (at / SEGMENT)).getLong((int) (at % SEGMENT));
    }

    private ByteBuffer slice(long start, int length) {
        return segments.get((int) (start / SEGMENT)).slice((int) (start % SEGMENT), length);
    }
}
