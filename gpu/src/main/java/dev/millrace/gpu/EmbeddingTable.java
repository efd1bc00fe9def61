package dev.millrace.gpu;

import ai.djl.MalformedModelException;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.AbstractBlock;
import ai.djl.nn.Parameter;
import ai.djl.training.ParameterStore;
import ai.djl.training.initializer.Initializer;
import ai.djl.util.PairList;
import dev.millrace.features.Encoding;
import dev.millrace.features.Hashing;
import dev.millrace.gpu.internal.djl.Readback;
import dev.millrace.gpu.internal.djl.WeightsWriter;
import dev.millrace.gpu.internal.tables.IdTable;
import dev.millrace.gpu.internal.tables.Lookup;
import dev.millrace.gpu.internal.tables.TableStep;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A DJL block that gives each id a row of its own, and grows as new ids come. It takes int64 keys of any shape, such as those of {@link Encoding#ids},
 * and adds a last dimension. An id that has no row, and {@link Encoding#NO_ID}, give zeros.
 *
 * <pre>{@code
 * EmbeddingTable users = addChildBlock("users", new EmbeddingTable(EmbeddingOptions.DEFAULT.width(16)));
 * }</pre>
 *
 * <p>The rows stay on the host, outside the heap, until the model is closed. A step sends only its distinct rows to the device, and
 * updates only those. That takes {@link OnlineTrainer}, whose checkpoints and snapshots hold the table. {@code freezeParameters} stops it learning.
 */
public final class EmbeddingTable extends AbstractBlock {
    private static final byte FORMAT = 1;

    private final EmbeddingOptions options;
    /** It has no elements. Through it, DJL freezes the table and saves its width. */
    private final Parameter standIn;

    private volatile @Nullable IdTable table;

    /** Takes one id and its row, whose array is used again for the next. */
    @FunctionalInterface
    public interface RowConsumer {
        void accept(long key, float[] row);
    }

    public EmbeddingTable(EmbeddingOptions options) {
        super(FORMAT);
        this.options = options;
        standIn = addParameter(Parameter.builder()
                .setName("rows")
                .setType(Parameter.Type.OTHER)
                .optShape(new Shape(0, options.width()))
                .optInitializer(Initializer.ZEROS)
                .build());
    }

    public EmbeddingOptions options() {
        return options;
    }

    /** Returns how many ids have a row. */
    public long size() {
        IdTable own = table;
        return own == null ? 0 : own.size();
    }

    /** Returns the memory that it holds. */
    public long bytes() {
        IdTable own = table;
        return own == null ? 0 : own.bytes();
    }

    /** Returns the row of a string or a whole number. */
    public Optional<float[]> row(Object id) {
        float[] row = new float[options.width()];
        return size() > 0 && contents().gather(new long[] {Hashing.idKey(id)}, row)[0] >= 0
                ? Optional.of(row)
                : Optional.empty();
    }

    /** Gives every row with its id's {@linkplain Hashing#idKey key}. Training waits meanwhile. */
    public void forEach(RowConsumer action) {
        if (size() > 0) {
            contents().forEach((row, key) -> action.accept(key, row));
        }
    }

    @Override
    public void initialize(NDManager manager, DataType dataType, Shape... inputShapes) {
        super.initialize(manager, dataType, inputShapes);
        if (table == null) {
            // From the engine's generator, which the trainer has seeded, so that no two tables start alike.
            try (NDArray seed = manager.randomInteger(0, Integer.MAX_VALUE, new Shape(), DataType.INT64)) {
                allocate(manager, (long) Readback.doubles(seed)[0]);
            }
        }
    }

    @Override
    protected NDList forwardInternal(
            ParameterStore store, NDList inputs, boolean training, PairList<String, Object> unused) {
        NDArray keys = inputs.singletonOrThrow();
        if (!keys.getDataType().isInteger()) {
            throw new IllegalArgumentException("An EmbeddingTable takes whole numbers, got " + keys.getDataType()
                    + "; encode the column by Encoding.ids()");
        }
        Lookup lookup = new Lookup(contents(), keys);
        if (training && standIn.requiresGradient()) {
            TableStep.learnsFrom(lookup);
        }
        return new NDList(lookup.spread());
    }

    @Override
    public Shape[] getOutputShapes(Shape[] inputs) {
        return new Shape[] {inputs[0].add(options.width())};
    }

    @Override
    public void saveParameters(DataOutputStream out) throws IOException {
        super.saveParameters(out);
        contents().write(out, WeightsWriter.savingOf(out));
    }

    @Override
    public void loadParameters(NDManager manager, DataInputStream in) throws IOException, MalformedModelException {
        super.loadParameters(manager, in);
        long width = standIn.getArray().getShape().tail();
        if (width != options.width()) {
            throw new MalformedModelException(
                    "Its embedding table is %d wide, and this one %d".formatted(width, options.width()));
        }
        if (table == null) {
            allocate(manager, 0);
        }
        contents().read(in);
    }

    @Override
    public void clear() {
        try (IdTable old = table) {
            table = null;
            super.clear();
        }
    }

    private void allocate(NDManager manager, long seed) {
        IdTable own = new IdTable(options, seed);
        manager.attachUncappedInternal(NDManager.nextUid(), own);
        table = own;
    }

    private IdTable contents() {
        IdTable own = table;
        if (own == null) {
            throw new IllegalStateException(
                    "This embedding table has not been initialised; its parent block must do that in initializeChildBlocks");
        }
        return own;
    }
}
