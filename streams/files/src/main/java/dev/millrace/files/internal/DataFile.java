package dev.millrace.files.internal;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Origin;
import dev.millrace.rows.Split;
import dev.millrace.sampling.internal.Seeds;
import dev.millrace.spi.InputFile;
import dev.millrace.streams.SourceException;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * A file as it was when the source was built.
 *
 * @param path where it is, for messages
 * @param modified a number that changes when it is written
 */
public record DataFile(String path, String name, long size, long modified, Contents contents) implements InputFile {
    private static final int END_BYTES = 1 << 16;

    /** Where a file's bytes come from. */
    public interface Contents {
        SeekableByteChannel open() throws IOException;

        /** A store that checks every read itself need not look. */
        boolean hasChanged(DataFile file) throws IOException;
    }

    private record Local(Path path) implements Contents {
        @Override
        public SeekableByteChannel open() throws IOException {
            return Files.newByteChannel(path);
        }

        @Override
        public boolean hasChanged(DataFile file) throws IOException {
            return !file.equals(of(path, file.name));
        }
    }

    static DataFile of(Path path, String name) throws IOException {
        return new DataFile(
                path.toString(),
                name,
                Files.size(path),
                Files.getLastModifiedTime(path).toMillis(),
                new Local(path));
    }

    @Override
    public String version() {
        return size + " bytes at " + modified;
    }

    @Override
    public SeekableByteChannel open() throws IOException {
        return contents.open();
    }

    /** Opens it at a byte. */
    public InputStream stream(long from) throws IOException {
        SeekableByteChannel channel = open();
        return Channels.newInputStream(from == 0 ? channel : channel.position(from));
    }

    /** Returns its first bytes, or all if it has fewer. */
    public byte[] start(int bytes) {
        try (InputStream in = stream(0)) {
            return in.readNBytes(bytes);
        } catch (IOException e) {
            throw cannotRead(e);
        }
    }

    public Split split() {
        return new Split(name, path + ", row ");
    }

    void checkUnchanged() {
        try {
            if (contents.hasChanged(this)) {
                throw changed(path);
            }
        } catch (IOException e) {
            throw cannotRead(e);
        }
    }

    /** Hashes the name, the size and both ends of the file: what a copy keeps, and another file is unlikely to share. */
    long fingerprint() {
        CRC32C checksum = new CRC32C();
        checksum.update(name.getBytes(StandardCharsets.UTF_8));
        checksum.update(start(END_BYTES));
        try (InputStream in = stream(Math.max(Math.min(size, END_BYTES), size - END_BYTES))) {
            checksum.update(in.readNBytes(END_BYTES));
        } catch (IOException e) {
            throw cannotRead(e);
        }
        return Seeds.mix(size, checksum.getValue());
    }

    public static SourceException changed(String path) {
        return new SourceException(path + " has changed since its schema was read; build the source again");
    }

    /** Says that it is no whole file of a format. */
    public SourceException isNo(String format, Exception cause) {
        return cause instanceof SourceException known
                ? known
                : new SourceException(
                        "Cannot read " + path + " as " + format + ": "
                                + (cause instanceof DataException
                                        ? cause.getMessage()
                                        : cause instanceof EOFException
                                                ? "it is cut short"
                                                : "it is damaged, or cannot be read: " + cause),
                        cause);
    }

    public SourceException cannotRead(Exception cause) {
        return new SourceException("Cannot read " + path + ": " + cause, cause);
    }

    public DataException badRow(long row, long line, String problem, @Nullable Throwable cause) {
        return DataException.at(new Origin(split(), row), path + ", line " + line, problem, cause);
    }
}
