package dev.millrace.gpu;

import ai.djl.MalformedModelException;
import ai.djl.Model;
import ai.djl.nn.Block;
import ai.djl.nn.Parameter;
import ai.djl.pytorch.engine.PtSymbolBlock;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.lang.reflect.Field;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.stream.Stream;

/** Restores a model's parameters. A TorchScript module is saved whole, so its buffers come back too. */
final class Weights {
    private Weights() {}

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
            throw new IllegalArgumentException(
                    "The saved weights are of another model; give this one a folder of its own. " + e.getMessage(), e);
        }
        trainable.forEach(Weights::refresh);
        return model;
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

    private static Stream<PtSymbolBlock> modulesOf(Block block) {
        return block instanceof PtSymbolBlock module
                ? Stream.of(module)
                : block.getChildren().values().stream().flatMap(Weights::modulesOf);
    }
}
