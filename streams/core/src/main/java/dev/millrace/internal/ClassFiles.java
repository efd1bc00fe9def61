package dev.millrace.internal;

import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.ClassNode;

/** The code of users' classes. */
public final class ClassFiles {
    private ClassFiles() {}

    /** Returns nothing if the class's file cannot be read. */
    public static Optional<ClassNode> read(Class<?> type) {
        try (InputStream file = type.getResourceAsStream("/" + Type.getInternalName(type) + ".class")) {
            if (file == null) {
                return Optional.empty();
            }
            ClassNode parsed = new ClassNode();
            new ClassReader(file).accept(parsed, ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
            return Optional.of(parsed);
        } catch (IOException | IllegalArgumentException e) {
            return Optional.empty(); // Such as a class file that is newer than the library.
        }
    }
}
