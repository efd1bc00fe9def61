package dev.millrace.files.internal.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.files.internal.DataFile;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Builds a {@link TextIndex} while a file is read from its start. A parser knows on which line a row begins and not at which byte, so this
 * watches the bytes go by, and notes where some lines do.
 */
public final class Indexer {
    private static final int MOST_STARTS = 1024;
    private static final int LEAST_SPACING = 4096;

    private final long spacing;
    private final Deque<long[]> linesAndPositions = new ArrayDeque<>();
    private final NavigableMap<Long, TextIndex.Start> starts = new TreeMap<>();
    private long line = 1;
    private long position;
    private long nextPosition;
    private byte last;

    public Indexer(DataFile file) {
        spacing = Math.max(LEAST_SPACING, file.size() / MOST_STARTS);
        nextPosition = spacing;
    }

    /** Whether the bytes of line breaks mean nothing else, and decoding can start after any. */
    public static boolean canSeek(DataFile file, Charset encoding) {
        return !TextInput.isGzip(file)
                && (encoding.equals(UTF_8)
                        || (encoding.canEncode()
                                && encoding.newEncoder().maxBytesPerChar() == 1
                                && Arrays.equals("\r\n".getBytes(encoding), "\r\n".getBytes(UTF_8))));
    }

    InputStream watch(InputStream bytes) {
        return new FilterInputStream(bytes) {
            /** A decoder reads only through this method. */
            @Override
            public int read(byte[] buffer, int offset, int length) throws IOException {
                int count = in.read(buffer, offset, length);
                scan(buffer, offset, offset + Math.max(0, count));
                return count;
            }
        };
    }

    private void scan(byte[] buffer, int from, int to) {
        byte before = last;
        for (int at = from; at < to; before = buffer[at++]) {
            if (before <= '\r' && (before == '\n' || (before == '\r' && buffer[at] != '\n'))) {
                line++;
                if (position + at - from >= nextPosition) {
                    linesAndPositions.add(new long[] {line, position + at - from});
                    nextPosition = position + at - from + spacing;
                }
            }
        }
        last = before;
        position += to - from;
    }

    /** Call it for each row that reading can begin with, in order. */
    public void rowStarts(long row, long onLine) {
        while (!linesAndPositions.isEmpty() && linesAndPositions.element()[0] <= onLine) {
            long[] noted = linesAndPositions.remove();
            if (noted[0] == onLine && row > 0) {
                starts.put(row, new TextIndex.Start(row, onLine, noted[1]));
            }
        }
    }

    public TextIndex finish(long rows) {
        return new TextIndex(rows, starts);
    }
}
