package dev.millrace.streams.internal.json;

import dev.millrace.internal.Bytes;
import dev.millrace.rows.DataException;
import dev.millrace.rows.internal.storage.Limits;
import dev.millrace.streams.internal.records.Irregular;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * Reads the tokens of one JSON text from UTF-8, making no object. It takes what the standard does, and Python's NaN and Infinity. Anything else is
 * a {@link DataException}.
 */
final class JsonCursor {
    static final int END = -1;

    private static final int SHOWN_BYTES = 20;
    private static final String ESCAPES = "\"\\/bfnrt";
    private static final String ESCAPED = "\"\\/\b\f\n\r\t";

    byte[] bytes = {};
    int at;
    private int start;
    private int end;
    private int depth;

    // The last string, which lies in scratch if it had escapes.
    private byte[] scratch = {};
    private boolean escaped;
    int textFrom;
    int textTo;

    /** Its start, up to the last half of a surrogate pair that stands alone. UTF-8 cannot hold that. */
    private @Nullable StringBuilder beyondUtf8;

    private final JsonNumber number = new JsonNumber();

    @SuppressWarnings("ReferenceEquality") // Storing a reference costs more than comparing it.
    void begin(byte[] json, int from, int to) {
        if (bytes != json) {
            bytes = json;
        }
        start = from;
        at = from + Bytes.lengthOfByteOrderMark(json, from, to);
        end = to;
        depth = 0;
    }

    void finish() {
        if (peek() != END) {
            throw new DataException("Trailing token after the JSON value: " + here());
        }
    }

    /** Passes spaces, and returns the next byte or {@link #END}. */
    int peek() {
        return at < end && bytes[at] > ' ' ? bytes[at] : afterSpaces();
    }

    private int afterSpaces() {
        while (at < end && (bytes[at] == ' ' || bytes[at] == '\n' || bytes[at] == '\r' || bytes[at] == '\t')) {
            at++;
        }
        return at < end ? bytes[at] & 0xFF : END;
    }

    void expect(char token) {
        if (peek() != token) {
            throw unexpected("'" + token + "'");
        }
        at++;
    }

    /** Passes an opening bracket, and returns whether anything comes before the closing one. If not, it passes that too. */
    boolean open(char bracket, char closing) {
        expect(bracket);
        if (++depth > Limits.MAX_DEPTH) {
            throw new DataException("the nesting depth is over the limit of " + Limits.MAX_DEPTH);
        }
        return peek() != closing || close(closing);
    }

    /** Passes a comma and returns true, or else the closing bracket. */
    boolean more(char closing) {
        if (peek() == ',') {
            at++;
            return true;
        }
        return close(closing);
    }

    private boolean close(char closing) {
        expect(closing);
        depth--;
        return false;
    }

    /** Passes these bytes if they are next. The last word has zeros where {@code lastMask} does. */
    boolean skip(long[] words, long lastMask, int length) {
        if (length > end - at) {
            return false;
        }
        int last = words.length - 1;
        long difference = (Bytes.word(bytes, at + last * Long.BYTES) & lastMask) ^ words[last];
        for (int i = 0; i < last; i++) {
            difference |= Bytes.word(bytes, at + i * Long.BYTES) ^ words[i];
        }
        at += difference == 0 ? length : 0;
        return difference == 0;
    }

    /** Passes a null if it is next. */
    boolean skipNull() {
        if (peek() != 'n') {
            return false;
        }
        word("null");
        return true;
    }

    boolean bool() {
        boolean value = peek() == 't';
        word(value ? "true" : "false");
        return value;
    }

    private void word(String word) {
        if (!isNext(word)) {
            throw unexpected("a value");
        }
        at += word.length();
    }

    private boolean isNext(String word) {
        boolean same = word.length() <= end - at;
        for (int i = 0; same && i < word.length(); i++) {
            same = bytes[at + i] == word.charAt(i);
        }
        return same;
    }

    /** Passes any value, and checks only its syntax. */
    void skipValue() {
        switch (peek()) {
            case '"' -> string();
            case '{' -> {
                for (boolean more = open('{', '}'); more; more = more('}')) {
                    string();
                    expect(':');
                    skipValue();
                }
            }
            case '[' -> {
                for (boolean more = open('[', ']'); more; more = more(']')) {
                    skipValue();
                }
            }
            case 't', 'f' -> bool();
            case 'n' -> word("null");
            default -> number();
        }
    }

    /** Reads a string, which then runs from {@link #textFrom} to {@link #textTo} of {@link #text}. */
    void string() {
        expect('"');
        textFrom = at;
        textTo = endOfPlain(at);
        escaped = bytes[textTo] != '"';
        at = textTo + 1;
        if (escaped) {
            unescape();
        }
    }

