package dev.millrace.streams.internal.json;

import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Constructor;
import java.lang.reflect.RecordComponent;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A shortcut past Jackson for the commonest training record: only numbers and {@code float[]}, in JSON that has exactly those
 * keys. It declines everything else, every mistake included, so Jackson alone decides what is valid and words the errors.
 */
final class NumericRecords<T> {
    private static final Set<Class<?>> TYPES = Set.of(float[].class, float.class, int.class, long.class);

    private final Constructor<T> constructor;
    private final Class<?>[] types;
    private final byte[][] keys;

    private NumericRecords(Constructor<T> constructor, RecordComponent[] components) {
        this.constructor = constructor;
        types = constructor.getParameterTypes();
        keys = Arrays.stream(components)
                .map(component -> ('"' + component.getName() + '"').getBytes(StandardCharsets.UTF_8))
                .toArray(byte[][]::new);
    }

    /** Returns null unless the type is such a record, with no annotation that could tell Jackson to read it differently. */
    static <T> @Nullable NumericRecords<T> of(Class<T> type) {
        if (!type.isRecord() || type.getInterfaces().length > 0 || isAnnotated(type)) {
            return null;
        }
        RecordComponent[] components = type.getRecordComponents();
        Class<?>[] types =
                Arrays.stream(components).map(RecordComponent::getType).toArray(Class<?>[]::new);
        try {
            Constructor<T> constructor = type.getDeclaredConstructor(types);
            return TYPES.containsAll(Arrays.asList(types)) && constructor.trySetAccessible()
                    ? new NumericRecords<>(constructor, components)
                    : null;
        } catch (NoSuchMethodException e) {
            throw new LinkageError("A record has no canonical constructor", e);
        }
    }

    private static boolean isAnnotated(Class<?> type) {
        return Stream.<AnnotatedElement[]>of(
                                new AnnotatedElement[] {type},
                                type.getDeclaredFields(),
                                type.getDeclaredMethods(),
                                type.getDeclaredConstructors())
                        .flatMap(Arrays::stream)
                        .anyMatch(element -> element.getAnnotations().length > 0)
                || Arrays.stream(type.getDeclaredConstructors())
                        .flatMap(each -> Arrays.stream(each.getParameters()))
                        .anyMatch(parameter -> parameter.getAnnotations().length > 0);
    }

    /** Returns null to decline. */
    @Nullable
    T read(ByteBuffer json) {
        NumberScanner text = new NumberScanner(json);
        @Nullable Object[] values = new Object[keys.length];
        for (int count = 0; count < keys.length; count++) {
            int field = text.skip(count == 0 ? '{' : ',') ? text.skipOneOf(keys) : -1;
            if (field < 0 || values[field] != null || !text.skip(':')) {
                return null;
            }
            values[field] = value(text, types[field]);
            if (values[field] == null) {
                return null;
            }
        }
        try {
            return keys.length > 0 && text.skip('}') && text.isAtEnd() ? constructor.newInstance(values) : null;
        } catch (ReflectiveOperationException e) {
            return null;
        }
    }

    private static @Nullable Object value(NumberScanner text, Class<?> type) {
        if (type == float[].class) {
            return text.floats();
        }
        if (type == float.class) {
            float value = text.oneFloat();
            return Float.isNaN(value) ? null : (Object) value;
        }
        Long whole = text.whole();
        if (whole == null || type == long.class) {
            return whole;
        }
        return whole == whole.intValue() ? (Object) whole.intValue() : null;
    }
}
