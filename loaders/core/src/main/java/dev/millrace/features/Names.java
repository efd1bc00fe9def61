package dev.millrace.features;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import dev.millrace.internal.Bytes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Distinct strings, each numbered by its position. Stored as a JSON array. */
final class Names implements Coder {
    private static final int SMALL_NUMBERS = 256;

    private final List<String> list;
    private final Map<String, Integer> positions = new HashMap<>();

    /** Classes are mostly these, and spelling a number takes longer than the rest of its row. */
    private final int[] ofSmallNumbers;

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    Names(List<String> names) {
        list = List.copyOf(names);
        list.forEach(name -> positions.put(name, positions.size()));
        ofSmallNumbers = IntStream.range(0, SMALL_NUMBERS)
                .map(number -> code(Integer.toString(number)))
                .toArray();
    }

    @JsonValue
    List<String> list() {
        return list;
    }

    int size() {
        return list.size();
    }

    /** Returns a string's position, or -1. */
    @Override
    public int code(String name) {
        return positions.getOrDefault(name, -1);
    }

    @Override
    public int code(byte[] utf8, int from, int to) {
        return code(Bytes.text(utf8, from, to));
    }

    @Override
    public int code(long whole) {
        return whole >= 0 && whole < SMALL_NUMBERS ? ofSmallNumbers[(int) whole] : Coder.super.code(whole);
    }
}
