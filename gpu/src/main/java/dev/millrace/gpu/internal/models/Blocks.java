package dev.millrace.gpu.internal.models;

import ai.djl.nn.Block;
import ai.djl.nn.LambdaBlock;
import ai.djl.nn.ParallelBlock;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.convolutional.Conv1d;
import ai.djl.nn.convolutional.Conv2d;
import ai.djl.nn.convolutional.Conv3d;
import ai.djl.nn.core.Linear;
import ai.djl.nn.core.Prelu;
import ai.djl.nn.norm.BatchNorm;
import ai.djl.nn.norm.Dropout;
import ai.djl.nn.norm.LayerNorm;
import dev.millrace.gpu.EmbeddingTable;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What can be told of a network from the classes of its blocks. Any block of the user's own leaves it open. */
public final class Blocks {
    private static final Set<Class<?>> DENSE = Set.of(
            Linear.class,
            SequentialBlock.class,
            ParallelBlock.class,
            LambdaBlock.class,
            LayerNorm.class,
            Prelu.class,
            EmbeddingTable.class,
            DeepFm.class);
    private static final Set<Class<?>> CONVOLUTIONS = Set.of(Conv1d.class, Conv2d.class, Conv3d.class);
    private static final Set<Class<?>> WITH_MODES = Set.of(Dropout.class, BatchNorm.class);

    private Blocks() {}

    /** Whether it gives the same outputs in training as outside it. */
    public static boolean hasOneMode(Block network) {
        return all(network)
                .allMatch(block -> DENSE.contains(block.getClass()) || CONVOLUTIONS.contains(block.getClass()));
    }

    /** Whether each weight is used once for each row. */
    public static boolean isDense(Block network) {
        return all(network)
                .allMatch(block -> DENSE.contains(block.getClass()) || WITH_MODES.contains(block.getClass()));
    }

    public static boolean hasTables(@Nullable Block network) {
        return network != null && all(network).anyMatch(EmbeddingTable.class::isInstance);
    }

    private static Stream<Block> all(Block block) {
        return Stream.concat(
                Stream.of(block), block.getChildren().values().stream().flatMap(Blocks::all));
    }
}
