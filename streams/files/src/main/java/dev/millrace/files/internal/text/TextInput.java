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
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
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

    private static final List<String> USUAL_ENCODINGS =
            List.of("windows-1252 from Excel on Windows", "x-MacRoman from Excel on a Mac", "UTF-16");

    private TextInput() {}

    /** Returns the text from a byte on, as UTF-8. If that is the file's own encoding, nothing is checked here. */
    public static InputStream open(DataFile file, Charset encoding, long position) throws IOException {
        InputStream stored = file.stream(position);
        try {
            // The JDK's gzip takes a damaged header of a later member for the end of the file.
            InputStream bytes = isCompressed(file)
                    ? decompressed(requireNonNull(compressionOf(file)), withLastByteApart(stored, file))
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

    /** Takes the name that Commons Compress has for a compression. */
    public static InputStream decompressed(String compression, InputStream bytes) throws IOException {
        return new CompressorStreamFactory(true, MOST_WINDOW_KIB).createCompressorInputStream(compression, bytes);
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
        try (InputStream in = new BufferedInputStream(file.stream(0))) {
            String found = CompressorStreamFactory.detect(in);
            for (Map.Entry<String, String> known : COMPRESSIONS.entrySet()) {
                if (known.getValue().equals(found) && !isCompressed(file)) {
                    return new SourceException(file.path() + " is compressed, and its name does not say so; add ."
                            + known.getKey() + " to it");
                }
            }
        } catch (IOException e) {
            // It is not compressed.
        }
        return new SourceException(file.path() + " is not " + encoding
                + " text; set encoding(...) to the one that it was saved in, such as "
                + USUAL_ENCODINGS.stream()
                        .filter(other -> !other.startsWith(encoding.name()))
                        .collect(Collectors.joining(", ")));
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