    /** Returns the place of the next quote or backslash. */
    private int endOfPlain(int from) {
        for (int place = from; ; ) {
            long word = Bytes.word(bytes, place);
            long marks = Bytes.equal(word, '"')
                    | Bytes.equal(word, '\\')
                    | Bytes.below(word, ' ')
                    | (word & Bytes.HIGH_BITS);
            place += Bytes.first(marks);
            if (place >= end) {
                throw new DataException("the JSON ends inside a string");
            }
            if (marks != 0) {
                if (bytes[place] > ' ') {
                    return place;
                }
                place = afterCharacters(place);
            }
        }
    }

    private int afterCharacters(int from) {
        int place = from;
        do {
            int length = Bytes.lengthOfCharacter(bytes, place, end);
            if (length == 0) {
                throw new DataException("a string "
                        + (bytes[place] < 0 ? "is not UTF-8" : "has a control character that is not escaped")
                        + ", at byte " + (place - start));
            }
            place += length;
        } while (place < end && bytes[place] < 0);
        return place;
    }

    /** Goes on from the first backslash of a string. */
    private void unescape() {
        scratch = scratch.length >= end - textFrom ? scratch : new byte[2 * (end - textFrom)];
        beyondUtf8 = null;
        int length = 0;
        for (int from = textFrom, to = textTo; ; from = at, to = endOfPlain(at)) {
            Bytes.copy(bytes, from, scratch, length, to - from);
            length += to - from;
            at = to + 1;
            if (bytes[to] == '"') {
                break;
            }
            int character = escape();
            if (Character.isHighSurrogate((char) character)
                    && isNext("\\u")
                    && Character.isLowSurrogate((char) hexAt(at + 2))) {
                character = Character.toCodePoint((char) character, (char) hexAt(at + 2));
                at += 6;
            }
            length = append(character, length);
        }
        textFrom = 0;
        textTo = length;
    }

    private int escape() {
        int letter = at < end ? bytes[at] : END;
        if (letter == 'u') {
            at += 5;
            return hexAt(at - 4);
        }
        if (ESCAPES.indexOf(letter) < 0) {
            throw unexpected("an escape after the backslash");
        }
        at++;
        return ESCAPED.charAt(ESCAPES.indexOf(letter));
    }

    private int hexAt(int from) {
        int value = 0;
        for (int place = from; place < from + 4; place++) {
            if (place >= end || !HexFormat.isHexDigit(bytes[place] & 0xFF)) {
                throw new DataException("an escape lacks its four hexadecimal digits, at byte " + (from - start));
            }
            value = value << 4 | HexFormat.fromHexDigit(bytes[place]);
        }
        return value;
    }

    /** Returns the new length of the scratch. */
    private int append(int character, int length) {
        if (character < 0x80) {
            scratch[length] = (byte) character;
            return length + 1;
        }
        if (character >= Character.MIN_SURROGATE && character <= Character.MAX_SURROGATE) {
            beyondUtf8 = (beyondUtf8 != null ? beyondUtf8 : new StringBuilder())
                    .append(Bytes.text(scratch, 0, length))
                    .append((char) character);
            return 0;
        }
        int following = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
        scratch[length] = (byte) (0xFF80 >> following | character >> (6 * following));
        for (int i = 1; i <= following; i++) {
            scratch[length + i] = (byte) (0x80 | (character >> (6 * (following - i)) & 0x3F));
        }
        return length + 1 + following;
    }

    /** Returns what holds the last string, or throws {@link Irregular} if that has no UTF-8. */
    byte[] text() {
        if (escaped && beyondUtf8 != null) {
            throw new Irregular();
        }
        return escaped ? scratch : bytes;
    }

    String readString() {
        string();
        String text = Bytes.text(escaped ? scratch : bytes, textFrom, textTo);
        return escaped && beyondUtf8 != null ? beyondUtf8 + text : text;
    }

    /** Reads a number, which is valid until the next. */
    JsonNumber number() {
        int after = peek() == END ? JsonNumber.NONE : number.read(bytes, at, end);
        if (after == JsonNumber.NONE) {
            throw unexpected("a value");
        }
        at = after;
        return number;
    }

    DataException unexpected(String expected) {
        return new DataException("the JSON needs " + expected + " at byte " + (at - start) + ", and "
                + (at < end ? "has " + here() : "ends there"));
    }

    private String here() {
        return '"' + Bytes.text(bytes, at, Math.min(end, at + SHOWN_BYTES)).replaceAll("\\p{Cntrl}", "?") + '"';
    }
}
