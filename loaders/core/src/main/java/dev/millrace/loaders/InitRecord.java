package dev.millrace.loaders;

import java.lang.reflect.Constructor;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * How an object was built.
 *
 * @param constructor the one that takes all of {@code arguments}: the longest, if there are defaults
 */
public record InitRecord(Constructor<?> constructor, List<Argument> arguments) {
    /** Where an argument's value is known from. */
    public enum Source {
        /** It was given to {@link Init#record}. */
        RECORDED,
        /** A shorter constructor left it out, and it was read from its field. */
        DEFAULT,
        /** The object was made with {@code new}, and it was read from its field. */
        FIELD,
        /** The class has no field for it, and it was read from the {@link DataLoader} that the class extends. */
        LOADER
    }

    /**
     * One constructor argument.
     *
     * @param name the parameter's; without {@code -parameters}, its field's, or else {@code arg0}, {@code arg1} and so on
     */
    public record Argument(
            String name, Class<?> type, @Nullable Object value, Source source) {
        Argument with(@Nullable Object other) {
            return new Argument(name, type, other, source);
        }
    }

    public InitRecord {
        arguments = List.copyOf(arguments);
    }

    /** Returns the arguments that were passed, by name and in order. */
    public Map<String, @Nullable Object> passed() {
        return byName(argument -> argument.source != Source.DEFAULT);
    }

    /** Returns the arguments that a shorter constructor left out, by name and in order. */
    public Map<String, @Nullable Object> defaults() {
        return byName(argument -> argument.source == Source.DEFAULT);
    }

    private Map<String, @Nullable Object> byName(Predicate<Argument> wanted) {
        Map<String, @Nullable Object> values = new LinkedHashMap<>();
        arguments.stream().filter(wanted).forEach(argument -> values.put(argument.name, argument.value));
        return Collections.unmodifiableMap(values);
    }

    /** Returns the positions of the arguments that pass. */
    int[] find(Predicate<Argument> test) {
        return IntStream.range(0, arguments.size())
                .filter(i -> test.test(arguments.get(i)))
                .toArray();
    }

    /**
     * Builds another instance with some arguments replaced, and with what has been set on the original since. It has this record too, so
     * replacing never nests.
     */
    Object rebuild(Object original, Map<Integer, Object> replaced) {
        Object copy = construct(replaced);
        AssignedFields.carryOver(original, () -> construct(Map.of()), copy);
        return copy;
    }

    private Object construct(Map<Integer, Object> replaced) {
        @Nullable Object[] values = new Object[arguments.size()];
        Arrays.setAll(values, i -> replaced.containsKey(i) ? replaced.get(i) : arguments.get(i).value);
        Object instance = call(values, replaced.keySet());
        InitReader.checkKeptUnchanged(instance, this, values);
        InitRecords.put(instance, this);
        return instance;
    }

    /** A shorter constructor may do more than fill in defaults, so it is called again unless one of them is replaced. */
    private Object call(@Nullable Object[] values, Set<Integer> replaced) {
        int[] passed = find(argument -> argument.source != Source.DEFAULT);
        Object[] types =
                Arrays.stream(passed).mapToObj(i -> arguments.get(i).type).toArray();
        if (replaced.stream().noneMatch(i -> arguments.get(i).source == Source.DEFAULT)) {
            for (Constructor<?> called : constructor.getDeclaringClass().getDeclaredConstructors()) {
                if (Arrays.equals(called.getParameterTypes(), types)) {
                    return Constructors.call(
                            called,
                            Arrays.stream(passed).mapToObj(i -> values[i]).toArray());
                }
            }
        }
        return Constructors.call(constructor, values);
    }

    /** Whether some arguments were read from the object, and may only look like them. */
    boolean isInferred() {
        return arguments.stream()
                .anyMatch(argument -> argument.source == Source.FIELD || argument.source == Source.LOADER);
    }
}
