package dev.millrace.streams.internal.json;

import dev.millrace.internal.ClassFiles;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Constructor;
import java.lang.reflect.RecordComponent;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.VarInsnNode;

/** Tells what can be left out in reading JSON into a Java record. */
final class PlainRecords {
    private static final ClassValue<Boolean> ONLY_HOLDS_VALUES = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return ClassFiles.read(type)
                    .filter(file -> codeOf(type, file).equals(codeOfCompiler(type)))
                    .isPresent();
        }
    };

    private PlainRecords() {}

    /** Whether it is a record with no annotation that could tell Jackson to read it differently. */
    static boolean isPlain(Class<?> type) {
        Stream<AnnotatedElement> parts = Stream.of(
                        Stream.of(type),
                        Stream.of(type.getDeclaredFields()),
                        Stream.of(type.getDeclaredMethods()),
                        Stream.of(type.getDeclaredConstructors()),
                        Stream.of(type.getDeclaredConstructors())
                                .flatMap(constructor -> Stream.of(constructor.getParameters())))
                .flatMap(Function.identity());
        return type.isRecord()
                && Stream.of(type.getInterfaces())
                        .allMatch(each -> each.getAnnotations().length == 0 && each.getMethods().length == 0)
                && parts.allMatch(part -> part.getAnnotations().length == 0)
                && constructorOf(type).trySetAccessible();
    }

    static Constructor<?> constructorOf(Class<?> record) {
        try {
            return record.getDeclaredConstructor(Stream.of(record.getRecordComponents())
                    .map(RecordComponent::getType)
                    .toArray(Class<?>[]::new));
        } catch (NoSuchMethodException e) {
            throw new LinkageError("A record has no canonical constructor", e);
        }
    }

    /** Whether its constructor and accessors neither check nor change anything, so that its columns can be had without making it. */
    static boolean onlyHoldsValues(Class<?> record) {
        return ONLY_HOLDS_VALUES.get(record) && !Map.class.isAssignableFrom(record);
    }

    /** Returns the steps of the constructor and of each accessor as the compiler writes them, leaving out loads of this. */
    private static Map<String, String> codeOfCompiler(Class<?> record) {
        Map<String, String> code = new HashMap<>();
        StringBuilder constructor = new StringBuilder("call java/lang/Record;");
        int slot = 1;
        for (RecordComponent component : record.getRecordComponents()) {
            code.put(
                    component.getName() + Type.getMethodDescriptor(component.getAccessor()),
                    "get " + component.getName() + ";");
            constructor
                    .append("load ")
                    .append(slot)
                    .append(";put ")
                    .append(component.getName())
                    .append(';');
            slot += Type.getType(component.getType()).getSize();
        }
        code.put("<init>" + Type.getConstructorDescriptor(constructorOf(record)), constructor.toString());
        return code;
    }

    private static Map<String, String> codeOf(Class<?> record, ClassNode parsed) {
        Map<String, String> code = new HashMap<>();
        for (MethodNode method : parsed.methods) {
            code.put(
                    method.name + method.desc,
                    Stream.of(method.instructions.toArray())
                            .map(PlainRecords::stepOf)
                            .collect(Collectors.joining()));
        }
        code.keySet().retainAll(codeOfCompiler(record).keySet());
        return code;
    }

    private static String stepOf(AbstractInsnNode step) {
        int opcode = step.getOpcode();
        if (step instanceof VarInsnNode variable && opcode <= Opcodes.ALOAD) {
            return variable.var == 0 ? "" : "load " + variable.var + ";";
        }
        if (step instanceof FieldInsnNode field && (opcode == Opcodes.GETFIELD || opcode == Opcodes.PUTFIELD)) {
            return (opcode == Opcodes.GETFIELD ? "get " : "put ") + field.name + ";";
        }
        if (step instanceof MethodInsnNode call && call.name.equals("<init>")) {
            return "call " + call.owner + ";";
        }
        return opcode >= Opcodes.IRETURN && opcode <= Opcodes.RETURN ? "" : "other;";
    }
}
