package dev.millrace.loaders.internal.rebuild;

import static java.util.Objects.requireNonNull;

import dev.millrace.loaders.Construction;
import dev.millrace.loaders.Construction.Argument;
import dev.millrace.loaders.Construction.Source;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.RebuildException;
import dev.millrace.loaders.internal.plan.Blueprint;
import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.Parameter;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Matches constructor parameters to an object's fields: by name where the class was compiled with {@code -parameters}, and
 * otherwise by type and by what the constructor's code stores, where that leaves no doubt. It never calls a value's {@code equals}, except on a boxed number.
 */
public final class InitReader {
    private final Object instance;
    private final Class<?> type;
    /** The fields that no parameter has claimed yet. */
    private final List<Field> free;

    private final Map<Executable, Optional<ParameterFlow>> flows = new HashMap<>();

    private InitReader(Object instance) {
        this.instance = instance;
        type = instance.getClass();
        free = fieldsOf(type);
    }

    /** Names the arguments that an object was built with, and adds the defaults that its longest constructor has. */
    public static Construction recorded(Object instance, Constructor<?> constructor, @Nullable Object[] values) {
        InitReader reader = new InitReader(instance);
        Parameter[] parameters = constructor.getParameters();
        List<Argument> passed = new ArrayList<>();
        for (int i = 0; i < values.length; i++) {
            passed.add(new Argument(
                    reader.claim(parameters[i], values[i]), parameters[i].getType(), values[i], Source.RECORDED));
        }
        return Constructors.longest(instance.getClass()).stream()
                .filter(longest -> longest.getParameterCount() > values.length)
                .flatMap(longest -> reader.withDefaults(longest, passed).stream())
                .findFirst()
                .orElse(new Construction(constructor, passed));
    }

    /** Reads the arguments of an object that was made with {@code new}. */
    public static Construction inferred(Object instance) {
        Constructors.checkNotInner(instance.getClass());
        RebuildException failure = null;
        for (Constructor<?> constructor : Constructors.longest(instance.getClass())) {
            try {
                InitReader reader = new InitReader(instance);
                List<Parameter> parameters = List.of(constructor.getParameters());
                return new Construction(
                        constructor,
                        parameters.stream()
                                .map(parameter -> reader.infer(parameter, parameters))
                                .toList());
            } catch (RebuildException e) {
                failure = failure == null ? e : failure;
            }
        }
        throw requireNonNull(failure);
    }

    /** Catches a field that holds something computed from its parameter, which rebuilding would compute from again. */
    static void checkKeptUnchanged(Object rebuilt, Recipe record, @Nullable Object[] values) {
        InitReader reader = new InitReader(rebuilt);
        for (int i :
                record.find(argument -> argument.source() == Source.FIELD || argument.source() == Source.DEFAULT)) {
            String name = record.arguments().get(i).name();
            Object passed = values[i];
            for (Field field : reader.free) {
                if (field.getName().equals(name)
                        && (isPlain(passed)
                                || (passed != null && passed.getClass().isHidden()))
                        && !same(reader.read(field), passed)) {
                    throw new RebuildException(
                            rebuilt.getClass(),
                            "the field '%s' does not hold its parameter unchanged; %s, passing every argument"
                                    .formatted(name, Refusals.recordIt(rebuilt.getClass())));
                }
            }
        }
    }

    static Set<Object> valuesOfFinalFields(Object instance) {
        InitReader reader = new InitReader(instance);
        Set<Object> values = Collections.newSetFromMap(new IdentityHashMap<>());
        reader.free.stream()
                .filter(field -> Modifier.isFinal(field.getModifiers())
                        && !field.getType().isPrimitive())
                .forEach(field -> values.add(reader.read(field)));
        return values;
    }

    /** Returns a recorded argument's name, and sets aside the field that holds it. */
    private String claim(Parameter parameter, @Nullable Object value) {
        List<Field> holders = free.stream()
                .filter(field -> parameter.isNamePresent()
                        ? field.getName().equals(parameter.getName())
                        : couldHold(field, parameter) && same(read(field), value))
                .toList();
        // Of two fields with the same value, either could be this parameter's. A guess could pick the wrong flag.
        if (holders.size() != 1) {
            return parameter.getName();
        }
        free.remove(holders.get(0));
        return holders.get(0).getName();
    }

