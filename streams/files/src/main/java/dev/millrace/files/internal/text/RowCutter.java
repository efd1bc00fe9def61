package dev.millrace.files.internal.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.files.internal.DataFile;
import dev.millrace.internal.Bytes;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Cuts a text file into blocks of whole rows. It only looks for where rows end, and leaves their contents to the workers. */
public abstract class RowCutter implements AutoCloseable {
    /** A block is cut at whichever it reaches first. */
    private static final int BLOCK_BYTES = 1 << 18;

    private static final int BLOCK_ROWS = 4096;

    /** Each column of a block costs as much as some twenty numbers, so a block of wide rows may be larger. */
    private static final int LEAST_ROWS = 64;

    private static final int MOST_BYTES = 1 << 21;

    protected final DataFile file;
    protected final Charset encoding;
    private final InputStream in;
    private final long endRow;
    private final @Nullable Indexer indexer;

    /** Blocks keep it, so it is replaced and never overwritten. */
    private byte[] text = {};

    private int at;
    private int limit;
    private boolean ended;

    /** The line that starts at {@link #at}. */
    protected long line;

    private long row;

    /** Where {@link #text} at {@link #counted} is in the file. */
    private long position;

    private int counted;

    /** Rows with every value missing. They count only if another row follows. */
    private long emptyRows;

    /** What a record of the file is. */
    protected enum Sort {
        ROW,
        EMPTY_ROW,
        NOTHING
    }

    /** Reads from a row up to the row {@code endRow}. */
    protected RowCutter(
            DataFile file, Charset encoding, TextIndex.Start first, long endRow, @Nullable Indexer indexer) {
        this.file = file;
        this.encoding = encoding;
        this.endRow = endRow;
        this.indexer = indexer != null && Indexer.canSeek(file, encoding) ? indexer : null;
        line = first.line();
        row = first.row();
        position = first.position();
        try {
            in = TextInput.open(file, encoding, position);
        } catch (IOException e) {
            throw TextInput.explain(file, encoding, e);
        }
    }

    /** Returns the place of the line break that ends a record, or else {@code to}, which is the end of the file if {@code last}. */
    protected abstract int endOfRecord(byte[] text, int from, int to, boolean last);

    /** Looks at the record whose end was just found. */
    protected abstract Sort sortOf(byte[] text, int from, int to);

    /** Returns how many line breaks that record has inside. */
    protected int breaksInRecord() {
        return 0;
    }

    /** Is called once every record has been seen. */
    protected void checkEnd() {}

    /** UTF-16 passes for UTF-8 with a zero in every other byte. */
    protected final void checkIsText(byte[] bytes, int from, int to) {
        if (line == 1 && Bytes.indexOf(bytes, from, to, 0) < Math.min(to, from + 2)) {
            throw TextInput.wrongEncoding(file, encoding);
        }
    }

    protected int mostRows() {
        return BLOCK_ROWS;
    }

    /** Returns null after the last block. */
    public final @Nullable TextRows next() {
        int most = (int) Math.max(0, Math.min(mostRows(), endRow - row));
        int[] places = new int[TextRows.PLACES_IN_ROW * Math.min(most, BLOCK_ROWS / 4)];
        long firstLine = 0;
        int size = 0;
        while (size < most && !(ended && at == limit)) {
            int end = endOfRecord(text, at, limit, ended);
            checkLength(end);
            // A carriage return may yet be followed by a line feed.
            if (!ended && end >= limit - 1) {
                if (size >= LEAST_ROWS || (size > 0 && limit >= MOST_BYTES)) {
                    break;
                }
                readMore(size > 0);
                continue;
            }
            Sort sort = sortOf(text, at, end);
            emptyRows += sort == Sort.EMPTY_ROW ? 1 : 0;
            if (sort == Sort.ROW) {
                firstLine = size == 0 ? line - emptyRows : firstLine;
                for (; emptyRows > 0 && size < most; emptyRows--) {
                    places = placed(places, size++, at, at, line - emptyRows - firstLine);
                }
                if (size == most) {
                    break;
                }
                if (indexer != null) {
                    indexer.rowStarts(row + size, line, positionOf(at));
                }
                places = placed(places, size++, at, end, line - firstLine);
            }
            line += 1 + breaksInRecord();
            at = afterBreak(text, end, limit);
        }
        if (size == 0 && most > 0) {
            checkEnd();
        }
        row += size;
        return size == 0 ? null : new TextRows(file, encoding, text, row - size, firstLine, places, 0, size);
    }

    private static int[] placed(int[] places, int row, int start, int end, long line) {
        int place = TextRows.PLACES_IN_ROW * row;
        int[] all = place < places.length ? places : Arrays.copyOf(places, 2 * place);
        all[place] = start;
        all[place + 1] = end;
        all[place + 2] = (int) line;
        return all;
    }

    protected final void checkLength(int end) {
        if (end - at > TextInput.MAX_ROW
                && (end - at > 3 * TextInput.MAX_ROW || characters(at, end) > TextInput.MAX_ROW)) {
            throw TextInput.rowTooLong(file, line);
        }
    }

    private void readMore(boolean keepEarlierRows) {
        int from = keepEarlierRows ? 0 : at;
        boolean isStart = positionOf(at) == 0 && limit == 0;
        int kept = limit - from;
        byte[] more = new byte
                [(int) Math.max(
                        2L * kept,
                        TextInput.isCompressed(file) ? BLOCK_BYTES : Math.min(BLOCK_BYTES, file.size() + 4096))];
        System.arraycopy(text, from, more, 0, kept);
        try {
            limit = kept + in.readNBytes(more, kept, more.length - kept);
        } catch (IOException e) {
            throw TextInput.explain(file, encoding, e);
        }
        ended = limit < more.length;
        text = more;
        at -= from;
        counted = at;
        at += isStart ? Bytes.lengthOfByteOrderMark(text, 0, limit) : 0;
    }

    /** It is right for the encodings that can seek: the others among them have a byte for each character. */
    private long positionOf(int place) {
        position += indexer == null || encoding.equals(UTF_8) ? place - counted : characters(counted, place);
        counted = place;
        return position;
    }

    private int characters(int from, int to) {
        int characters = 0;
        for (int i = from; i < to; i++) {
            characters += Bytes.isContinuation(text[i]) ? 0 : 1;
        }
        return characters;
    }

    /** Returns where the next line starts, given where one ends. */
    public static int afterBreak(byte[] text, int end, int to) {
        return Math.min(to, end + (end + 1 < to && text[end] == '\r' && text[end + 1] == '\n' ? 2 : 1));
    }

    /** Returns the place of the next line break or of another byte, or else {@code to}. */
    public static int breakOr(int other, byte[] text, int from, int to) {
        for (int place = from; place < to; place += Long.BYTES) {
            long word = Bytes.word(text, place);
            long marks = Bytes.equal(word, '\n') | Bytes.equal(word, '\r') | Bytes.equal(word, other);
            if (marks != 0) {
                return Math.min(to, place + Bytes.first(marks));
            }
        }
        return to;
    }

    @Override
    public final void close() {
        try {
            in.close();
        } catch (IOException e) {
            throw file.cannotRead(e);
        }
    }
}
