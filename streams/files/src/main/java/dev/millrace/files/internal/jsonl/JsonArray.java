package dev.millrace.files.internal.jsonl;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.files.internal.DataFile;
import dev.millrace.files.internal.text.Indexer;
import dev.millrace.files.internal.text.RowCutter;
import dev.millrace.files.internal.text.TextIndex;
import dev.millrace.files.internal.text.TextInput;
import dev.millrace.internal.Bytes;
import dev.millrace.streams.SourceException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import org.jspecify.annotations.Nullable;

/** Finds the rows of a file that is one JSON array. Each record ends at one byte that is no part of it: a comma, a bracket or a space. */
final class JsonArray extends RowCutter {
    private static final int MOST_LEADING_BYTES = 1 << 12;

    private enum Expecting {
        OPENING,
        FIRST,
        NEXT,
        NOTHING
    }

    private final long mostRows;
    private Expecting expecting;
    private int breaks;
    private boolean isCut;

    JsonArray(
            DataFile file,
            Charset encoding,
            TextIndex.Start first,
            long endRow,
            @Nullable Indexer indexer,
            long mostRows) {
        super(file, encoding, first, endRow, indexer);
        this.mostRows = mostRows;
        expecting = first.position() == 0 ? Expecting.OPENING : Expecting.NEXT;
    }

    static boolean isOne(DataFile file, Charset encoding) {
        try (InputStream in = TextInput.open(file, encoding, 0)) {
            return new String(in.readNBytes(MOST_LEADING_BYTES), UTF_8)
                    .replace('\uFEFF', ' ')
                    .stripLeading()
                    .startsWith("[");
        } catch (IOException e) {
            throw TextInput.explain(file, encoding, e);
        }
    }

    @Override
    protected int mostRows() {
        return (int) Math.min(super.mostRows(), mostRows);
    }

    @Override
    protected int endOfRecord(byte[] text, int from, int to, boolean last) {
        breaks = 0;
        int at = from;
        if (at < to && isSpace(text[at])) {
            for (; at < to && isSpace(text[at]); at++) {
                breaks += text[at] == '\n' ? 1 : 0;
            }
            return at - 1;
        }
        isCut = false;
        if (expecting == Expecting.OPENING || expecting == Expecting.NOTHING) {
            return from;
        }
        for (int depth = 0; at < to; at++) {
            byte token = text[at];
            if (token == '"') {
                at = endOfString(text, at + 1, to);
            } else if (depth == 0 && (token == ',' || token == ']')) {
                return at;
            } else if ((token | ' ') == '{') {
                depth++;
            } else if ((token | ' ') == '}') {
                depth--;
            } else if (token == '\n') {
                breaks++;
            }
        }
        isCut = true;
        return to;
    }

    private static int endOfString(byte[] text, int from, int to) {
        for (int at = from; at < to; ) {
            long word = Bytes.word(text, at);
            long marks = Bytes.equal(word, '"') | Bytes.equal(word, '\\');
            at += Bytes.first(marks);
            if (marks != 0 && (at >= to || text[at] == '"')) {
                return at;
            }
            at += marks == 0 ? 0 : 2;
        }
        return to;
    }

    /** The byte that ends a record counts as a line's end. */
    @Override
    protected int breaksInRecord() {
        return breaks - 1;
    }

    @Override
    protected Sort sortOf(byte[] text, int from, int to) {
        if (isSpace(text[from])) {
            return Sort.NOTHING;
        }
        if (expecting == Expecting.NOTHING) {
            throw malformed(
                    "text follows the end of the array; rows must be objects, one on each line or all in one array");
        }
        if (isCut) {
            throw notClosed();
        }
        if (from == to && expecting != Expecting.OPENING && !(expecting == Expecting.FIRST && text[to] == ']')) {
            throw malformed("the array has a comma too many");
        }
        expecting =
                expecting == Expecting.OPENING ? Expecting.FIRST : text[to] == ']' ? Expecting.NOTHING : Expecting.NEXT;
        return from == to ? Sort.NOTHING : Sort.ROW;
    }

    @Override
    protected void checkEnd() {
        if (expecting != Expecting.NOTHING) {
            throw notClosed();
        }
    }

    private SourceException notClosed() {
        return malformed("the array does not end; the file is cut short, or a bracket or quote is not closed");
    }

    private SourceException malformed(String problem) {
        return new SourceException(file.path() + ", line " + line + ": " + problem);
    }

    private static boolean isSpace(byte character) {
        return character == ' ' || character == '\n' || character == '\r' || character == '\t';
    }
}
