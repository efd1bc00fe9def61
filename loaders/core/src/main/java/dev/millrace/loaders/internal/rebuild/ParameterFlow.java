package dev.millrace.loaders.internal.rebuild;

import dev.millrace.internal.ClassFiles;
import dev.millrace.loaders.DataLoader;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Parameter;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.analysis.Analyzer;
import org.objectweb.asm.tree.analysis.AnalyzerException;
import org.objectweb.asm.tree.analysis.SourceInterpreter;
import org.objectweb.asm.tree.analysis.SourceValue;

/**
 * Which parameters a constructor's code puts into which fields. Without {@code -parameters}, nothing else tells a field that keeps a
 * parameter from one that only has its type.
 */
final class ParameterFlow {
    private final AbstractInsnNode self = new LabelNode();
    private final Map<Parameter, AbstractInsnNode> parameters = new HashMap<>();
    /** What each instruction's result, and each field by its name, is made from. */
    private final Map<Object, Set<Object>> madeFrom = new HashMap<>();

    /** The class and its superclasses. */
    private final List<ClassNode> classes = new ArrayList<>();

    private final Set<MethodNode> entered = new HashSet<>();

    private ParameterFlow() {}

    /** Returns nothing if the class files cannot be read. */
    static Optional<ParameterFlow> of(Constructor<?> constructor) {
        ParameterFlow flow = new ParameterFlow();
        for (Class<?> type = constructor.getDeclaringClass();
                type != DataLoader.class && type.getClassLoader() != null;
                type = type.getSuperclass()) {
            Optional<ClassNode> file = ClassFiles.read(type);
            if (file.isEmpty()) {
                return Optional.empty();
            }
            flow.classes.add(file.get());
        }
        List<Set<AbstractInsnNode>> arguments = new ArrayList<>(List.of(Set.of(flow.self)));
        for (Parameter parameter : constructor.getParameters()) {
            arguments.add(Set.of(flow.parameters.computeIfAbsent(parameter, unused -> new LabelNode())));
        }
        String owner = Type.getInternalName(constructor.getDeclaringClass());
        try {
            flow.follow(
                    new MethodInsnNode(
                            Opcodes.INVOKESPECIAL, owner, "<init>", Type.getConstructorDescriptor(constructor)),
                    arguments);
            return Optional.of(flow);
        } catch (AnalyzerException e) {
            return Optional.empty();
        }
    }

    boolean reaches(Parameter parameter, Field field) {
        Set<Object> seen = new HashSet<>();
        for (Deque<Object> open = new ArrayDeque<>(List.of(field.getName())); !open.isEmpty(); ) {
            madeFrom.getOrDefault(open.pop(), Set.of()).stream()
                    .filter(seen::add)
                    .forEach(open::push);
        }
        return seen.contains(parameters.get(parameter));
    }

    /** Goes into a call on the object itself: another constructor, or a setter. */
    private void follow(MethodInsnNode call, List<Set<AbstractInsnNode>> arguments) throws AnalyzerException {
        for (ClassNode type : classes) {
            for (MethodNode method : type.methods) {
                boolean called = method.name.equals(call.name)
                        && method.desc.equals(call.desc)
                        && (!call.name.equals("<init>") || type.name.equals(call.owner));
                if (called && entered.add(method)) {
                    new Analyzer<>(new Tracer(call.desc, arguments)).analyze(type.name, method);
                    entered.remove(method);
                }
            }
        }
    }

    private void note(Object made, SourceValue from) {
        madeFrom.computeIfAbsent(made, unused -> new HashSet<>()).addAll(from.insns);
    }

    private final class Tracer extends SourceInterpreter {
        private final List<Set<AbstractInsnNode>> locals = new ArrayList<>();

        Tracer(String descriptor, List<Set<AbstractInsnNode>> arguments) {
            super(Opcodes.ASM9);
            locals.add(arguments.get(0));
            Type[] types = Type.getArgumentTypes(descriptor);
            for (int i = 0; i < types.length; i++) {
                locals.addAll(Collections.nCopies(types[i].getSize(), arguments.get(i + 1)));
            }
        }

        @Override
        public SourceValue newParameterValue(boolean isInstanceMethod, int local, Type type) {
            return new SourceValue(type.getSize(), locals.get(local));
        }

        @Override
        public SourceValue copyOperation(AbstractInsnNode instruction, SourceValue value) {
            return value;
        }

        @Override
        public SourceValue unaryOperation(AbstractInsnNode instruction, SourceValue value) {
            note(instruction, value);
            if (instruction instanceof FieldInsnNode field && value.insns.contains(self)) {
                // Both ways, since what is read may be filled, as in rows.addAll(given).
                madeFrom.computeIfAbsent(instruction, unused -> new HashSet<>()).add(field.name);
                note(field.name, new SourceValue(1, instruction));
            }
            return super.unaryOperation(instruction, value);
        }

        @Override
        public SourceValue binaryOperation(AbstractInsnNode instruction, SourceValue first, SourceValue second) {
            note(instruction, first);
            note(
                    instruction instanceof FieldInsnNode field && first.insns.contains(self) ? field.name : instruction,
                    second);
            return super.binaryOperation(instruction, first, second);
        }

        @Override
        public SourceValue naryOperation(AbstractInsnNode instruction, List<? extends SourceValue> values) {
            values.forEach(value -> note(instruction, value));
            if (instruction instanceof MethodInsnNode call && call.getOpcode() != Opcodes.INVOKESTATIC) {
                Set<AbstractInsnNode> receivers = values.get(0).insns;
                if (receivers.contains(self)) {
                    try {
                        follow(call, values.stream().map(value -> value.insns).toList());
                    } catch (AnalyzerException e) {
                        throw new IllegalArgumentException(e);
                    }
                } else {
                    // A new object, or a field's, may keep what it is given.
                    receivers.stream()
                            .filter(receiver ->
                                    receiver.getOpcode() == Opcodes.NEW || receiver.getOpcode() == Opcodes.GETFIELD)
                            .forEach(receiver -> values.forEach(value -> note(receiver, value)));
                }
            }
            return super.naryOperation(instruction, values);
        }
    }
}
