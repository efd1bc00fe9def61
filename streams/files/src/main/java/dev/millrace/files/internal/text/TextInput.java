package dev.millrace.files.internal.text;

import dev.millrace.files.internal.DataFile;
import dev.millrace.streams.SourceException;
import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.util.Locale;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.jspecify.annotations.Nullable;

/** Opens text files, and says what to do when they cannot be read. */
public final class TextInput {
    /** The most characters in one row of a text file: 2^24. */
    public static final int MAX_ROW = 1 << 24;

    /** A block is cut at whichever it reaches first. */
    public static final int BLOCK_CHARACTERS = 1 << 17;

    public static final int BLOCK_ROWS = 4096;

    /** Each column of a block costs as much as some twenty numbers, so a block of wide rows may be larger. */
    private static final int LEAST_ROWS = 64;

    private static final int MOST_CHARACTERS = 1 << 21;

    private static final int BUFFER = 1 << 16;

    private TextInput() {}

    public static BufferedReader open(DataFile file, Charset encoding, long position, @Nullable Indexer indexer)
            throws IOException {
        InputStream bytes = Files.newInputStream(file.path());
        try {
            bytes.skipNBytes(position);
            // The JDK's gzip takes a damaged header of a later member for the end of the file.
            BufferedReader text = new BufferedReader(new InputStreamReader(
                    isGzip(file)
                            ? GzipCompressorInputStream.builder()
                                    .setInputStream(new BufferedInputStream(bytes, BUFFER))
                                    .setDecompressConcatenated(true)
                                    .get()
                            : indexer != null && Indexer.canSeek(file, encoding) ? indexer.watch(bytes) : bytes,
                    encoding.newDecoder()));
            text.mark(1);
            if (position > 0 || text.read() != '\uFEFF') {
                text.reset();
            }
            return text;
        } catch (IOException e) {
            bytes.close();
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

    public static boolean fillsBlock(int rows, long characters) {
        return rows >= BLOCK_ROWS || characters >= (rows >= LEAST_ROWS ? BLOCK_CHARACTERS : MOST_CHARACTERS);
    }
}
