package dev.millrace.gpu.internal.djl;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import ai.djl.Model;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.nn.Parameter;
import ai.djl.training.optimizer.Optimizer;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.PushbackInputStream;
import java.lang.reflect.Field;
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
public final class OptimizerState {
    private static final int COUNT = 0;
    private static final int ARRAY = 1;
    private static final int ARRAY_BY_DEVICE = 2;
    private static final int LIST = 3;
    private static final Field UPDATES = Reflect.field(Optimizer.class, "numUpdate");

    /** What checkpoints call DJL's fields, so that they outlive a renaming there. */
    private static final Map<String, String> STORED_NAMES = Map.of(
            "updateCounts", "steps taken",
            "means", "first moment",
            "variances", "second moment",
            "momentumStates", "velocity of the weights",
            "momentums", "velocity of the scaled steps",
            "history", "sum of squared gradients",
            "accumG", "mean squared gradient",
            "accumDelta", "mean squared step");

    private final Optimizer optimizer;
    private final Model model;
    private final Map<String, Field> maps = new TreeMap<>();
    /** Those that a user's optimizer hands its work to, by field. */
    private final Map<String, OptimizerState> delegates = new TreeMap<>();

    public OptimizerState(Optimizer optimizer, Model model) {
        this.optimizer = optimizer;
        this.model = model;
        Reflect.fieldsOf(optimizer).stream()
                .filter(field -> Map.class.isAssignableFrom(field.getType()))
                .forEach(field -> maps.putIfAbsent(storedName(field), field));
        for (Field field : Reflect.fieldsOf(optimizer)) {
            if (Reflect.get(field, optimizer) instanceof Optimizer inner) {
                delegates.put(field.getName(), new OptimizerState(inner, model));
            }
        }
    }

    public void write(DataOutputStream out) throws IOException {
        out.writeUTF(optimizer.getClass().getSimpleName());
        out.writeInt(Reflect.<Integer>value(UPDATES, optimizer));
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
        for (OptimizerState delegate : delegates.values()) {
            delegate.write(out);
        }
    }

    private static void write(DataOutputStream out, String field, Object value) throws IOException {
        if (value instanceof Integer count) {
            out.write(COUNT);
            out.writeInt(count);
            return;
        }
        if (value instanceof NDList list) {
            out.write(LIST);
            out.writeInt(list.size());
            for (NDArray array : list) {
                ArrayCodec.write(array, out);
            }
            return;
        }
        NDArray array = arraysIn(value)
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(
                        "The optimizer's " + field + " holds neither counts nor NDArrays, and cannot be saved"));
        out.write(value instanceof NDArray ? ARRAY : ARRAY_BY_DEVICE);
        out.writeInt(ArrayCodec.sizeOf(array));
        ArrayCodec.write(array, out);
    }

    public OptimizerState read(DataInputStream in) throws IOException {
        String saved = in.readUTF();
        if (!saved.equals(optimizer.getClass().getSimpleName())) {
            throw new IllegalArgumentException("The checkpoint has the state of the optimizer " + saved
                    + ", and this is " + optimizer.getClass().getSimpleName());
        }
        clear();
        Reflect.set(UPDATES, optimizer, in.readInt());
        List<String> ids = parameterIds();
        for (String field = in.readUTF(); !field.isEmpty(); field = in.readUTF()) {
            Map<String, Object> map = map(fieldOf(field));
            String id = ids.get(in.readInt());
            int kind = in.read();
            if (kind == COUNT) {
                map.put(id, in.readInt());
                continue;
            }
            if (kind == LIST) {
                NDList list = new NDList();
                for (int left = in.readInt(); left > 0; left--) {
                    list.add(readArray(in));
                }
                map.put(id, list);
                continue;
            }
            in.readInt(); // Its size, which the array has too.
            NDArray array = readArray(in);
            map.put(id, kind == ARRAY ? array : new ConcurrentHashMap<>(Map.of(array.getDevice(), array)));
        }
        // Format 1 has nothing for them.
        for (OptimizerState delegate : delegates.values()) {
            PushbackInputStream rest = new PushbackInputStream(in);
            int next = rest.read();
            if (next >= 0) {
                rest.unread(next);
                delegate.read(new DataInputStream(rest));
            }
        }
        return this;
    }

    /** A user's own fields keep their names. */
    private static String storedName(Field field) {
        if (!field.getDeclaringClass().getName().startsWith("ai.djl.")) {
            return field.getName();
        }
        String name = STORED_NAMES.get(field.getName());
        if (name == null) {
            throw Reflect.unsupported(new NoSuchFieldException(field.toString()));
        }
        return name;
    }

    /** Format 1 has DJL's names. */
    private Field fieldOf(String stored) {
        return requireNonNull(maps.getOrDefault(stored, maps.get(STORED_NAMES.getOrDefault(stored, stored))), stored);
    }

    private NDArray readArray(DataInputStream in) throws IOException {
        NDArray array = ArrayCodec.read(model.getNDManager(), in);
        array.detach();
        return array;
    }

    public Stream<NDArray> arrays() {
        return Stream.concat(
                maps.values().stream().flatMap(field -> arraysIn(map(field))),
                delegates.values().stream().flatMap(OptimizerState::arrays));
    }

    /** Frees the arrays, which belong to no manager, and leaves the optimizer as new. */
    public void clear() {
        delegates.values().forEach(OptimizerState::clear);
        arrays().forEach(NDArray::close);
        List<String> ids = parameterIds();
        maps.values().forEach(field -> ids.forEach(map(field)::remove));
        Reflect.set(UPDATES, optimizer, 0);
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
        if (value instanceof NDList list) {
            return list.stream();
        }
        return value instanceof NDArray array ? Stream.of(array) : Stream.empty();
    }

    @SuppressWarnings("unchecked") // It is only asked for parameter ids, and given back what it held.
    private Map<String, Object> map(Field field) {
        return (Map<String, Object>) requireNonNullElseGet(Reflect.get(field, optimizer), HashMap::new);
    }
}
