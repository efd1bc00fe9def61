package dev.millrace.loaders;

import java.lang.reflect.Constructor;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The constructor and the arguments with which an object was built, as {@link Init#of} returns them.
 *
 * @param constructor the one that takes all of {@code arguments}: the longest, if there are defaults
 */
public record Construction(Constructor<?> constructor, List<Argument> arguments) {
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
            String name, Class<?> type, @Nullable Object value, Source source) {}

    public Construction {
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
}
