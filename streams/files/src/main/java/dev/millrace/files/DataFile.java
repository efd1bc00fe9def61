package dev.millrace.files;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Origin;
import dev.millrace.rows.Split;
import dev.millrace.streams.SourceException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** A file as it was when the source was built. */
record DataFile(Path path, Split split, long bytes, long modified) {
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

    SourceException cannotRead(Exception cause) {
        return new SourceException("Cannot read " + path + ": " + cause, cause);
    }

    DataException badRow(long row, long line, String problem, @Nullable Throwable cause) {
        return DataException.at(new Origin(split, row), path + ", line " + line, problem, cause);
    }
}
