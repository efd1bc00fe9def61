package dev.millrace.gpu.internal.djl;

import ai.djl.MalformedModelException;
import ai.djl.Model;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.nn.Block;
import ai.djl.nn.Parameter;
import ai.djl.pytorch.engine.PtNDManager;
import ai.djl.pytorch.engine.PtSymbolBlock;
import ai.djl.pytorch.jni.JniUtils;
import ai.djl.util.Pair;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.StreamCorruptedException;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Restores a model's parameters. Those that have arrays keep them, with the saved values, since a loss or a predictor may hold one. A
 * TorchScript module is saved whole, so its buffers come back too.
 */
public final class Weights {
    private static final Field ARRAY = Reflect.field(Parameter.class, "array");
    private static final Field SHAPE = Reflect.field(Parameter.class, "shape");
    private static final Field HANDLE = Reflect.field(PtSymbolBlock.class, "handle");
    private static final Field IN_TRAINING_MODE = Reflect.field(PtSymbolBlock.class, "isTrain");

    private Weights() {}

    /** Refuses other sizes than those of the arrays that the model has. DJL would take the saved ones without a word. */
    public static Model read(Model model, DataInputStream in) throws IOException {
        Block block = model.getBlock();
        IdentityHashMap<Parameter, NDArray> own = arraysOutsideModules(block);
        IdentityHashMap<PtSymbolBlock, Long> modules = new IdentityHashMap<>();
        modulesOf(block).filter(module -> Reflect.get(HANDLE, module) != null).forEach(module -> {
            module.getDirectParameters(); // It keeps those that it is first asked for.
            modules.put(module, module.getHandle());
        });
        List<NDArray> replaced = new ArrayList<>();
        try {
            block.loadParameters(streaming(model.getNDManager()), in);
            if (!hasModule(block) && in.read() >= 0) {
                throw new MalformedModelException("the checkpoint has more parameters");
            }
            for (Pair<String, Parameter> parameter : block.getParameters()) {
                NDArray array = own.get(parameter.getValue());
                if (array != null) {
                    checkFits(parameter.getKey(), parameter.getValue().getArray(), array);
                }
            }
            own.forEach((parameter, array) -> {
                if (!parameter.getArray().isReleased() && !isSame(parameter.getArray(), array)) {
                    replaced.add(parameter.getArray());
                    takeOver(array, parameter.getArray(), parameter);
                }
            });
            modules.forEach((module, before) -> follow(module, before, model.getNDManager()));
        } catch (MalformedModelException | EOFException | StreamCorruptedException e) {
            throw ofAnotherModel(String.valueOf(e.getMessage()), e);
        } finally {
            own.forEach((parameter, array) -> {
                assign(parameter, array);
                Reflect.set(SHAPE, parameter, array.getShape());
            });
            replaced.forEach(NDArray::close);
        }
        return model;
    }

    public static boolean hasModule(Block block) {
        return modulesOf(block).findAny().isPresent();
    }

    private static NDManager streaming(NDManager manager) {
        return Reflect.replacing(
                NDManager.class,
                manager,
                Map.of(
                        "decode",
                        arguments -> ArrayCodec.read(
                                manager,
                                new DataInputStream(
                                        arguments[0] instanceof byte[] bytes
                                                ? new ByteArrayInputStream(bytes)
                                                : (InputStream) arguments[0]))));
    }

    /** Loading replaces a module, and DJL goes on handing out the tensors of the old one, which it never frees. */
    private static void follow(PtSymbolBlock module, long before, NDManager manager) {
        if (module.getHandle() == before) {
            return;
        }
        List<Pair<String, Parameter>> own =
                module.getDirectParameters().stream().toList();
        try (var loaded = JniUtils.moduleGetParams(module, (PtNDManager) manager)) {
            if (loaded.size() != own.size()) {
                throw ofAnotherModel(
                        "Its module has " + loaded.size() + " parameters, and this one's " + own.size(), null);
            }
            for (int i = 0; i < own.size(); i++) {
                Parameter parameter = own.get(i).getValue();
                checkFits(own.get(i).getKey(), loaded.get(i), parameter.getArray());
                takeOver(parameter.getArray(), loaded.get(i), parameter);
            }
        }
        manager.detachInternal(String.valueOf(before));
        JniUtils.deleteModule(before);
        leaveTraining(module);
    }

    /** A module comes back in the mode that it was saved in, and DJL switches only when it thinks that it must. */
    private static void leaveTraining(PtSymbolBlock module) {
        JniUtils.enableInferenceMode(module);
        Reflect.set(IN_TRAINING_MODE, module, false);
    }

    public static void enterTraining(PtSymbolBlock module) {
        JniUtils.enableTrainingMode(module);
        Reflect.set(IN_TRAINING_MODE, module, true);
    }

    /** Writes what {@code torch.jit.load} reads. */
    public static void writeForInference(PtSymbolBlock module, DataOutputStream out) {
        leaveTraining(module);
        JniUtils.writeModule(module, out, false);
    }

    private static void takeOver(NDArray own, NDArray saved, Parameter parameter) {
        TensorMemory.swap(own, saved);
        own.setRequiresGradient(
                parameter.requiresGradient() && own.getDataType().isFloating());
    }

    private static void checkFits(String name, NDArray saved, NDArray own) {
        if (!saved.getShape().equals(own.getShape()) || saved.getDataType() != own.getDataType()) {
            throw ofAnotherModel(
                    "Its %s is %s %s, and this one's %s %s"
                            .formatted(name, saved.getDataType(), saved.getShape(), own.getDataType(), own.getShape()),
                    null);
        }
    }

    @SuppressWarnings("ReferenceEquality") // Arrays are equal if their values are.
    private static boolean isSame(NDArray first, NDArray second) {
        return first == second;
    }

    private static IllegalArgumentException ofAnotherModel(String difference, @Nullable Exception cause) {
        return new IllegalArgumentException(
                "The saved weights are of another model; give this one a folder of its own. " + difference, cause);
    }

    static void assign(Parameter parameter, NDArray array) {
        Reflect.set(ARRAY, parameter, array);
    }

    static IdentityHashMap<Parameter, NDArray> arraysOutsideModules(Block block) {
        IdentityHashMap<Parameter, NDArray> arrays = new IdentityHashMap<>();
        outsideModules(block).filter(Parameter::isInitialized).forEach(each -> arrays.put(each, each.getArray()));
        return arrays;
    }

    private static Stream<Parameter> outsideModules(Block block) {
        return block instanceof PtSymbolBlock
                ? Stream.empty()
                : Stream.concat(
                        block.getDirectParameters().values().stream(),
                        block.getChildren().values().stream().flatMap(Weights::outsideModules));
    }

    public static Stream<PtSymbolBlock> modulesOf(Block block) {
        return block instanceof PtSymbolBlock module
                ? Stream.of(module)
                : block.getChildren().values().stream().flatMap(Weights::modulesOf);
    }
}
