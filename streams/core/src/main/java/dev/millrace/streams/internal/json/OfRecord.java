package dev.millrace.streams.internal.json;

import dev.millrace.streams.internal.records.GrowingColumn;
import dev.millrace.streams.internal.records.Irregular;
import java.lang.reflect.Constructor;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads objects as one Java record. Keys that it has no component for are skipped. */
final class OfRecord implements ValueReader {
    private static final ClassValue<Optional<Shape>> SHAPES = new ClassValue<>() {
        @Override
        protected Optional<Shape> computeValue(Class<?> type) {
            return type.isRecord()
                            && PlainRecords.isPlain(type)
                            && Stream.of(type.getRecordComponents()).noneMatch(OfRecord::hasValueForNull)
                    ? Optional.of(new Shape(PlainRecords.constructorOf(type), List.of(type.getRecordComponents())))
                    : Optional.empty();
        }
    };

    private record Shape(Constructor<?> constructor, List<RecordComponent> components) {}

    private final Shape shape;
    private final JsonKeys keys;
    private final long primitives;

    /** Of the current object. */
    private int primitivesSeen;

    private boolean matched;

    /** A component's reader, which counts the primitives: they need a value. */
    private final class Component implements ValueReader {
        final int position;
        final ValueReader values;
        final int required;

        Component(int position, ValueReader values, boolean isPrimitive) {
            this.position = position;
            this.values = values;
            required = isPrimitive ? 1 : 0;
        }

        @Override
        public @Nullable Object read(JsonCursor in) {
            matched = true;
            primitivesSeen += required;
            return values.read(in);
        }

        @Override
        public void add(JsonCursor in, int row) {
            matched = true;
            primitivesSeen += required;
            values.add(in, row);
        }
    }

    static boolean suits(Class<?> type) {
        return SHAPES.get(type).isPresent();
    }

    private static boolean hasValueForNull(RecordComponent component) {
        return Pattern.matches(
                ".*\\b(com\\.fasterxml|AtomicReference|Optional).*",
                component.getGenericType().getTypeName());
    }

    /** Whether no record in a column of this type has code that must run. */
    static boolean needsNoObject(Type type, Set<Class<?>> enclosing) {
        if (type instanceof ParameterizedType generic && generic.getRawType() == List.class) {
            return needsNoObject(generic.getActualTypeArguments()[0], enclosing);
        }
        // Those that are left to Jackson are made anyway.
        return !(type instanceof Class<?> raw)
                || enclosing.contains(raw)
                || !suits(raw)
                || (PlainRecords.onlyHoldsValues(raw)
                        && Stream.of(raw.getRecordComponents())
                                .allMatch(
                                        component -> needsNoObject(component.getGenericType(), with(enclosing, raw))));
    }

    private static Set<Class<?>> with(Set<Class<?>> enclosing, Class<?> type) {
        Set<Class<?>> more = new HashSet<>(enclosing);
        more.add(type);
        return more;
    }

    OfRecord(Class<?> type, GrowingColumn column, Set<Class<?>> enclosing) {
        shape = SHAPES.get(type).orElseThrow();
        Map<String, Component> components = new HashMap<>();
        for (RecordComponent component : shape.components) {
            ValueReader values = TypedReaders.of(
                    component.getGenericType(), column.field(component.getName()), with(enclosing, type));
            components.put(
                    component.getName(),
                    new Component(components.size(), values, component.getType().isPrimitive()));
        }
        primitives = shape.components.stream()
                .filter(component -> component.getType().isPrimitive())
                .count();
        keys = new JsonKeys(column, components::get);
    }

    @Override
    public Object read(JsonCursor in) {
        @Nullable Object[] values = new Object[shape.components.size()];
        primitivesSeen = 0;
        matched = false;
        for (JsonKeys.Key key = keys.first(in); key != null; key = keys.next(key, in)) {
            if (!key.isRemembered) {
                throw new Irregular();
            }
            if (key.reader instanceof Component component) {
                values[component.position] = component.readOrNull(in);
            } else {
                in.skipValue();
            }
        }
        checkPrimitives();
        try {
            return shape.constructor.newInstance(values);
        } catch (ReflectiveOperationException e) {
            throw new Irregular();
        }
    }

    @Override
    public void add(JsonCursor in, int row) {
        primitivesSeen = 0;
        matched = false;
        keys.add(in, row);
        checkPrimitives();
    }

    /** Leaves the object that was just read to Jackson if it gave no field a value, as when its keys are spelt otherwise. */
    void requireAMatch() {
        if (!matched) {
            throw new Irregular();
        }
    }

    private void checkPrimitives() {
        if (primitivesSeen < primitives) {
            throw new Irregular();
        }
    }
}