    private Optional<Construction> withDefaults(Constructor<?> longest, List<Argument> passed) {
        Map<Parameter, Argument> arguments = new LinkedHashMap<>();
        Deque<Argument> unplaced = new ArrayDeque<>(passed);
        List<Parameter> leftOut = new ArrayList<>();
        for (Parameter parameter : longest.getParameters()) {
            Optional<Argument> given = unplaced.stream()
                    .limit(parameter.isNamePresent() ? unplaced.size() : 1)
                    .filter(argument -> argument.type() == parameter.getType())
                    .filter(argument ->
                            !parameter.isNamePresent() || argument.name().equals(parameter.getName()))
                    .findFirst();
            given.ifPresentOrElse(argument -> arguments.put(parameter, argument), () -> leftOut.add(parameter));
            given.ifPresent(argument -> unplaced.removeIf(other -> other.name().equals(argument.name())));
        }
        for (Parameter parameter : leftOut) {
            List<Field> fields = candidates(parameter, leftOut);
            if (fields.size() != 1
                    || (!parameter.isNamePresent() && !isInFieldOrder(fields.get(0), parameter, passed))) {
                return Optional.empty();
            }
            arguments.put(
                    parameter,
                    new Argument(fields.get(0).getName(), parameter.getType(), read(fields.get(0)), Source.DEFAULT));
        }
        return unplaced.isEmpty()
                ? Optional.of(new Construction(
                        longest,
                        Arrays.stream(longest.getParameters())
                                .map(arguments::get)
                                .toList()))
                : Optional.empty();
    }

    /** Without names, a default is taken to follow the passed arguments of its type, and the fields have to agree. */
    private boolean isInFieldOrder(Field field, Parameter parameter, List<Argument> passed) {
        List<String> names = fieldsOf(type).stream().map(Field::getName).toList();
        return passed.stream()
                .filter(argument -> argument.type() == parameter.getType())
                .allMatch(argument -> names.indexOf(argument.name()) < names.indexOf(field.getName()));
    }

    private Argument infer(Parameter parameter, List<Parameter> all) {
        List<Field> fields = candidates(parameter, all);
        if (fields.size() == 1) {
            return new Argument(fields.get(0).getName(), parameter.getType(), read(fields.get(0)), Source.FIELD);
        }
        String name = "the parameter '" + parameter.getName() + "' ("
                + parameter.getType().getSimpleName() + ")";
        boolean alone = all.stream()
                        .filter(other -> other.getType() == parameter.getType())
                        .count()
                == 1;
        if (!parameter.isNamePresent() && free.stream().anyMatch(field -> couldHold(field, parameter))) {
            throw new RebuildException(
                    type,
                    "its type does not tell which field keeps " + name + "; compile with -parameters, or "
                            + Refusals.recordIt(type));
        }
        Object inherited = instance instanceof DataLoader loader && (alone || parameter.isNamePresent())
                ? Blueprint.planOf(loader).input().setting(parameter.getType(), parameter.getName(), alone)
                : null;
        if (inherited == null) {
            throw new RebuildException(
                    type,
                    "no field keeps " + name + "; store it in a field"
                            + (parameter.isNamePresent() ? " of that name" : "") + ", or " + Refusals.recordIt(type));
        }
        return new Argument(parameter.getName(), parameter.getType(), inherited, Source.LOADER);
    }

    /** Returns the fields that may keep a parameter. None is returned if {@code rivals} could claim the same one. */
    private List<Field> candidates(Parameter parameter, List<Parameter> rivals) {
        List<Field> fitting =
                free.stream().filter(field -> couldHold(field, parameter)).toList();
        List<Field> named = fitting.stream()
                .filter(field -> field.getName().equals(parameter.getName()))
                .toList();
        if (parameter.isNamePresent() || !named.isEmpty()) {
            return named.stream().limit(1).toList();
        }
        return fitting.stream()
                .filter(field ->
                        rivals.stream().noneMatch(rival -> !rival.equals(parameter) && couldHold(field, rival)))
                .toList();
    }

    private boolean couldHold(Field field, Parameter parameter) {
        return Constructors.boxed(field.getType()) == Constructors.boxed(parameter.getType())
                && (parameter.isNamePresent()
                        || flows.computeIfAbsent(
                                        parameter.getDeclaringExecutable(),
                                        code -> ParameterFlow.of((Constructor<?>) code))
                                .map(flow -> flow.reaches(parameter, field))
                                .orElse(true));
    }

    private static boolean isPlain(@Nullable Object value) {
        return value instanceof String
                || (value != null && MethodType.methodType(value.getClass()).hasWrappers());
    }

    @SuppressWarnings("ReferenceEquality")
    private static boolean same(@Nullable Object a, @Nullable Object b) {
        return a == b || (isPlain(a) && isPlain(b) && String.valueOf(a).equals(String.valueOf(b)));
    }

    private @Nullable Object read(Field field) {
        return read(field, instance);
    }

    static @Nullable Object read(Field field, Object instance) {
        try {
            return field.get(instance);
        } catch (IllegalAccessException e) {
            throw new RebuildException(
                    instance.getClass(), "the field '" + field.getName() + "' cannot be read; open its package", e);
        }
    }

    static List<Field> fieldsOf(Class<?> type) {
        return Stream.<Class<?>>iterate(type, each -> each != null && each != DataLoader.class, Class::getSuperclass)
                .flatMap(each -> Arrays.stream(each.getDeclaredFields()))
                .filter(field ->
                        !Modifier.isStatic(field.getModifiers()) && !field.isSynthetic() && field.trySetAccessible())
                .collect(Collectors.toCollection(ArrayList::new));
    }
}
