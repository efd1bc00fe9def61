package dev.millrace.files;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Origin;
import dev.millrace.rows.Split;
import dev.millrace.sampling.Seeds;
import dev.millrace.streams.SourceException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** A file as it was when the source was built. */
record DataFile(Path path, Split split, long bytes, long modified) {
    private static final int END_BYTES = 1 << 16;

    static DataFile of(Path path, String name, int number) throws IOException {
        return new DataFile(
                path,
                Split.dealt(name, path + ", row ", number),
                Files.size(path),
                Files.getLastModifiedTime(path).toMillis());
    }

    void checkUnchanged() {
        try {
            if (!equals(of(path, split.name(), split.number()))) {
                throw new SourceException(path + " has changed since its schema was read; build the source again");
            }
        } catch (IOException e) {
            throw cannotRead(e);
        }
    }

    /** Hashes the name, the size and both ends of the file: what a copy keeps, and another file is unlikely to share. */
    long fingerprint() {
        CRC32C checksum = new CRC32C();
        checksum.update(split.name().getBytes(StandardCharsets.UTF_8));
        try (InputStream in = Files.newInputStream(path)) {
            checksum.update(in.readNBytes(END_BYTES));
            in.skipNBytes(Math.max(0, bytes - 2L * END_BYTES));
            checksum.update(in.readNBytes(END_BYTES));
        } catch (IOException e) {
            throw cannotRead(e);
        }
        return Seeds.mix(bytes, checksum.getValue());
    }

    SourceException cannotRead(Exception cause) {
        return new SourceException("Cannot read " + path + ": " + cause, cause);
    }

    DataException badRow(long row, long line, String problem, @Nullable Throwable cause) {
        return DataException.at(new Origin(split, row), path + ", line " + line, problem, cause);
    }
}
