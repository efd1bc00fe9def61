package dev.millrace.loaders.internal.rebuild;

import dev.millrace.loaders.Construction;
import dev.millrace.loaders.DataLoader;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Constructor;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds an object's {@link Construction} by the object's identity, and keeps neither alive. */
public final class Constructions {
    private Constructions() {}

    public static void put(Object instance, Construction record) {
        if (instance instanceof DataLoader loader) {
            loader.blueprint().recordInit(record);
        } else {
            Others.put(instance, record);
        }
    }

    public static @Nullable Construction get(Object instance) {
        return instance instanceof DataLoader loader ? loader.blueprint().init() : Others.get(instance);
    }

    /** For classes that have no field for a record. A class of its own, so that the cleaner's thread starts on need. */
    private static final class Others {
        private static final Map<Key, Supplier<Construction>> RECORDS = new ConcurrentHashMap<>();
        private static final Cleaner CLEANER = Cleaner.create();

        static void put(Object instance, Construction record) {
            // An argument may refer back to the object, and a strong reference from here would then keep both. So those
            // that the object holds itself are held weakly.
            Set<Object> held = InitReader.valuesOfFinalFields(instance);
            List<Supplier<Construction.Argument>> arguments = record.arguments().stream()
                    .map(argument -> held.contains(argument.value())
                            ? weakly(argument)
                            : (Supplier<Construction.Argument>) () -> argument)
                    .toList();
            Constructor<?> constructor = record.constructor();
            Key key = new Key(instance);
            RECORDS.put(
                    key,
                    () -> new Construction(
                            constructor, arguments.stream().map(Supplier::get).toList()));
            CLEANER.register(instance, () -> RECORDS.remove(key));
        }

        static @Nullable Construction get(Object instance) {
            try {
                Supplier<Construction> record = RECORDS.get(new Key(instance));
                return record == null ? null : record.get();
            } finally {
                Reference.reachabilityFence(instance);
            }
        }

        private static Supplier<Construction.Argument> weakly(Construction.Argument argument) {
            WeakReference<Object> value = new WeakReference<>(argument.value());
            Construction.Argument emptied =
                    new Construction.Argument(argument.name(), argument.type(), null, argument.source());
            return () -> new Construction.Argument(emptied.name(), emptied.type(), value.get(), emptied.source());
        }
    }

    private static final class Key extends WeakReference<Object> {
        private final int hash;

        Key(Object instance) {
            super(instance);
            hash = System.identityHashCode(instance);
        }

        @Override
        public boolean equals(@Nullable Object other) {
            Object instance = get();
            return this == other || (other instanceof Key key && instance != null && key.refersTo(instance));
        }

        @Override
        public int hashCode() {
            return hash;
        }
    }
}
