package dev.millrace.files.internal.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.files.internal.DataFile;
import dev.millrace.streams.SourceException;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.util.Locale;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.apache.commons.io.input.ReaderInputStream;

/** Opens text files, and says what to do when they cannot be read. */
public final class TextInput {
    /** The most characters in one row of a text file: 2^24. */
    public static final int MAX_ROW = 1 << 24;

    private static final int BUFFER = 1 << 16;

    private TextInput() {}

    /** Returns the text from a byte on, as UTF-8. If that is the file's own encoding, nothing is checked here. */
    public static InputStream open(DataFile file, Charset encoding, long position) throws IOException {
        InputStream stored = Files.newInputStream(file.path());
        try {
            stored.skipNBytes(position);
            // The JDK's gzip takes a damaged header of a later member for the end of the file.
            InputStream bytes = isGzip(file)
                    ? GzipCompressorInputStream.builder()
                            .setInputStream(new BufferedInputStream(stored, BUFFER))
                            .setDecompressConcatenated(true)
                            .get()
                    : stored;
            return encoding.equals(UTF_8)
                    ? bytes
                    : ReaderInputStream.builder()
                            .setReader(new InputStreamReader(bytes, encoding.newDecoder()))
                            .setCharset(UTF_8)
                            .get();
        } catch (IOException e) {
            stored.close();
            throw e;
        }
    }

    public static SourceException explain(DataFile file, Charset encoding, Exception failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof CharacterCodingException) {
                return wrongEncoding(file, encoding);
            }
            if (isGzip(file)
                    && cause instanceof IOException
                    && !(cause instanceof FileSystemException)
                    && cause.getCause() == null) {
                return new SourceException(
                        file.path() + " is cut short, damaged or not gzip"
                                + (cause.getMessage() == null ? "" : ": " + cause.getMessage()),
                        failure);
            }
        }
        return file.cannotRead(failure);
    }

    public static SourceException wrongEncoding(DataFile file, Charset encoding) {
        return new SourceException(file.path() + " is not " + encoding
                + " text; set encoding(...) to the one that it was saved in, such as windows-1252 or UTF-16");
    }

    public static SourceException rowTooLong(DataFile file, long line) {
        return new SourceException(
                "%s, line %d: the row is longer than the limit of %d characters".formatted(file.path(), line, MAX_ROW));
    }

    static boolean isGzip(DataFile file) {
        return file.path().toString().toLowerCase(Locale.ROOT).endsWith(".gz");
    }
}
