package dev.millrace.rows.internal.storage;

import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Distinct strings, and what has been made of each. Thread-safe: a race only does some work twice. */
public final class TextDictionary {
    /** Several loaders may encode the same table in memory. */
    private static final int MOST_CODERS = 4;

    public final TextStorage texts;
    private volatile @Nullable String @Nullable [] strings;
    private volatile Coded[] coded = {};

    private record Coded(TextCoder coder, int[] numbers) {}

    public TextDictionary(TextStorage texts) {
        this.texts = texts;
    }

    public int size() {
        return texts.size();
    }

    String string(int code) {
        @Nullable String[] known = strings;
        if (known == null) {
            known = new String[size()];
            strings = known;
        }
        String text = known[code];
        if (text == null) {
            text = texts.value(code);
            known[code] = text;
        }
        return text;
    }

    /** Returns the coder's number for each string. */
    public int[] codedBy(TextCoder coder) {
        for (Coded each : coded) {
            if (each.coder.equals(coder)) {
                return each.numbers;
            }
        }
        int[] numbers = new int[size()];
        int[] offsets = texts.offsets();
        for (int i = 0; i < numbers.length; i++) {
            numbers[i] = coder.code(texts.utf8(), offsets[i], offsets[i + 1]);
        }
        coded = Stream.concat(Stream.of(new Coded(coder, numbers)), Stream.of(coded))
                .limit(MOST_CODERS)
                .toArray(Coded[]::new);
        return numbers;
    }
}
