package dev.millrace.gpu;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import ai.djl.Model;
import ai.djl.ndarray.NDArray;
import ai.djl.nn.Parameter;
import ai.djl.training.optimizer.Optimizer;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Saves and restores what an optimizer has accumulated. DJL keeps that in private maps, keyed by parameter ids that differ in
 * every process, so they are read by reflection and stored by each parameter's position.
 */
final class OptimizerState {
    private static final int COUNT = 0;
    private static final int ARRAY = 1;
    private static final int ARRAY_BY_DEVICE = 2;

    private final Optimizer optimizer;
    private final Model model;
    private final Field updates;
    private final Map<String, Field> maps = new TreeMap<>();

    OptimizerState(Optimizer optimizer, Model model) {
        this.optimizer = optimizer;
        this.model = model;
        for (Class<?> type = optimizer.getClass(); type != null; type = type.getSuperclass()) {
            Arrays.stream(type.getDeclaredFields())
                    .filter(field ->
                            !Modifier.isStatic(field.getModifiers()) && Map.class.isAssignableFrom(field.getType()))
                    .forEach(field -> maps.putIfAbsent(field.getName(), field));
        }
        try {
            updates = Optimizer.class.getDeclaredField("numUpdate");
        } catch (NoSuchFieldException e) {
            throw new LinkageError("This version of DJL is not supported", e);
        }
        Stream.concat(Stream.of(updates), maps.values().stream()).forEach(field -> field.setAccessible(true));
    }

    void write(DataOutputStream out) throws IOException {
        out.writeUTF(optimizer.getClass().getSimpleName());
        out.writeInt((Integer) get(updates));
        List<String> ids = parameterIds();
        for (Map.Entry<String, Field> field : maps.entrySet()) {
            Map<String, Object> map = map(field.getValue());
            for (int position = 0; position < ids.size(); position++) {
                Object value = map.get(ids.get(position));
                if (value != null) {
                    out.writeUTF(field.getKey());
                    out.writeInt(position);
                    write(out, field.getKey(), value);
                }
            }
        }
        out.writeUTF("");
    }

    private static void write(DataOutputStream out, String field, Object value) throws IOException {
        if (value instanceof Integer count) {
            out.write(COUNT);
            out.writeInt(count);
            return;
        }
        byte[] bytes = arraysIn(value)
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(
                        "The optimizer's " + field + " holds neither counts nor NDArrays, and cannot be saved"))
                .encode();
        out.write(value instanceof NDArray ? ARRAY : ARRAY_BY_DEVICE);
        out.writeInt(bytes.length);
        out.write(bytes);
    }

    OptimizerState read(DataInputStream in) throws IOException {
        String saved = in.readUTF();
        if (!saved.equals(optimizer.getClass().getSimpleName())) {
            throw new IllegalArgumentException("The checkpoint has the state of the optimizer " + saved
                    + ", and this is " + optimizer.getClass().getSimpleName());
        }
        clear();
        setUpdates(in.readInt());
        List<String> ids = parameterIds();
        for (String field = in.readUTF(); !field.isEmpty(); field = in.readUTF()) {
            Map<String, Object> map = map(requireNonNull(maps.get(field), field));
            String id = ids.get(in.readInt());
            int kind = in.read();
            if (kind == COUNT) {
                map.put(id, in.readInt());
                continue;
            }
            // A decoded array only borrows its buffer, and the optimizer's updates would outlive that.
            try (NDArray decoded = model.getNDManager().decode(in.readNBytes(in.readInt()))) {
                NDArray array = decoded.duplicate();
                array.detach();
                map.put(id, kind == ARRAY ? array : new ConcurrentHashMap<>(Map.of(array.getDevice(), array)));
            }
        }
        return this;
    }

    Stream<NDArray> arrays() {
        return maps.values().stream().flatMap(field -> arraysIn(get(field)));
    }

    /** Frees the arrays, which belong to no manager, and leaves the optimizer as new. */
    void clear() {
        arrays().forEach(NDArray::close);
        List<String> ids = parameterIds();
        maps.values().forEach(field -> ids.forEach(map(field)::remove));
        setUpdates(0);
    }

    private List<String> parameterIds() {
        return model.getBlock().getParameters().values().stream()
                .map(Parameter::getId)
                .toList();
    }

    private static Stream<NDArray> arraysIn(@Nullable Object value) {
        if (value instanceof Map<?, ?> map) {
            return map.values().stream().flatMap(OptimizerState::arraysIn);
        }
        return value instanceof NDArray array ? Stream.of(array) : Stream.empty();
    }

    @SuppressWarnings("unchecked") // It is only asked for parameter ids, and given back what it held.
    private Map<String, Object> map(Field field) {
        return (Map<String, Object>) get(field);
    }

    private Object get(Field field) {
        try {
            return requireNonNullElseGet(field.get(optimizer), HashMap::new);
        } catch (IllegalAccessException e) {
            throw new LinkageError("The field was made accessible", e);
        }
    }

    private void setUpdates(int count) {
        try {
            updates.setInt(optimizer, count);
        } catch (IllegalAccessException e) {
            throw new LinkageError("The field was made accessible", e);
        }
    }
}
