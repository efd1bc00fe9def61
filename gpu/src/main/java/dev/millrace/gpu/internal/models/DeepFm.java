package dev.millrace.gpu.internal.models;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDArrays;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.AbstractBlock;
import ai.djl.nn.Activation;
import ai.djl.nn.core.Linear;
import ai.djl.training.ParameterStore;
import ai.djl.util.PairList;
import dev.millrace.features.Encoding;
import dev.millrace.features.Features;
import dev.millrace.gpu.EmbeddingOptions;
import dev.millrace.gpu.EmbeddingTable;
import dev.millrace.gpu.internal.djl.Kernels;
import java.util.ArrayList;
import java.util.List;

/**
 * The default network for rows with ids, after DeepFM (Guo and others, 2017). Each column of ids has a table, whose rows are a bias and
 * some factors. The output is the sum of two parts: the biases plus the product of each two columns' factors, and a layer over the
 * numbers, the rows and one hidden layer of both. With more than two classes there is only the second part.
 */
public final class DeepFm extends AbstractBlock {
    private static final int HIDDEN_UNITS = 32;

    private final EmbeddingOptions options;
    private final boolean hasNumbers;
    private final int outputs;
    private final List<EmbeddingTable> tables = new ArrayList<>();
    private final Linear hidden;
    private final Linear output;

    /** The tables share the options' memory equally. */
    public DeepFm(Features features, EmbeddingOptions options) {
        this.options = options;
        hasNumbers = features.width() > 0;
        outputs = features.classCount() > 2 ? features.classCount() : 1;
        EmbeddingOptions each = options.memory(
                Math.max(1 << 20, options.memory() / features.idColumns().size()));
        features.idColumns().forEach(column -> tables.add(addChildBlock(column, new EmbeddingTable(each))));
        hidden = addChildBlock("hidden", Linear.builder().setUnits(HIDDEN_UNITS).build());
        output = addChildBlock("output", Networks.outputLayer(features, outputs));
    }

    public EmbeddingOptions options() {
        return options;
    }

    @Override
    protected void initializeChildBlocks(NDManager manager, DataType type, Shape... inputs) {
        for (int i = 0; i < tables.size(); i++) {
            tables.get(i).initialize(manager, type, inputs[i + (hasNumbers ? 1 : 0)]);
        }
        long width = (hasNumbers ? inputs[0].get(1) : 0) + (long) tables.size() * options.width();
        hidden.initialize(manager, type, new Shape(1, width));
        output.initialize(manager, type, new Shape(1, width + HIDDEN_UNITS));
    }

    @Override
    protected NDList forwardInternal(
            ParameterStore store, NDList inputs, boolean training, PairList<String, Object> unused) {
        NDList fields = new NDList();
        for (EmbeddingTable table : tables) {
            NDArray keys = inputs.get(fields.size() + (hasNumbers ? 1 : 0));
            NDArray rows = table.forward(store, new NDList(keys), training).head();
            fields.add(keys.getShape().dimension() == 1 ? rows : mean(rows, keys));
        }
        NDArray all = NDArrays.concat(hasNumbers ? new NDList(inputs.head()).addAll(fields) : fields, 1);
        NDArray deep =
                Activation.relu(hidden.forward(store, new NDList(all), training).head());
        NDArray scores =
                output.forward(store, new NDList(all.concat(deep, 1)), training).head();
        return new NDList(outputs == 1 ? scores.add(Kernels.get().factorization(fields)) : scores);
    }

    /** Over each list's ids, without its filler. */
    private static NDArray mean(NDArray rows, NDArray keys) {
        NDArray counts =
                keys.neq(Encoding.NO_ID).toType(DataType.FLOAT32, false).sum(new int[] {1}, true);
        return rows.sum(new int[] {1}).div(counts.clip(1, Float.MAX_VALUE));
    }

    @Override
    public Shape[] getOutputShapes(Shape[] inputs) {
        return new Shape[] {new Shape(inputs[0].head(), outputs)};
    }
}
