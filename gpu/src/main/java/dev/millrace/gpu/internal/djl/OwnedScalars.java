package dev.millrace.gpu.internal.djl;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDScope;
import ai.djl.pytorch.engine.PtNDArray;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Makes arithmetic with a Java number safe under autograd. DJL wraps the number in a tensor that only borrows a Java buffer, and lets
 * go of that at once, so {@code backward} reads freed memory if the collector has run meanwhile. Here each such tensor is replaced,
 * as it is made, by one that owns its memory.
 *
 * <p>A new array's only announcement is to the innermost {@link NDScope} of its thread. So this is that thread's stack of scopes,
 * with a scope on top that looks at each array and passes it on.
 */
public final class OwnedScalars extends ArrayDeque<NDScope> {
    private static final ThreadLocal<Deque<NDScope>> STACKS =
            Reflect.value(Reflect.field(NDScope.class, "SCOPE_STACK"), null);
    private static final Field MEMBERS = Reflect.field(NDScope.class, "resources");
    private static final Field BORROWED = Reflect.field(PtNDArray.class, "dataRef");

    private final NDScope top;

    private OwnedScalars(Deque<NDScope> open) {
        super(open);
        top = new NDScope(); // It joins the stack that this replaces.
        Reflect.set(MEMBERS, top, new Announcements());
    }

    /** Lasts for the life of the thread, and changes nothing else that it can see. */
    public static void onThisThread() {
        if (!(STACKS.get() instanceof OwnedScalars)) {
            STACKS.set(new OwnedScalars(STACKS.get()));
        }
    }

    @Override
    public boolean isEmpty() {
        return false;
    }

    @Override
    public NDScope getLast() {
        return top;
    }

    private final class Announcements extends IdentityHashMap<NDArray, NDArray> {
        @Override
        public @Nullable NDArray put(NDArray array, NDArray same) {
            if (array instanceof PtNDArray
                    && Reflect.get(BORROWED, array) instanceof ByteBuffer buffer
                    && buffer.capacity() <= Long.BYTES
                    && array.isScalar()) {
                try (NDArray owned = array.duplicate()) {
                    TensorMemory.swap(array, owned);
                }
            }
            return peekLast() == null ? null : innermost().put(array, same);
        }

        @Override
        public @Nullable NDArray remove(Object array) {
            return peekLast() == null ? null : innermost().remove(array);
        }

        private Map<NDArray, NDArray> innermost() {
            return Reflect.value(MEMBERS, peekLast());
        }
    }
}
