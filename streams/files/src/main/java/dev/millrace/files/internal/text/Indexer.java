package dev.millrace.files.internal.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.files.internal.DataFile;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Builds a {@link TextIndex} while a file is read from its start. */
public final class Indexer {
    private static final int MOST_STARTS = 1024;
    private static final int LEAST_SPACING = 4096;

    private final long spacing;
    private final NavigableMap<Long, TextIndex.Start> starts = new TreeMap<>();
    private long nextPosition;

    public Indexer(DataFile file) {
        spacing = Math.max(LEAST_SPACING, file.size() / MOST_STARTS);
        nextPosition = spacing;
    }

    /** Whether the bytes of line breaks mean nothing else, and decoding can start after any. */
    public static boolean canSeek(DataFile file, Charset encoding) {
        return !TextInput.isCompressed(file)
                && (encoding.equals(UTF_8)
                        || (encoding.canEncode()
                                && encoding.newEncoder().maxBytesPerChar() == 1
                                && Arrays.equals("\r\n".getBytes(encoding), "\r\n".getBytes(UTF_8))));
    }

    /** Call it for each row that reading can begin with, in order. */
    void rowStarts(long row, long line, long position) {
        if (position >= nextPosition && row > 0) {
            starts.put(row, new TextIndex.Start(row, line, position));
            nextPosition = position + spacing;
        }
    }

    public TextIndex finish(long rows) {
        return new TextIndex(rows, starts);
    }
}
