package dev.millrace.files.internal.text;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.files.internal.DataFile;
import dev.millrace.streams.SourceException;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.SequenceInputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.util.Locale;
import java.util.Map;
import org.apache.commons.compress.compressors.CompressorStreamFactory;
import org.apache.commons.io.input.BoundedInputStream;
import org.apache.commons.io.input.ReaderInputStream;
import org.jspecify.annotations.Nullable;

/** Opens text files, and says what to do when they cannot be read. */
public final class TextInput {
    /** The most characters in one row of a text file: 2^24. */
    public static final int MAX_ROW = 1 << 24;

    private static final int BUFFER = 1 << 16;

    /** Several times what xz's highest preset takes. */
    private static final int MOST_WINDOW_KIB = 256 << 10;

    private static final Map<String, String> COMPRESSIONS = Map.of(
            "gz",
            CompressorStreamFactory.GZIP,
            "zst",
            CompressorStreamFactory.ZSTANDARD,
            "bz2",
            CompressorStreamFactory.BZIP2,
            "xz",
            CompressorStreamFactory.XZ);

    private TextInput() {}

    /** Returns the text from a byte on, as UTF-8. If that is the file's own encoding, nothing is checked here. */
    public static InputStream open(DataFile file, Charset encoding, long position) throws IOException {
        InputStream stored = Files.newInputStream(file.path());
        try {
            stored.skipNBytes(position);
            // The JDK's gzip takes a damaged header of a later member for the end of the file.
            InputStream bytes = isCompressed(file)
                    ? new CompressorStreamFactory(true, MOST_WINDOW_KIB)
                            .createCompressorInputStream(
                                    requireNonNull(compressionOf(file)), withLastByteApart(stored, file))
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

    /** zstd-jni takes a frame that is cut short for the end, unless it has had to read again since the frame before. */
    private static InputStream withLastByteApart(InputStream stored, DataFile file) throws IOException {
        InputStream most = BoundedInputStream.builder()
                .setInputStream(stored)
                .setMaxCount(Math.max(0, file.size() - 1))
                .setPropagateClose(false)
                .get();
        return new SequenceInputStream(new BufferedInputStream(most, BUFFER), stored);
    }

    public static SourceException explain(DataFile file, Charset encoding, Exception failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof CharacterCodingException) {
                return wrongEncoding(file, encoding);
            }
            if (isCompressed(file)
                    && cause instanceof IOException
                    && !(cause instanceof FileSystemException)
                    && cause.getCause() == null) {
                return new SourceException(
                        file.path() + " is cut short, damaged or not "
                                + requireNonNull(compressionOf(file)).replace("gz", "gzip")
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

    static boolean isCompressed(DataFile file) {
        return compressionOf(file) != null;
    }

    private static @Nullable String compressionOf(DataFile file) {
        return COMPRESSIONS.get(extensionOf(file.name()));
    }

    /** Returns the extension in lower case, or if that is a compression's, the one before it. It is empty if there is none. */
    public static String contentExtensionOf(String name) {
        String last = extensionOf(name);
        return COMPRESSIONS.containsKey(last) ? extensionOf(name.substring(0, name.lastIndexOf('.'))) : last;
    }

    private static String extensionOf(String name) {
        int dot = name.lastIndexOf('.');
        return dot < 0 ? "" : name.substring(dot + 1).toLowerCase(Locale.ROOT);
    }
}
