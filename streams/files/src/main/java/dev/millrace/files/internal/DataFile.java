package dev.millrace.files.internal;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Origin;
import dev.millrace.rows.Split;
import dev.millrace.sampling.Seeds;
import dev.millrace.spi.InputFile;
import dev.millrace.streams.SourceException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.SeekableByteChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** A file as it was when the source was built. */
public record DataFile(Path path, String name, long size, long modified) implements InputFile {
    private static final int END_BYTES = 1 << 16;

    static DataFile of(Path path, String name) throws IOException {
        return new DataFile(
                path, name, Files.size(path), Files.getLastModifiedTime(path).toMillis());
    }

    @Override
    public String version() {
        return size + " bytes at " + modified;
    }

    @Override
    public SeekableByteChannel open() throws IOException {
        return Files.newByteChannel(path);
    }

    public Split split() {
        return new Split(name, path + ", row ");
    }

    void checkUnchanged() {
        try {
            if (!equals(of(path, name))) {
                throw new SourceException(path + " has changed since its schema was read; build the source again");
            }
        } catch (IOException e) {
            throw cannotRead(e);
        }
    }

    /** Hashes the name, the size and both ends of the file: what a copy keeps, and another file is unlikely to share. */
    long fingerprint() {
        CRC32C checksum = new CRC32C();
        checksum.update(name.getBytes(StandardCharsets.UTF_8));
        try (InputStream in = Files.newInputStream(path)) {
            checksum.update(in.readNBytes(END_BYTES));
            in.skipNBytes(Math.max(0, size - 2L * END_BYTES));
            checksum.update(in.readNBytes(END_BYTES));
        } catch (IOException e) {
            throw cannotRead(e);
        }
        return Seeds.mix(size, checksum.getValue());
    }

    public SourceException cannotRead(Exception cause) {
        return new SourceException("Cannot read " + path + ": " + cause, cause);
    }

    public DataException badRow(long row, long line, String problem, @Nullable Throwable cause) {
        return DataException.at(new Origin(split(), row), path + ", line " + line, problem, cause);
    }
}
