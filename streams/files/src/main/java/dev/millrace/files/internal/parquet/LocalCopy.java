package dev.millrace.files.internal.parquet;

import dev.millrace.files.internal.DataFile;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Native code reads only the default file system, so a file of any other is copied to a temporary one. It keeps one at a time. */
final class LocalCopy implements AutoCloseable {
    private @Nullable DataFile copied;
    private @Nullable Path copy;

    synchronized Path pathOf(DataFile file) {
        if (file.path().getFileSystem().equals(FileSystems.getDefault())) {
            return file.path();
        }
        if (copy == null || !file.equals(copied)) {
            close();
            try {
                copy = Files.createTempFile("millrace", ".parquet");
                // Into the file as it was made, which only its owner can read.
                try (InputStream in = Files.newInputStream(file.path());
                        OutputStream out = Files.newOutputStream(copy)) {
                    in.transferTo(out);
                }
            } catch (IOException e) {
                throw file.cannotRead(e);
            }
            copied = file;
        }
        return copy;
    }

    @Override
    public synchronized void close() {
        copied = null;
        try {
            if (copy != null) {
                Files.deleteIfExists(copy);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
