package dev.millrace.rows.internal.collate;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.storage.BadValue;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.Elements;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The components of a record class: their names, what their declared types say, and how to read them. */
public final class RecordShape {
    private static final ClassValue<RecordShape> SHAPES = new ClassValue<>() {
        @Override
        protected RecordShape computeValue(Class<?> type) {
            return new RecordShape(type);
        }
    };

    final Schema declared;
    private final MethodHandle[] boxing;
    /** For a primitive component, a getter of a long, a double or a boolean. */
    private final @Nullable MethodHandle[] unboxed;

    private RecordShape(Class<?> type) {
        RecordComponent[] components = type.getRecordComponents();
        declared = schemaOf(type, new HashSet<>());
        boxing = new MethodHandle[components.length];
        unboxed = new MethodHandle[components.length];
        for (int i = 0; i < components.length; i++) {
            MethodHandle getter = getter(components[i]);
            boxing[i] = getter.asType(MethodType.methodType(Object.class, Object.class));
            ElementType element = Elements.typeOf(components[i].getType());
            if (element != null) {
                Class<?> wide = element.isFloating() ? double.class : long.class;
                unboxed[i] = MethodHandles.explicitCastArguments(getter, MethodType.methodType(wide, Object.class));
            }
        }
    }

    public static RecordShape of(Class<?> type) {
        return SHAPES.get(type);
    }

    boolean isPrimitive(int component) {
        return unboxed[component] != null;
    }

    public @Nullable Object get(int component, Object record) {
        try {
            return (Object) boxing[component].invokeExact(record);
        } catch (Throwable e) {
            throw accessorFailed(component, e);
        }
    }

    /** Reads a primitive component of every record, boxing nothing. */
    DenseStorage primitives(int component, @Nullable Object[] records) {
        MethodHandle getter = requireNonNull(unboxed[component]);
        DenseStorage vector = DenseStorage.allocate(declared.types().get(component), records.length);
        ElementType element = vector.layout.element();
        for (int row = 0; row < records.length; row++) {
            try {
                if (records[row] == null) {
                    vector.missing.set(row);
                } else if (element.isFloating()) {
                    Elements.setDouble(element, vector.array(), row, (double) getter.invokeExact(records[row]));
                } else {
                    Elements.setLong(element, vector.array(), row, (long) getter.invokeExact(records[row]));
                }
            } catch (Throwable e) {
                throw accessorFailed(component, e).atRow(row);
            }
        }
        return vector;
    }

    private BadValue accessorFailed(int component, Throwable cause) {
        return new BadValue("the accessor " + declared.names().get(component) + "() threw " + cause, cause);
    }

    private static MethodHandle getter(RecordComponent component) {
        Method accessor = component.getAccessor();
        accessor.trySetAccessible();
        try {
            return MethodHandles.lookup().unreflect(accessor);
        } catch (IllegalAccessException e) {
            throw new BadValue(
                    component.getDeclaringRecord() + " cannot be read; make it public or open its package", e);
        }
    }

    private static Schema schemaOf(Class<?> record, Set<Class<?>> enclosing) {
        Map<String, ColumnType> fields = new LinkedHashMap<>();
        enclosing.add(record);
        for (RecordComponent component : record.getRecordComponents()) {
            fields.put(component.getName(), typeOf(component.getGenericType(), enclosing));
        }
        enclosing.remove(record);
        return Schema.of(fields);
    }

    /** Returns what a declared type says about its column; the values have to tell the rest. */
    private static ColumnType typeOf(Type type, Set<Class<?>> enclosing) {
        if (type instanceof ParameterizedType generic) {
            return generic.getRawType() == List.class || generic.getRawType() == Set.class
                    ? new ColumnType.ListOf(typeOf(generic.getActualTypeArguments()[0], enclosing))
                    : typeOf(generic.getRawType(), enclosing);
        }
        if (!(type instanceof Class<?> raw) || enclosing.contains(raw)) {
            return ColumnType.NULL;
        }
        ElementType element =
                Elements.typeOf(MethodType.methodType(raw).unwrap().returnType());
        if (element != null) {
            return ColumnType.dense(element);
        }
        if (raw.isRecord()) {
            return new ColumnType.Struct(schemaOf(raw, enclosing));
        }
        Kind kind = Kind.ofClass(raw);
        return switch (kind.form()) {
            case TEXT, BYTES, ENUM -> requireNonNull(kind.type());
            case LIST ->
                raw.isArray() ? new ColumnType.ListOf(typeOf(raw.getComponentType(), enclosing)) : Kind.ANY_LIST;
            default -> ColumnType.NULL;
        };
    }

    /** Returns the components that are not primitives. */
    public List<@Nullable Object> references(Object record) {
        List<@Nullable Object> values = new ArrayList<>(boxing.length);
        for (int i = 0; i < boxing.length; i++) {
            if (!isPrimitive(i)) {
                values.add(get(i, record));
            }
        }
        return values;
    }
}
