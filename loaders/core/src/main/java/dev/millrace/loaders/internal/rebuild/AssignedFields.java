package dev.millrace.loaders.internal.rebuild;

import dev.millrace.loaders.RebuildException;
import dev.millrace.sampling.BatchSampler;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Gives a rebuilt object what was set on the original after its constructor had returned. */
final class AssignedFields {
    private AssignedFields() {}

    /**
     * Compares the original with one that is newly built from the same arguments. A field that differs was set since, unless the
     * object changes it itself when it is used, as with a counter or a value that is computed on first use.
     *
     * @throws RebuildException naming a field that was changed and cannot be carried over
     */
    static void carryOver(Object original, Supplier<Object> sameArguments, Object copy) {
        List<Field> changeable = InitReader.fieldsOf(original.getClass()).stream()
                .filter(field -> !isFinal(field) || Contents.isContainer(InitReader.read(field, original)))
                .toList();
        if (changeable.isEmpty()) {
            return;
        }
        Object fresh = sameArguments.get();
        List<Field> changed = changeable.stream()
                .filter(field -> !isAlikeIn(field, original, fresh))
                .toList();
        if (changed.isEmpty()) {
            return;
        }
        Object used = use(sameArguments.get());
        for (Field field : changed) {
            if (isAlikeIn(field, used, fresh)) {
                carryOver(field, InitReader.read(field, original), !isAlikeIn(field, copy, fresh), copy);
            }
        }
    }

    private static Object use(Object instance) {
        if (instance instanceof BatchSampler sampler) {
            var unused = sampler.length();
            var batches = sampler.batches(1);
            if (batches.hasNext()) {
                batches.next();
            }
        }
        return instance;
    }

    private static void carryOver(Field field, @Nullable Object value, boolean dependsOnRank, Object copy) {
        String problem = "the field '" + field.getName() + "' was changed after construction, and ";
        if (dependsOnRank) {
            throw new RebuildException(
                    copy.getClass(),
                    problem + "a rank's copy needs another value there; pass it to the constructor instead");
        }
        try {
            if (isFinal(field)) {
                Contents.replace(InitReader.read(field, copy), value);
            } else {
                field.set(copy, value);
            }
        } catch (IllegalAccessException | RuntimeException e) {
            throw new RebuildException(
                    copy.getClass(), problem + "cannot be set in a copy; pass it to the constructor instead", e);
        }
    }

    private static boolean isAlikeIn(Field field, Object one, Object other) {
        return Contents.areAlike(InitReader.read(field, one), InitReader.read(field, other));
    }

    private static boolean isFinal(Field field) {
        return Modifier.isFinal(field.getModifiers());
    }
}
