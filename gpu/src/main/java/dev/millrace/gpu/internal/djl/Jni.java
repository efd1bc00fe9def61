package dev.millrace.gpu.internal.djl;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** Native methods that DJL has and does not offer. */
final class Jni {
    private Jni() {}

    static MethodHandle method(String name, Class<?> result, Class<?>... parameters) {
        try {
            Class<?> jni = Class.forName("ai.djl.pytorch.jni.PyTorchLibrary");
            MethodHandles.Lookup lookup = MethodHandles.privateLookupIn(jni, MethodHandles.lookup());
            return lookup.findVirtual(jni, name, MethodType.methodType(result, parameters))
                    .bindTo(lookup.findStaticVarHandle(jni, "LIB", jni).get());
        } catch (ReflectiveOperationException e) {
            throw Reflect.unsupported(e);
        }
    }
}
