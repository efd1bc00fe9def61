package dev.millrace.files.internal.csv;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.files.internal.text.RowCutter;
import dev.millrace.internal.Bytes;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Splits one record of UTF-8 into fields. One instance is reused for many.
 *
 * <p>A quote opens a value only at the start of a field, and inside one it is written twice, or on request after a backslash. */
final class CsvFields {
    /** No byte equals it, and a search for it stops only where one for a line break does. */
    private static final int NO_QUOTE = 256 + '\n';

    private static final byte BARE = 0;
    private static final byte QUOTED = 1;
    private static final byte HAS_QUOTES = 2;

    /** What can be wrong with a record. */
    enum Fault {
        NONE,
        UNCLOSED_QUOTE,
        TEXT_AFTER_QUOTE
    }

    final int quote;
    private final byte[] delimiter;
    private final boolean spaced;
    private final int kept;
    private final boolean backslashes;

    // The first so many fields of the record, within the text.
    byte[] text = {};
    int[] starts = new int[16];
    int[] ends = new int[16];
    private byte[] forms = new byte[16];

    private boolean filledBeyond;

    int count;
    int breaks;
    Fault fault = Fault.NONE;

    /**
     * Makes a splitter.
     *
     * @param spaced whether a space follows each delimiter, and may surround quotes
     * @param kept fields beyond so many are only counted
     */
    CsvFields(char delimiter, char quote, boolean backslashes, boolean spaced, int kept) {
        this.backslashes = backslashes;
        this.delimiter = String.valueOf(delimiter).getBytes(UTF_8);
        this.quote = quote == '"' ? quote : NO_QUOTE;
        this.spaced = spaced;
        this.kept = kept;
    }

    /** Returns where the record ends: at a line break, at {@code to}, or at text after a quote. */
    @SuppressWarnings("ReferenceEquality") // Storing a reference costs more than comparing it.
    int split(byte[] bytes, int from, int to) {
        if (text != bytes) {
            text = bytes;
        }
        if (fault != Fault.NONE) {
            fault = Fault.NONE;
        }
        count = 0;
        breaks = 0;
        filledBeyond = false;
        for (int at = from; ; at += delimiter.length) {
            int first = spaced ? afterSpaces(at, to) : at;
            at = first < to && bytes[first] == quote ? quoted(first + 1, to) : bare(at, to);
            if (at == to || bytes[at] == '\n' || bytes[at] == '\r' || fault != Fault.NONE) {
                return at;
            }
        }
    }

    /**
     * Splits a whole record into the start and end of each field, if it has no quote and just the kept number of fields. Most do, and
     * their delimiters can be found without looking at any field.
     */
    boolean splitPlain(byte[] bytes, int from, int to, int[] bounds, int first) {
        if (spaced || delimiter.length > 1 || from == to || bytes[from] == quote) {
            return false;
        }
        int next = first;
        int last = first + 2 * (kept - 1);
        int mark = delimiter[0];
        long quotes = 0;
        bounds[next] = from;
        for (int at = from; at < to; at += Long.BYTES) {
            long word = Bytes.word(bytes, at);
            long within = to - at < Long.BYTES ? ~(-1L << (Byte.SIZE * (to - at))) : -1;
            quotes |= Bytes.equal(word, quote) & within;
            for (long marks = Bytes.everyEqual(word, mark) & within; marks != 0; marks &= marks - 1) {
                if (next == last || quotes != 0) {
                    return false;
                }
                bounds[next + 1] = at + Bytes.first(marks);
                next += 2;
                bounds[next] = at + Bytes.first(marks) + 1;
            }
        }
        bounds[next + 1] = to;
        return next == last && quotes == 0;
    }

    private int bare(int from, int to) {
        int end = RowCutter.breakOr(delimiter[0], text, from, to);
        while (delimiter.length > 1 && end < to && text[end] == delimiter[0] && !isDelimiter(end, to)) {
            end = RowCutter.breakOr(delimiter[0], text, end + 1, to);
        }
        add(spaced && count > 0 && from < end && text[from] == ' ' ? from + 1 : from, end, BARE);
        return end;
    }

