package dev.millrace.internal;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/** A zip file of named parts with a manifest, written atomically and checked whole before it is read. */
public final class Archive implements AutoCloseable {
    private final ZipFile zip;
    private final JsonNode manifest;

    /** Writes one entry. */
    @FunctionalInterface
    public interface Writer {
        void write(DataOutputStream out) throws IOException;
    }

    private Archive(ZipFile zip, String kind, int format) throws IOException {
        this.zip = zip;
        for (ZipEntry entry : Collections.list(zip.entries())) {
            try (CheckedInputStream in = new CheckedInputStream(zip.getInputStream(entry), new CRC32())) {
                in.transferTo(OutputStream.nullOutputStream());
                if (in.getChecksum().getValue() != entry.getCrc()) {
                    throw new ZipException("the checksum of " + entry.getName() + " is wrong");
                }
            }
        }
        manifest = StoredJson.parse(text(kind + ".json"), kind, format);
        for (JsonNode name : manifest.path("entries")) {
            read(name.asText()).close();
        }
    }

    /** Throws a {@link ZipException} or an {@link java.io.EOFException} if the file is damaged. */
    public static Archive open(Path file, String kind, int format) throws IOException {
        ZipFile zip = new ZipFile(file.toFile());
        try {
            return new Archive(zip, kind, format);
        } catch (IOException | RuntimeException e) {
            zip.close();
            throw e;
        }
    }

    /** Leaves either the old file or the whole new one. {@code manifest} is from {@link StoredJson#document}. */
    public static void write(Path file, Path temporary, ObjectNode manifest, Map<String, Writer> parts)
            throws IOException {
        Map<String, Writer> entries = new TreeMap<>(parts);
        entries.keySet().forEach(manifest.putArray("entries")::add);
        entries.put(manifest.get("millrace").asText() + ".json", ofText(StoredJson.text(manifest)));
        Temporaries.replace(file, temporary, out -> write(out, entries));
    }

    private static void write(OutputStream out, Map<String, Writer> entries) throws IOException {
        ZipOutputStream zip = new ZipOutputStream(out);
        zip.setLevel(Deflater.NO_COMPRESSION); // Weights do not compress, and trying is slow.
        for (Map.Entry<String, Writer> entry : entries.entrySet()) {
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

    public static Writer ofText(String text) {
        return out -> out.write(text.getBytes(StandardCharsets.UTF_8));
    }

    public JsonNode manifest() {
        return manifest;
    }

    public boolean has(String name) {
        return zip.getEntry(name) != null;
    }

    public DataInputStream read(String name) throws IOException {
        return read(zip, name);
    }

    private static DataInputStream read(ZipFile zip, String name) throws IOException {
        ZipEntry entry = zip.getEntry(name);
        if (entry == null) {
            throw new ZipException("it has no " + name);
        }
        return new DataInputStream(new BufferedInputStream(zip.getInputStream(entry)));
    }

    public String text(String name) throws IOException {
        return text(zip, name);
    }

    private static String text(ZipFile zip, String name) throws IOException {
        try (InputStream in = read(zip, name)) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8);
        }
    }

    @Override
    public void close() throws IOException {
        zip.close();
    }

    /** Reads only the manifest, and checks nothing else. */
    public static JsonNode manifestOf(Path file, String kind, int format) throws IOException {
        try (ZipFile zip = new ZipFile(file.toFile())) {
            return StoredJson.parse(text(zip, kind + ".json"), kind, format);
        }
    }
}
