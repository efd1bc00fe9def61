package dev.millrace.streams.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Writes JSON in all the ways that the standard allows, and damages it. */
record RandomJson(Random random) {
    private static final List<String> STRINGS = List.of(
            "",
            "a",
            "eight ch",
            "longer than sixteen bytes",
            "é€😀",
            "\\\"\\\\\\/\\b\\f\\n\\r\\t",
            "\\u00e9\\u20AC\\ud83d\\ude00x",
            "x\\ud83dy",
            "\\u0000");
    private static final List<String> NUMBERS = List.of(
            "0",
            "-0",
            "-0.0",
            "1e3",
            "1E-400",
            "2.5e+2",
            "NaN",
            "-Infinity",
            "9007199254740993",
            "-9223372036854775808",
            "9223372036854775808",
            "0.1234567890123456789012",
            "2147483648",
            "2.0",
            "16777217");
    private static final String DAMAGE = "{}[]\",:\\ \t\n0-+.eEntu\u0001";

    String object(int depth) {
        return IntStream.range(0, 6)
                .filter(key -> random.nextInt(3) > 0)
                .boxed()
                .sorted(random.nextInt(4) == 0 ? Comparator.reverseOrder() : Comparator.naturalOrder())
                .map(key -> space() + '"' + STRINGS.get(key) + '"' + space() + ':' + value(depth))
                .collect(Collectors.joining(",", "{", space() + "}"));
    }

    String value(int depth) {
        return space()
                + switch (random.nextInt(depth == 0 ? 4 : 6)) {
                    case 0 -> string();
                    case 1, 2 -> number();
                    case 3 -> pick(List.of("true", "false", "null"));
                    case 4 -> object(depth - 1);
                    default -> list(() -> value(depth - 1));
                }
                + space();
    }

    String string() {
        return '"' + pick(STRINGS) + '"';
    }

    String number() {
        return random.nextInt(3) == 0
                ? pick(NUMBERS)
                : BigDecimal.valueOf(random.nextLong() >> random.nextInt(64), random.nextInt(12))
                        .toString();
    }

    String list(Supplier<String> items) {
        return Stream.generate(items).limit(random.nextInt(4)).collect(Collectors.joining(",", "[", "]"));
    }

    /** Changes, drops or cuts at an ASCII byte, since Jackson takes some broken UTF-8. */
    byte[] damaged(String json) {
        StringBuilder text = new StringBuilder(json);
        int at = random.nextInt(text.length());
        if (text.charAt(at) < 0x80) {
            switch (random.nextInt(3)) {
                case 0 -> text.setCharAt(at, DAMAGE.charAt(random.nextInt(DAMAGE.length())));
                case 1 -> text.deleteCharAt(at);
                default -> text.setLength(at);
            }
        }
        return text.toString().getBytes(UTF_8);
    }

    <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private String space() {
        return random.nextInt(5) == 0 ? pick(List.of(" ", "\t", "\r\n ")) : "";
    }
}
