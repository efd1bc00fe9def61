package dev.millrace.loaders.internal.datasets;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.POJONode;
import dev.millrace.internal.StoredJson;
import dev.millrace.internal.Temporaries;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.codec.RowCodec;
import dev.millrace.rows.internal.codec.SchemaJson;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.PrimitiveIterator;
import java.util.stream.LongStream;
import java.util.zip.CRC32C;

/** Writes a {@link CacheFile} under another name, and moves it into place once it is whole. */
public final class CacheWriter implements AutoCloseable {
    private final Path file;
    private final Path temporary;
    private final FileOutputStream raw;
    private final DataOutputStream out;
    private final LongStream.Builder ends = LongStream.builder();
    private final ObjectNode manifest = StoredJson.document(CacheFile.KIND, CacheFile.FORMAT);
    private Schema schema = Schema.empty();
    private long position = CacheFile.MAGIC.length;
    private int rows;

    public CacheWriter(Path file) throws IOException {
        this.file = file;
        Files.createDirectories(requireNonNull(file.toAbsolutePath().getParent()));
        temporary = Temporaries.beside(file);
        raw = new FileOutputStream(temporary.toFile());
        out = new DataOutputStream(new BufferedOutputStream(raw, 1 << 20));
        out.write(CacheFile.MAGIC);
    }

    public void add(Rows batch) throws IOException {
        // Types only widen, so each holds for a run of rows. A vocabulary only grows, and its latest form serves them
        // all.
        if (rows == 0 || !batch.schema().toString().equals(schema.toString())) {
            manifest.withArrayProperty("runs").addObject().put("from", rows);
        }
        if (rows == 0 || !batch.schema().equals(schema)) {
            ((ObjectNode) manifest.get("runs").get(manifest.get("runs").size() - 1)).putPOJO("schema", batch.schema());
            schema = batch.schema();
        }
        CRC32C checksum = new CRC32C();
        for (ByteBuffer row : new RowCodec(schema).encode(batch)) {
            checksum.reset();
            checksum.update(row.duplicate());
            out.writeInt((int) checksum.getValue());
            out.write(row.array(), row.arrayOffset(), row.limit());
            position += Integer.BYTES + row.limit();
            ends.add(position);
        }
        rows = Math.addExact(rows, batch.size());
    }

    /** Returns the rows, still under the other name. */
    public CacheFile finish(String stamp, String spread) throws IOException {
        for (PrimitiveIterator.OfLong each = ends.build().iterator(); each.hasNext(); ) {
            out.writeLong(each.nextLong());
        }
        manifest.get("runs")
                .forEach(run -> ((ObjectNode) run)
                        .set("schema", SchemaJson.write((Schema) ((POJONode) run.get("schema")).getPojo())));
        byte[] text = StoredJson.sealed(
                        manifest.put("stamp", stamp).put("spread", spread).put("rows", rows))
                .getBytes(StandardCharsets.UTF_8);
        out.write(text);
        out.writeInt(text.length);
        out.write(CacheFile.MAGIC);
        out.flush();
        raw.getFD().sync();
        out.close();
        return CacheFile.open(temporary).orElseThrow(() -> new IOException("what was written cannot be read"));
    }

    public CacheFile publish(String stamp) throws IOException {
        Files.move(temporary, file, StandardCopyOption.ATOMIC_MOVE);
        return CacheFile.open(file)
                .filter(cache -> cache.stamp.equals(stamp))
                .orElseThrow(() -> new IOException("another process is writing other rows to it"));
    }

    @Override
    public void close() throws IOException {
        try (raw) {
            Files.deleteIfExists(temporary);
        }
    }
}
