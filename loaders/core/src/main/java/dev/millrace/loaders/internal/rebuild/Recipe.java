package dev.millrace.loaders.internal.rebuild;

import dev.millrace.loaders.Construction;
import dev.millrace.loaders.Construction.Argument;
import dev.millrace.loaders.Construction.Source;
import dev.millrace.loaders.Init;
import java.lang.reflect.Constructor;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Builds an object again as its {@link Construction} says. */
record Recipe(Construction init) {
    static Recipe of(Object instance) {
        return new Recipe(Init.of(instance));
    }

    List<Argument> arguments() {
        return init.arguments();
    }

    Constructor<?> constructor() {
        return init.constructor();
    }

    /** Returns the positions of the arguments that pass. */
    int[] find(Predicate<Argument> test) {
        return IntStream.range(0, arguments().size())
                .filter(i -> test.test(arguments().get(i)))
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
        @Nullable Object[] values = new Object[arguments().size()];
        Arrays.setAll(
                values,
                i -> replaced.containsKey(i)
                        ? replaced.get(i)
                        : arguments().get(i).value());
        Object instance = call(values, replaced.keySet());
        InitReader.checkKeptUnchanged(instance, this, values);
        Constructions.put(instance, init);
        return instance;
    }

    /** A shorter constructor may do more than fill in defaults, so it is called again unless one of them is replaced. */
    private Object call(@Nullable Object[] values, Set<Integer> replaced) {
        int[] passed = find(argument -> argument.source() != Source.DEFAULT);
        Object[] types =
                Arrays.stream(passed).mapToObj(i -> arguments().get(i).type()).toArray();
        if (replaced.stream().noneMatch(i -> arguments().get(i).source() == Source.DEFAULT)) {
            for (Constructor<?> called : constructor().getDeclaringClass().getDeclaredConstructors()) {
                if (Arrays.equals(called.getParameterTypes(), types)) {
                    return Constructors.call(
                            called,
                            Arrays.stream(passed).mapToObj(i -> values[i]).toArray());
                }
            }
        }
        return Constructors.call(constructor(), values);
    }

    /** Whether some arguments were read from the object, and may only look like them. */
    boolean isInferred() {
        return arguments().stream()
                .anyMatch(argument -> argument.source() == Source.FIELD || argument.source() == Source.LOADER);
    }
}
