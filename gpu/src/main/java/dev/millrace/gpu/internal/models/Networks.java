package dev.millrace.gpu.internal.models;

import ai.djl.Model;
import ai.djl.engine.EngineException;
import ai.djl.nn.Activation;
import ai.djl.nn.Block;
import ai.djl.nn.Parameter;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import ai.djl.pytorch.engine.PtNDManager;
import ai.djl.pytorch.engine.PtSymbolBlock;
import ai.djl.pytorch.jni.JniUtils;
import ai.djl.training.initializer.Initializer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.features.Features;
import dev.millrace.gpu.EmbeddingOptions;
import dev.millrace.gpu.internal.device.Copier;
import dev.millrace.gpu.internal.device.HostArray;
import dev.millrace.rows.Tensor;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The architectures that a snapshot can name, and so be loaded with no code of the user's. */
public final class Networks {
    private static final int HIDDEN_UNITS = 128;
    private static final String NETWORK = "network";
    private static final String DEFAULT = "millrace.network";
    private static final String TORCH_SCRIPT = "torchscript";
    private static final ObjectMapper JSON = new ObjectMapper();

    private Networks() {}

    public static Model suiting(Features features, EmbeddingOptions options) {
        List<String> codes = features.inputs().stream()
                .filter(name ->
                        !name.equals(Features.FEATURES) && !features.idColumns().contains(name))
                .toList();
        if (!codes.isEmpty()) {
            throw new IllegalArgumentException("The default network has no embeddings for the codes of " + codes
                    + "; encode them by Encoding.ids(), or use TableModel.of with your own");
        }
        Model model = Model.newInstance("table");
        model.setProperty(DEFAULT, "true");
        model.setBlock(
                !features.idColumns().isEmpty()
                        ? new DeepFm(features.withIds(), options)
                        : new SequentialBlock()
                                .add(Linear.builder().setUnits(HIDDEN_UNITS).build())
                                .add(Activation::relu)
                                .add(outputLayer(features, Math.max(1, features.classCount()))));
        return model;
    }

    /**
     * It starts by predicting the mean, or each class's share. A small table would never wash random weights out, and with few positives
     * finding the share would take thousands of steps.
     */
    static Linear outputLayer(Features features, int outputs) {
        List<Long> rows = features.classRows();
        float[] logShares = new float[outputs];
        for (int i = 0; i < outputs && !rows.isEmpty(); i++) {
            logShares[i] = (float) StrictMath.log((rows.get(outputs == 1 ? 1 : i) + 1.0) / (rows.get(0) + 1.0));
        }
        HostArray bias = HostArray.of("bias", Tensor.of(logShares));
        Linear layer = Linear.builder().setUnits(outputs).build();
        layer.setInitializer(Initializer.ZEROS, Parameter.Type.WEIGHT);
        layer.setInitializer(
                (manager, shape, type) ->
                        Copier.BLOCKING.copy(manager, List.of(bias)).get(0),
                Parameter.Type.BIAS);
        return layer;
    }

    /** Its parameters can be trained. */
    public static Model torchScript(Path file) {
        Model model = Model.newInstance("module");
        try (InputStream in = Files.newInputStream(file)) {
            model.setBlock(JniUtils.loadModule((PtNDManager) model.getNDManager(), in, true, false));
            freezeAsSaved(model.getBlock());
            return model;
        } catch (IOException e) {
            model.close();
            throw new UncheckedIOException("Cannot read " + file + ": " + e, e);
        } catch (EngineException e) {
            model.close();
            throw new IllegalArgumentException(
                    file
                            + " is no TorchScript module that this PyTorch can load. Write one with torch.jit.script(model).save(file); torch.save writes something else",
                    e);
        }
    }

    /** DJL takes every parameter of a module for trainable. One in which none is was saved for inference, so all of it learns. */
    static void freezeAsSaved(Block block) {
        if (block instanceof PtSymbolBlock) {
            List<Parameter> parameters = block.getParameters().values();
            boolean anyLearns = parameters.stream()
                    .anyMatch(parameter -> parameter.getArray().hasGradient());
            parameters.forEach(parameter ->
                    parameter.freeze(anyLearns && !parameter.getArray().hasGradient()));
        }
    }

    static boolean isDefault(Model model) {
        return model.getProperty(DEFAULT) != null;
    }

    public static boolean canBeNamed(Model model) {
        return isDefault(model) || model.getBlock() instanceof PtSymbolBlock;
    }

    static void describe(Block block, ObjectNode manifest) {
        if (block instanceof PtSymbolBlock) {
            manifest.put(NETWORK, TORCH_SCRIPT);
        } else if (block instanceof DeepFm network) {
            manifest.set(NETWORK, JSON.valueToTree(network.options()));
        }
    }

    /** Returns the model into which a snapshot's weights can be read. A module is saved whole. */
    static Model named(JsonNode manifest, Features features) {
        JsonNode network = manifest.path(NETWORK);
        if (!network.asText().equals(TORCH_SCRIPT)) {
            return suiting(
                    features,
                    network.isObject() ? JSON.convertValue(network, EmbeddingOptions.class) : EmbeddingOptions.DEFAULT);
        }
        Model model = Model.newInstance("module");
        model.setBlock(new PtSymbolBlock((PtNDManager) model.getNDManager()));
        return model;
    }
}
