package dev.millrace.loaders;

import dev.millrace.loaders.internal.rebuild.Constructions;
import dev.millrace.loaders.internal.rebuild.Constructors;
import dev.millrace.loaders.internal.rebuild.InitReader;
import java.io.Serializable;
import java.lang.reflect.Constructor;
import org.jspecify.annotations.Nullable;

/**
 * Builds an object and remembers its arguments, so that {@link Loaders#forRank} can build it again with another sampler and every other
 * argument the same.
 *
 * <pre>{@code
 * var buckets = Init.record(MyBuckets::new, sampler, lengths, 4096);
 * var loader = Init.record(CaptionLoader::new, dataset, buckets, tokenizer);
 * }</pre>
 *
 * <p>It is only needed for a class that does not keep each constructor argument in a field. Recording is thread-safe, and
 * a record lives no longer than its object.
 */
public final class Init {
    private Init() {}

    /** A constructor reference, such as {@code MyLoader::new}. */
    @FunctionalInterface
    public interface Of0<T> extends Serializable {
        T create();
    }

    /** A constructor reference, such as {@code MyLoader::new}. */
    @FunctionalInterface
    public interface Of1<A, T> extends Serializable {
        T create(A a);
    }

    /** A constructor reference, such as {@code MyLoader::new}. */
    @FunctionalInterface
    public interface Of2<A, B, T> extends Serializable {
        T create(A a, B b);
    }

    /** A constructor reference, such as {@code MyLoader::new}. */
    @FunctionalInterface
    public interface Of3<A, B, C, T> extends Serializable {
        T create(A a, B b, C c);
    }

    /** A constructor reference, such as {@code MyLoader::new}. */
    @FunctionalInterface
    public interface Of4<A, B, C, D, T> extends Serializable {
        T create(A a, B b, C c, D d);
    }

    /** A constructor reference, such as {@code MyLoader::new}. */
    @FunctionalInterface
    public interface Of5<A, B, C, D, E, T> extends Serializable {
        T create(A a, B b, C c, D d, E e);
    }

    /** A constructor reference, such as {@code MyLoader::new}. */
    @FunctionalInterface
    public interface Of6<A, B, C, D, E, F, T> extends Serializable {
        T create(A a, B b, C c, D d, E e, F f);
    }

    public static <T> T record(Of0<T> constructor) {
        return keep(constructor, constructor.create(), new Object[] {});
    }

    public static <A, T> T record(Of1<A, T> constructor, A a) {
        return keep(constructor, constructor.create(a), new Object[] {a});
    }

    public static <A, B, T> T record(Of2<A, B, T> constructor, A a, B b) {
        return keep(constructor, constructor.create(a, b), new Object[] {a, b});
    }

    public static <A, B, C, T> T record(Of3<A, B, C, T> constructor, A a, B b, C c) {
        return keep(constructor, constructor.create(a, b, c), new Object[] {a, b, c});
    }

    public static <A, B, C, D, T> T record(Of4<A, B, C, D, T> constructor, A a, B b, C c, D d) {
        return keep(constructor, constructor.create(a, b, c, d), new Object[] {a, b, c, d});
    }

    public static <A, B, C, D, E, T> T record(Of5<A, B, C, D, E, T> constructor, A a, B b, C c, D d, E e) {
        return keep(constructor, constructor.create(a, b, c, d, e), new Object[] {a, b, c, d, e});
    }

    public static <A, B, C, D, E, F, T> T record(Of6<A, B, C, D, E, F, T> constructor, A a, B b, C c, D d, E e, F f) {
        return keep(constructor, constructor.create(a, b, c, d, e, f), new Object[] {a, b, c, d, e, f});
    }

    /** Calls the one constructor that takes these arguments. This form is for more than six, or for varargs as an array. */
    public static <T> T record(Class<T> type, @Nullable Object... arguments) {
        Constructor<?> constructor = Constructors.accepting(type, arguments);
        T instance = type.cast(Constructors.call(constructor, arguments));
        Constructions.put(instance, InitReader.recorded(instance, constructor, arguments));
        return instance;
    }

    /**
     * Returns how an object was built: as it was recorded, or else as its fields tell. For a rebuilt object, that is how
     * the original was.
     *
     * @throws RebuildException if it was not recorded and its fields do not tell
     */
    public static Construction of(Object instance) {
        Construction recorded = Constructions.get(instance);
        return recorded != null ? recorded : InitReader.inferred(instance);
    }

    private static <T> T keep(Serializable reference, T instance, @Nullable Object[] arguments) {
        Constructor<?> constructor = Constructors.behind(reference, instance.getClass());
        Constructions.put(instance, InitReader.recorded(instance, constructor, arguments));
        return instance;
    }
}
