package dev.millrace.rows.internal.collate;

import dev.millrace.rows.internal.storage.BadValue;
import dev.millrace.rows.internal.storage.Limits;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Puts the members of a set in an order that depends on their values alone. */
final class SetOrder {
    private static final Comparator<@Nullable Object> ORDER = Comparator.<@Nullable Object, Kind.Form>comparing(
                    value -> Kind.of(value).form())
            .thenComparing(SetOrder::withinForm);

    private SetOrder() {}

    static List<@Nullable Object> sorted(Set<?> set) {
        List<@Nullable Object> members = new ArrayList<>();
        // Through the iterator, since a subclass that overrides it may not have overridden toArray to match.
        for (Object member : set) {
            if (member != null
                    && (member.getClass().isArray() || Kind.of(member).form() == Kind.Form.TENSOR)) {
                throw new BadValue("a set of arrays or tensors has no order that can be repeated; use a list or a map");
            }
            members.add(member);
            Limits.checkItems(members.size());
        }
        members.sort(ORDER);
        return members;
    }

    @SuppressWarnings("unchecked") // Both values are of the same Comparable class.
    private static int withinForm(@Nullable Object a, @Nullable Object b) {
        if (a == null || b == null) {
            return 0;
        }
        if (Kind.of(a).form() == Kind.Form.NUMBER) {
            int byValue = Double.compare(magnitude(a), magnitude(b));
            if (byValue != 0) {
                return byValue;
            }
        }
        int byClass = label(a).compareTo(label(b));
        if (byClass != 0) {
            return byClass;
        }
        return a.getClass() == b.getClass() && a instanceof Comparable
                ? ((Comparable<Object>) a).compareTo(b)
                : text(a, 1).compareTo(text(b, 1));
    }

    private static double magnitude(Object value) {
        return value instanceof Number number ? number.doubleValue() : Double.NEGATIVE_INFINITY;
    }

    /** Equal collections of different classes must sort alike. */
    private static String label(Object value) {
        return value instanceof Collection || value instanceof Map
                ? ""
                : value.getClass().getName();
    }

    /** Like {@code toString}, but the same for equal sets and maps however they were filled. */
    private static String text(@Nullable Object value, int depth) {
        if (depth > Limits.MAX_DEPTH) {
            throw Limits.tooDeep();
        }
        Stream<?> parts;
        if (value instanceof Collection<?> items) {
            parts = items.stream();
        } else if (value instanceof Map<?, ?> map) {
            parts = map.entrySet().stream();
        } else if (value instanceof Map.Entry<?, ?> entry) {
            parts = Stream.of(entry.getKey(), entry.getValue());
        } else if (value instanceof Record) {
            RecordShape shape = RecordShape.of(value.getClass());
            parts = IntStream.range(0, shape.declared.size()).mapToObj(i -> shape.get(i, value));
        } else {
            return Arrays.deepToString(new Object[] {value});
        }
        Stream<String> texts = parts.map(part -> text(part, depth + 1));
        return (value instanceof Set || value instanceof Map ? texts.sorted() : texts)
                .collect(Collectors.joining(",", "(", ")"));
    }
}
