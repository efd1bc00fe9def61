package dev.millrace.loaders;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.internal.StoredJson;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/**
 * One saved moment of training: a loader's state and the user's named parts, such as weights. It is one zip file, in which
 * every entry has a checksum.
 */
public final class Checkpoint {
    private static final String KIND = "checkpoint";
    private static final int FORMAT = 1;
    private static final String MANIFEST = "checkpoint.json";
    private static final String STATE = "state.json";
    private static final String PARTS = "parts/";

    private final Path file;
    private final long step;
    private final LoaderState state;

    /** Writes one part. */
    @FunctionalInterface
    public interface PartWriter {
        void write(DataOutputStream out) throws IOException;
    }

    /** Reads one part. */
    @FunctionalInterface
    public interface PartReader<T> {
        T read(DataInputStream in) throws IOException;
    }

    Checkpoint(Path file, long step, LoaderState state) {
        this.file = file;
        this.step = step;
        this.state = state;
    }

    /**
     * Opens a checkpoint file, and checks all of it. This takes no lock, so it works beside a running trainer.
     *
     * @throws UncheckedIOException if the file is damaged or cannot be read
     */
    public static Checkpoint open(Path file) {
        try (ZipFile zip = new ZipFile(file.toFile())) {
            for (ZipEntry entry : Collections.list(zip.entries())) {
                try (CheckedInputStream in = new CheckedInputStream(zip.getInputStream(entry), new CRC32())) {
                    in.transferTo(OutputStream.nullOutputStream());
                    if (in.getChecksum().getValue() != entry.getCrc()) {
                        throw new ZipException("the checksum of " + entry.getName() + " is wrong");
                    }
                }
            }
            JsonNode manifest = StoredJson.parse(text(zip, MANIFEST), KIND, FORMAT);
            for (JsonNode part : manifest.path("parts")) {
                entry(zip, PARTS + part.asText());
            }
            return new Checkpoint(file, StoredJson.count(manifest, "step"), LoaderState.fromJson(text(zip, STATE)));
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read the checkpoint " + file + ": " + e.getMessage(), e);
        }
    }

    /** Returns the number of training steps that it includes. */
    public long step() {
        return step;
    }

    public LoaderState state() {
        return state;
    }

    public Path file() {
        return file;
    }

    public <T> T read(String part, PartReader<T> reader) {
        try (ZipFile zip = new ZipFile(file.toFile());
                DataInputStream in =
                        new DataInputStream(new BufferedInputStream(zip.getInputStream(entry(zip, PARTS + part))))) {
            return reader.read(in);
        } catch (IOException e) {
            throw new UncheckedIOException(
                    "Cannot read " + part + " of the checkpoint " + file + ": " + e.getMessage(), e);
        }
    }

    /** Writes the checkpoint's bytes, and leaves the stream open. */
    void writeTo(OutputStream out, Map<String, PartWriter> parts) throws IOException {
        ZipOutputStream zip = new ZipOutputStream(new BufferedOutputStream(out, 1 << 16));
        zip.setLevel(Deflater.NO_COMPRESSION); // Weights do not compress, and trying is slow.
        ObjectNode manifest = StoredJson.document(KIND, FORMAT).put("step", step);
        new TreeSet<>(parts.keySet()).forEach(manifest.putArray("parts")::add);
        Map<String, PartWriter> entries = new TreeMap<>();
        parts.forEach((name, part) -> entries.put(PARTS + name, part));
        entries.put(MANIFEST, data -> data.write(manifest.toString().getBytes(StandardCharsets.UTF_8)));
        entries.put(STATE, data -> data.write(state.toJson().getBytes(StandardCharsets.UTF_8)));
        for (Map.Entry<String, PartWriter> entry : entries.entrySet()) {
            zip.putNextEntry(new ZipEntry(entry.getKey()));
            DataOutputStream data = new DataOutputStream(new BufferedOutputStream(zip) {
                @Override
                public void close() throws IOException {
                    flush(); // A user's writer may close what it is given.
                }
            });
            entry.getValue().write(data);
            data.flush();
        }
        zip.finish();
        zip.flush();
    }

    private static String text(ZipFile zip, String name) throws IOException {
        try (InputStream in = zip.getInputStream(entry(zip, name))) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8);
        }
    }

    private static ZipEntry entry(ZipFile zip, String name) throws ZipException {
        ZipEntry entry = zip.getEntry(name);
        if (entry == null) {
            throw new ZipException("it has no " + name);
        }
        return entry;
    }

    @Override
    public String toString() {
        return file.toString();
    }
}
