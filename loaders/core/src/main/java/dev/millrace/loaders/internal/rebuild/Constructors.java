package dev.millrace.loaders.internal.rebuild;

import dev.millrace.loaders.RebuildException;
import java.io.Serializable;
import java.lang.invoke.MethodHandleInfo;
import java.lang.invoke.MethodType;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds and calls users' constructors. */
public final class Constructors {
    private Constructors() {}

    /**
     * Returns the constructor that a reference names. The reference itself cannot be called again: javac specialises it to
     * the classes of the first arguments, and another sampler would not be of those.
     */
    public static Constructor<?> behind(Serializable reference, Class<?> type) {
        checkNotInner(type);
        SerializedLambda lambda;
        try {
            Method describe = reference.getClass().getDeclaredMethod("writeReplace");
            describe.setAccessible(true);
            lambda = (SerializedLambda) describe.invoke(reference);
        } catch (ReflectiveOperationException e) {
            throw notAReference(type, e);
        }
        return Arrays.stream(type.getDeclaredConstructors())
                .filter(constructor -> lambda.getImplMethodKind() == MethodHandleInfo.REF_newInvokeSpecial)
                .filter(constructor -> MethodType.methodType(void.class, constructor.getParameterTypes())
                        .toMethodDescriptorString()
                        .equals(lambda.getImplMethodSignature()))
                .findFirst()
                .orElseThrow(() -> notAReference(type, null));
    }

    public static Constructor<?> accepting(Class<?> type, @Nullable Object[] arguments) {
        checkNotInner(type);
        List<Constructor<?>> fitting = Arrays.stream(type.getDeclaredConstructors())
                .filter(constructor -> constructor.getParameterCount() == arguments.length)
                .filter(constructor -> IntStream.range(0, arguments.length)
                        .allMatch(i -> accepts(constructor.getParameterTypes()[i], arguments[i])))
                .toList();
        if (fitting.size() != 1) {
            throw new RebuildException(
                    type,
                    fitting.size() + " of its constructors take these " + arguments.length
                            + " arguments, and exactly one must");
        }
        return fitting.get(0);
    }

    /** Returns the constructor with the most parameters, or several if they have as many. */
    static List<Constructor<?>> longest(Class<?> type) {
        List<Constructor<?>> all = Arrays.stream(type.getDeclaredConstructors())
                .filter(constructor -> !constructor.isSynthetic())
                .sorted(Comparator.comparing(Constructor::toString))
                .toList();
        if (type.isRecord()) {
            Object[] components = Arrays.stream(type.getRecordComponents())
                    .map(RecordComponent::getType)
                    .toArray();
            return all.stream()
                    .filter(constructor -> Arrays.equals(constructor.getParameterTypes(), components))
                    .toList();
        }
        int most = all.stream().mapToInt(Constructor::getParameterCount).max().orElse(0);
        return all.stream()
                .filter(constructor -> constructor.getParameterCount() == most)
                .toList();
    }

    public static Object call(Constructor<?> constructor, @Nullable Object[] arguments) {
        try {
            constructor.trySetAccessible();
            return constructor.newInstance(arguments);
        } catch (InvocationTargetException e) {
            throw new RebuildException(
                    constructor.getDeclaringClass(), "its constructor threw " + e.getCause(), e.getCause());
        } catch (ReflectiveOperationException e) {
            throw new RebuildException(
                    constructor.getDeclaringClass(),
                    "its constructor cannot be called; make it public or open its package",
                    e);
        }
    }

    static void checkNotInner(Class<?> type) {
        if (type.isHidden()) {
            throw new RebuildException(type, "it has no constructor; write it as a class or record");
        }
        Optional<Class<?>> captured = Arrays.stream(type.getDeclaredFields())
                .filter(field -> field.isSynthetic() && !Modifier.isStatic(field.getModifiers()))
                .findFirst()
                .map(Field::getType);
        if (captured.isPresent()
                || type.isAnonymousClass()
                || (type.isMemberClass() && !Modifier.isStatic(type.getModifiers()))) {
            throw new RebuildException(
                    type,
                    "it is an inner class, whose constructor has a hidden parameter for the enclosing "
                            + captured.orElse(type.getEnclosingClass()).getSimpleName()
                            + "; declare it as a static class, and pass it what it needs");
        }
    }

    private static boolean accepts(Class<?> parameter, @Nullable Object argument) {
        return argument == null
                ? !parameter.isPrimitive()
                : boxed(parameter).isInstance(argument) || (parameter == long.class && argument instanceof Integer);
    }

    static Class<?> boxed(Class<?> type) {
        return MethodType.methodType(type).wrap().returnType();
    }

    private static RebuildException notAReference(Class<?> type, @Nullable Throwable cause) {
        return new RebuildException(
                type,
                "Init.record needs a reference to a constructor without varargs, and not a lambda; write %s::new, or %s.class"
                        .formatted(type.getSimpleName(), type.getSimpleName()),
                cause);
    }
}
