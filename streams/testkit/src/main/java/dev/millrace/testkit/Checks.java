package dev.millrace.testkit;

import dev.millrace.rows.Row;
import dev.millrace.rows.internal.collate.RecordShape;
import java.lang.reflect.Array;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What the contracts share. They need no test framework, and fail with an {@link AssertionError}. */
final class Checks {
    private static final int MOST_POSITIONS = 64;

    private Checks() {}

    static void require(boolean holds, String message, Object... values) {
        if (!holds) {
            throw new AssertionError(String.format(Locale.ROOT, message, values));
        }
    }

    static void requireSame(List<?> expected, List<?> actual, String what) {
        for (int i = 0; i < Math.max(expected.size(), actual.size()); i++) {
            Object wanted = i < expected.size() ? expected.get(i) : "nothing";
            Object found = i < actual.size() ? actual.get(i) : "nothing";
            if (i >= expected.size() || i >= actual.size() || !Objects.equals(wanted, found)) {
                throw new AssertionError("%s: expected %s at place %d, got %s".formatted(what, wanted, i, found));
            }
        }
    }

    /** Returns every position from 0 to {@code count}, or for a large count some from all over. */
    static int[] positions(int count) {
        int steps = Math.max(1, Math.min(count, MOST_POSITIONS));
        return IntStream.rangeClosed(0, steps)
                .map(step -> (int) ((long) step * count / steps))
                .distinct()
                .toArray();
    }

    /** Returns a copy that compares by content, also through arrays and records. */
    static Object contentOf(@Nullable Object value) {
        if (value == null) {
            return Optional.empty();
        }
        if (value instanceof Row row) {
            return contentOf(row.toMap());
        }
        if (value instanceof Map<?, ?> map) {
            Map<Object, Object> copy = new HashMap<>();
            map.forEach((key, field) -> copy.put(contentOf(key), contentOf(field)));
            return copy;
        }
        if (value instanceof Record) {
            RecordShape shape = RecordShape.of(value.getClass());
            return IntStream.range(0, value.getClass().getRecordComponents().length)
                    .mapToObj(i -> contentOf(shape.get(i, value)))
                    .toList();
        }
        if (value.getClass().isArray()) {
            return IntStream.range(0, Array.getLength(value))
                    .mapToObj(i -> contentOf(Array.get(value, i)))
                    .toList();
        }
        return value instanceof List<?> items
                ? items.stream().map(Checks::contentOf).toList()
                : value;
    }
}
