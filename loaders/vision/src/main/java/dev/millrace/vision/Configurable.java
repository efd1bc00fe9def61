package dev.millrace.vision;

import dev.millrace.vision.internal.Rules;
import java.util.function.Consumer;

/** A transform with options. Each setter checks its arguments and returns a changed copy. */
abstract class Configurable<T extends Configurable<T>> implements Transform, Cloneable {
    final Rules rules;

    Configurable(String name) {
        rules = new Rules(name);
    }

    @SuppressWarnings("unchecked") // A clone has the same class.
    final T with(Consumer<T> change) {
        try {
            T copy = (T) clone();
            change.accept(copy);
            return copy;
        } catch (CloneNotSupportedException e) {
            throw new AssertionError(e);
        }
    }
}
