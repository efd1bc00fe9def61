package dev.millrace.gpu.internal.models;

import ai.djl.MalformedModelException;
import ai.djl.Model;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.core.Linear;
import dev.millrace.features.Features;
import dev.millrace.gpu.EmbeddingOptions;
import dev.millrace.gpu.EmbeddingTable;
import dev.millrace.gpu.internal.device.Copier;
import dev.millrace.gpu.internal.device.HostArray;
import dev.millrace.gpu.internal.djl.Readback;
import dev.millrace.gpu.internal.djl.SpilledWeights;
import dev.millrace.gpu.internal.djl.TensorMemory;
import dev.millrace.rows.Tensor;
import java.io.IOException;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** Gives a default network the weights of the one that it was before its features were extended. What is new starts with no effect. */
public final class Growth {
    /** A new class starts about a thousand times less likely than the first. */
    private static final float NEW_CLASS = -7;

    private Growth() {}

    /** Returns the network that {@code model} was with the earlier features, with no weights yet. */
    public static Model before(Model model, Features earlier, Features now) {
        boolean hadTables = !earlier.idColumns().isEmpty();
        String obstacle = !Networks.isDefault(model)
                ? "only the default network can grow"
                : !hadTables && !now.idColumns().isEmpty()
                        ? "a first column of ids needs another network"
                        : hadTables && earlier.classCount() == 2 && now.classCount() > 2
                                ? "with ids, a third class needs another network"
                                : null;
        if (obstacle != null) {
            throw new IllegalArgumentException("These features extend the checkpoint's, but " + obstacle
                    + "; give this model a folder of its own");
        }
        return Networks.suiting(
                earlier, model.getBlock() instanceof DeepFm network ? network.options() : EmbeddingOptions.DEFAULT);
    }

    /** Returns shapes from which a default network's parameters get theirs. */
    public static Shape[] inputsOf(Features features) {
        return features.inputs().stream()
                .map(name -> name.equals(Features.FEATURES) ? new Shape(1, features.width()) : new Shape(1))
                .toArray(Shape[]::new);
    }

    /** Both have been initialised. The layers' inputs are the numbers, then the tables' rows, and then any hidden units. */
    public static void carryOver(Model from, Features earlier, Model to, Features now) throws IOException {
        int rowWidth =
                to.getBlock() instanceof DeepFm network ? network.options().width() : 0;
        int numbers = earlier.width();
        int rows = numbers + rowWidth * earlier.idColumns().size();
        int moreNumbers = now.width() - numbers;
        int more = moreNumbers
                + rowWidth * (now.idColumns().size() - earlier.idColumns().size());
        IntUnaryOperator moved = input -> input + (input < numbers ? 0 : input < rows ? moreNumbers : more);
        List<Linear> old = children(from, Linear.class);
        List<Linear> grown = children(to, Linear.class);
        copy(old.get(0), grown.get(0), moved);
        copy(old.get(1), grown.get(1), rowWidth == 0 ? IntUnaryOperator.identity() : moved);
        List<EmbeddingTable> tables = children(from, EmbeddingTable.class);
        for (int i = 0; i < tables.size(); i++) {
            try (SpilledWeights saved = new SpilledWeights(tables.get(i)::saveParameters)) {
                children(to, EmbeddingTable.class).get(i).loadParameters(to.getNDManager(), saved.read());
            } catch (MalformedModelException e) {
                throw new IOException(e);
            }
        }
    }

    private static <T> List<T> children(Model model, Class<T> type) {
        return model.getBlock().getChildren().values().stream()
                .filter(type::isInstance)
                .map(type::cast)
                .toList();
    }

    private static void copy(Linear from, Linear to, IntUnaryOperator moved) {
        double[] weights = Readback.doubles(arrayOf(from, "weight"));
        double[] biases = Readback.doubles(arrayOf(from, "bias"));
        int inputs = weights.length / biases.length;
        int units = (int) arrayOf(to, "bias").size();
        int newInputs = (int) arrayOf(to, "weight").size(1);
        float[] newWeights = new float[units * newInputs];
        float[] newBiases = new float[units];
        for (int unit = 0; unit < units; unit++) {
            int like = unit < biases.length ? unit : 0;
            newBiases[unit] = (float) biases[like] + (unit == like ? 0 : NEW_CLASS);
            for (int input = 0; input < inputs; input++) {
                newWeights[unit * newInputs + moved.applyAsInt(input)] = (float) weights[like * inputs + input];
            }
        }
        assign(to, "weight", Tensor.of(newWeights, units, newInputs));
        assign(to, "bias", Tensor.of(newBiases));
    }

    private static NDArray arrayOf(Linear layer, String name) {
        return layer.getDirectParameters().get(name).getArray();
    }

    private static void assign(Linear layer, String name, Tensor values) {
        NDArray own = arrayOf(layer, name);
        try (NDArray given = Copier.BLOCKING
                .copy(own.getManager(), List.of(HostArray.of(name, values)))
                .get(0)) {
            TensorMemory.swap(own, given);
            own.setRequiresGradient(true);
        }
    }
}
