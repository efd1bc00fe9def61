package dev.millrace.gpu;

import static java.util.Objects.requireNonNull;

import ai.djl.MalformedModelException;
import ai.djl.Model;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Block;
import ai.djl.nn.Parameter;
import ai.djl.pytorch.engine.PtSymbolBlock;
import ai.djl.training.TrainingConfig;
import ai.djl.util.Pair;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.lang.reflect.Field;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Restores a model's parameters. A TorchScript module is saved whole, so its buffers come back too. */
final class Weights {
    private Weights() {}

    /** Like {@link #read}, refusing other sizes than the model's own. DJL would take the saved ones without a word. */
    static Model readAsDeclared(Model model, TrainingConfig config, Shape[] inputs, DataInputStream in)
            throws IOException {
        Block block = model.getBlock();

        config.getInitializers().forEach(pair -> block.setInitializer(pair.getKey(), pair.getValue()));
        List<Parameter> blank = outsideModules(block)
                .filter(parameter -> !parameter.isInitialized())
                .toList();
        block.initialize(model.getNDManager(), model.getDataType(), inputs);
        IdentityHashMap<Parameter, NDArray> declared = new IdentityHashMap<>();
        outsideModules(block).forEach(parameter -> declared.put(parameter, parameter.getArray()));
        read(model, in);
        for (Pair<String, Parameter> parameter : block.getParameters()) {
            NDArray own = declared.get(parameter.getValue());
            Shape saved = parameter.getValue().getArray().getShape();
            if (own != null && !saved.equals(own.getShape())) {
                throw ofAnotherModel(
                        "Its %s is %s, and this one's %s".formatted(parameter.getKey(), saved, own.getShape()), null);
            }
        }
        blank.forEach(parameter -> requireNonNull(declared.get(parameter)).close()); // The others are the caller's.
        return model;
    }

    static Model read(Model model, DataInputStream in) throws IOException {
        IdentityHashMap<PtSymbolBlock, Map<String, Boolean>> trainable = new IdentityHashMap<>();
        modulesOf(model.getBlock()).forEach(module -> {
            Map<String, Boolean> flags = new HashMap<>();
            module.getDirectParameters()
                    .forEach(parameter ->
                            flags.put(parameter.getKey(), parameter.getValue().requiresGradient()));
            trainable.put(module, flags);
        });
        try {
            model.getBlock().loadParameters(model.getNDManager(), in);
            if (trainable.isEmpty() && in.read() >= 0) {
                throw new MalformedModelException("the checkpoint has more parameters");
            }
        } catch (MalformedModelException | EOFException e) {
            throw ofAnotherModel(String.valueOf(e.getMessage()), e);
        }
        trainable.forEach(Weights::refresh);
        return model;
    }

    private static IllegalArgumentException ofAnotherModel(String difference, @Nullable Exception cause) {
        return new IllegalArgumentException(
                "The saved weights are of another model; give this one a folder of its own. " + difference, cause);
    }

    /** Loading replaces a module, and DJL goes on handing the optimizer the tensors of the old one. */
    private static void refresh(PtSymbolBlock module, Map<String, Boolean> trainable) {
        try {
            Field cache = PtSymbolBlock.class.getDeclaredField("parameters");
            cache.setAccessible(true);
            module.getDirectParameters().values().forEach(Parameter::close);
            cache.set(module, null);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("This version of DJL is not supported", e);
        }
        module.getDirectParameters()
                .forEach(parameter -> parameter.getValue().freeze(!trainable.getOrDefault(parameter.getKey(), true)));
    }

    private static Stream<Parameter> outsideModules(Block block) {
        return block instanceof PtSymbolBlock
                ? Stream.empty()
                : Stream.concat(
                        block.getDirectParameters().values().stream(),
                        block.getChildren().values().stream().flatMap(Weights::outsideModules));
    }

    static boolean hasModule(Model model) {
        return modulesOf(model.getBlock()).findAny().isPresent();
    }

    private static Stream<PtSymbolBlock> modulesOf(Block block) {
        return block instanceof PtSymbolBlock module
                ? Stream.of(module)
                : block.getChildren().values().stream().flatMap(Weights::modulesOf);
    }
}