    private int quoted(int from, int to) {
        byte form = QUOTED;
        int at = nextInQuotes(from, to);
        for (; at < to; at = nextInQuotes(at + 1, to)) {
            if (text[at] == '\\') {
                if (isPair(text, at, to)) {
                    form = HAS_QUOTES;
                    at++;
                }
            } else if (text[at] != quote) {
                breaks += text[at] == '\n' && text[at - 1] == '\r' ? 0 : 1;
            } else if (at + 1 < to && text[at + 1] == quote) {
                form = HAS_QUOTES;

                at++;
            } else {
                break;
            }
        }
        add(from, at, form);
        if (at == to) {
            fault = Fault.UNCLOSED_QUOTE;
            return to;
        }
        int next = spaced ? afterSpaces(at + 1, to) : at + 1;
        if (next < to && !isDelimiter(next, to) && text[next] != '\n' && text[next] != '\r') {
            fault = Fault.TEXT_AFTER_QUOTE;
        }
        return next;
    }

    private int nextInQuotes(int from, int to) {
        int next = RowCutter.breakOr(quote, text, from, to);
        return backslashes ? Bytes.indexOf(text, from, next, '\\') : next;
    }

    /** Whether two bytes of a quoted value stand for the second. */
    private boolean isPair(byte[] bytes, int at, int to) {
        return bytes[at] == '"'
                || (backslashes && bytes[at] == '\\' && at + 1 < to && (bytes[at + 1] == '"' || bytes[at + 1] == '\\'));
    }

    private void add(int from, int to, byte form) {
        if (count >= kept) {
            filledBeyond |= form == BARE ? !isBlank(from, to) : from < to;
        } else {
            if (count == starts.length) {
                starts = Arrays.copyOf(starts, 2 * count);
                ends = Arrays.copyOf(ends, 2 * count);
                forms = Arrays.copyOf(forms, 2 * count);
            }
            starts[count] = from;
            ends[count] = to;
            forms[count] = form;
        }
        count++;
    }

    /** Makes each doubled or escaped character a single one, and returns the new end. */
    int undouble(byte[] bytes, int from, int to) {
        int end = from;
        for (int at = from; at < to; at++) {
            at += isPair(bytes, at, to) ? 1 : 0;
            bytes[end++] = bytes[at];
        }
        return end;
    }

    boolean hasQuotes(int field) {
        return forms[field] == HAS_QUOTES;
    }

    boolean isQuoted(int field) {
        return forms[field] != BARE;
    }

    /** Whether the record has the kept number of fields, and after those only blank ones. */
    boolean isWhole() {
        return count >= kept && !filledBeyond;
    }

    boolean isEmpty() {
        return !filledBeyond
                && IntStream.range(0, Math.min(count, kept))
                        .allMatch(field -> !isQuoted(field) && isBlank(starts[field], ends[field]));
    }

    /** Whether a record is seen not to be empty without splitting it. */
    boolean isPlainlyFilled(byte[] bytes, int from, int to) {
        int at = from;
        while (at < to && (bytes[at] == delimiter[0] || bytes[at] == ' ' || bytes[at] == '\t')) {
            at++;
        }
        return at < to
                && (bytes[at] != quote || at == from)
                && (delimiter.length == 1 || at == from)
                && (bytes[at] > ' ' || bytes[at] < 0);
    }

    List<String> strings() {
        return IntStream.range(0, Math.min(count, kept))
                .mapToObj(field -> {
                    byte[] own = Arrays.copyOfRange(text, starts[field], ends[field]);
                    return Bytes.text(own, 0, hasQuotes(field) ? undouble(own, 0, own.length) : own.length);
                })
                .toList();
    }

    private boolean isDelimiter(int at, int to) {
        return text[at] == delimiter[0]
                && (delimiter.length == 1
                        || (to - at >= delimiter.length
                                && Arrays.equals(text, at, at + delimiter.length, delimiter, 0, delimiter.length)));
    }

    private int afterSpaces(int from, int to) {
        int at = from;
        while (at < to && (text[at] == ' ' || text[at] == '\t') && text[at] != delimiter[0]) {
            at++;
        }
        return at;
    }

    private boolean isBlank(int from, int to) {
        return IntStream.range(from, to).allMatch(at -> text[at] == ' ' || text[at] == '\t');
    }
}
