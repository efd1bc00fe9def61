package dev.millrace.streams.internal.json;

import dev.millrace.internal.Bytes;
import dev.millrace.internal.Decimals;
import dev.millrace.internal.Digits;
import dev.millrace.internal.Shown;
import dev.millrace.rows.DataException;
import dev.millrace.rows.internal.storage.Limits;
import dev.millrace.streams.internal.records.Irregular;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads the tokens of one JSON text from UTF-8, making no object. It takes what the standard does, and Python's NaN and Infinity. Anything else is
 * a {@link DataException}.
 */
final class JsonCursor {
    static final int END = -1;
    private static final int LONGEST_NUMBER = 1000;
    private static final int SHOWN_BYTES = 20;
    private static final String ESCAPES = "\"\\/bfnrt";
    private static final String ESCAPED = "\"\\/\b\f\n\r\t";
    private static final List<String> NOT_FINITE = List.of("NaN", "Infinity", "-Infinity", "+Infinity", "-INF", "+INF");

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

    // The last number, as Decimals takes it. Only a whole one has no point and no exponent.
    boolean isWhole;
    private long digits;
    private int scale;
    private int numberFrom;
    private final Digits run = new Digits();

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

    /** Reads a number, which the next methods then give. */
    void number() {
        int sign = Decimals.minusIn(peek());
        numberFrom = at;
        int first = at + sign;
        run.value = 0;
        int point = run.read(bytes, first, end);
        if (point == first || (bytes[first] == '0' && point > first + 1)) {
            notFinite();
            return;
        }
        at = point < end && bytes[point] == '.' ? someDigitsFrom(point + 1) : point;
        digits = run.value;
        scale = Math.max(0, at - point - 1);
        isWhole = at == point;
        if (point - first + scale > Decimals.MOST_DIGITS || (at < end && (bytes[at] | ' ') == 'e')) {
            restOfNumber();
        }
    }

    private int someDigitsFrom(int from) {
        at = run.read(bytes, from, end);
        if (at == from) {
            throw unexpected("a digit");
        }
        return at;
    }

    private void restOfNumber() {
        if (at < end && (bytes[at] | ' ') == 'e') {
            at = someDigitsFrom(at + (at + 1 < end && (bytes[at + 1] == '+' || bytes[at + 1] == '-') ? 2 : 1));
            isWhole = false;
        }
        digits = -1;
        if (at - numberFrom > LONGEST_NUMBER) {
            throw new DataException("a number is longer than the limit of " + LONGEST_NUMBER + " characters");
        }
    }

    private void notFinite() {
        at += NOT_FINITE.stream()
                .filter(this::isNext)
                .findFirst()
                .orElseThrow(() -> unexpected("a value"))
                .length();
        isWhole = false;
        digits = -1;
    }

    private boolean isFinite() {
        return bytes[at - 1] <= '9';
    }

    /** Throws {@link Irregular} unless the number is exactly a long, and plainly so. */
    long longValue() {
        if (digits >= 0 && scale == 0) {
            return bytes[numberFrom] == '-' ? -digits : digits;
        }
        try {
            if (isWhole || digits >= 0) {
                return isWhole
                        ? Long.parseLong(spelling())
                        : BigDecimal.valueOf(bytes[numberFrom] == '-' ? -digits : digits, scale)
                                .longValueExact();
            }
        } catch (ArithmeticException | NumberFormatException e) {
            // It is no long.
        }
        throw new Irregular();
    }

    /** A whole number has no negative zero. */
    double doubleValue() {
        if (!isFinite()) {
            return bytes[numberFrom] == 'N'
                    ? Double.NaN
                    : bytes[numberFrom] == '-' ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY;
        }
        double value = Decimals.toDouble(digits, scale, bytes, numberFrom, at);
        if (Double.isInfinite(value)) {
            throw new DataException(Shown.value(spelling()) + " has no exact float64 value");
        }
        return isWhole ? value + 0.0 : value;
    }

    float floatValue() {
        float value = isFinite() ? Decimals.toFloat(digits, scale, bytes, numberFrom, at) : (float) doubleValue();
        if (Float.isInfinite(value) && isFinite()) {
            throw new DataException(Shown.value(spelling()) + " has no exact float32 value");
        }
        return isWhole ? value + 0f : value;
    }

    /** Returns the narrowest of Integer, Long and BigInteger for a whole number, and otherwise a Double. */
    Number boxedValue() {
        if (!isWhole) {
            return doubleValue();
        }
        BigInteger large = digits < 0 ? new BigInteger(spelling()) : null;
        if (large != null && large.bitLength() >= Long.SIZE) {
            return large;
        }
        long value = longValue();
        return value == (int) value ? (Number) (int) value : (Number) value;
    }

    private String spelling() {
        return Bytes.text(bytes, numberFrom, at);
    }

    DataException unexpected(String expected) {
        return new DataException("the JSON needs " + expected + " at byte " + (at - start) + ", and "
                + (at < end ? "has " + here() : "ends there"));
    }

    private String here() {
        return '"' + Bytes.text(bytes, at, Math.min(end, at + SHOWN_BYTES)).replaceAll("\\p{Cntrl}", "?") + '"';
    }
}
