package dev.millrace.loaders.internal.rebuild;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compares users' objects by what they hold. Only the JDK's own classes are asked whether they are equal. */
final class Contents {
    private static final int DEEPEST = 16;

    private final Set<Object> visited = Collections.newSetFromMap(new IdentityHashMap<>());

    private Contents() {}

    static boolean isContainer(@Nullable Object value) {
        return value instanceof Collection
                || value instanceof Map
                || (value != null && value.getClass().isArray());
    }

    /** Objects of one class that show nothing of their state, such as two locks, count as alike. */
    static boolean areAlike(@Nullable Object one, @Nullable Object other) {
        return new Contents().areAlike(one, other, 0);
    }

    /** Makes one container hold what another of its class holds. */
    @SuppressWarnings("unchecked") // Both are values of one field.
    static void replace(@Nullable Object target, @Nullable Object source) {
        Objects.requireNonNull(source);
        if (target instanceof Collection<?> items) {
            items.clear();
            ((Collection<Object>) items).addAll((Collection<?>) source);
        } else if (target instanceof Map<?, ?> entries) {
            entries.clear();
            ((Map<Object, Object>) entries).putAll((Map<?, ?>) source);
        } else {
            System.arraycopy(source, 0, Objects.requireNonNull(target), 0, Array.getLength(source));
        }
    }

    private boolean areAlike(@Nullable Object one, @Nullable Object other, int depth) {
        if (one == null || other == null || Probe.isSame(one, other)) {
            return Probe.isSame(one, other);
        }
        Class<?> type = one.getClass();
        if (type != other.getClass()) {
            return false;
        }
        if (type.isArray() && type.getComponentType().isPrimitive()) {
            return Objects.deepEquals(one, other);
        }
        if (one instanceof Number || one instanceof CharSequence || one instanceof AtomicBoolean) {
            return one.toString().equals(other.toString());
        }
        if (one instanceof Enum || (type.getName().startsWith("java.") && !isContainer(one) && hasEquals(type))) {
            return one.equals(other);
        }
        if (depth == DEEPEST || !visited.add(one)) {
            return true;
        }
        List<?> ones = partsOf(one);
        List<?> others = partsOf(other);
        return ones.size() == others.size()
                && IntStream.range(0, ones.size()).allMatch(i -> areAlike(ones.get(i), others.get(i), depth + 1));
    }

    private static List<?> partsOf(Object value) {
        if (value instanceof Collection<?> items) {
            return items.stream().toList();
        }
        if (value instanceof Map<?, ?> map) {
            return Stream.<Object>concat(map.keySet().stream(), map.values().stream())
                    .toList();
        }
        if (value instanceof Object[] items) {
            return Stream.of(items).toList();
        }
        List<Field> fields = InitReader.fieldsOf(value.getClass());
        return fields.stream().map(field -> InitReader.read(field, value)).toList();
    }

    private static boolean hasEquals(Class<?> type) {
        return Stream.of(type.getMethods())
                .anyMatch(method -> method.getName().equals("equals") && method.getDeclaringClass() != Object.class);
    }
}
