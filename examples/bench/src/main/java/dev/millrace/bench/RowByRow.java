package dev.millrace.bench;

import ai.djl.ndarray.NDManager;
import ai.djl.training.dataset.ArrayDataset;
import ai.djl.training.dataset.RandomAccessDataset;
import ai.djl.util.Progress;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A DJL dataset with no bulk path, as one that users write has none. */
final class RowByRow extends RandomAccessDataset {
    private final long size;
    private final Getter rows;

    interface Getter {
        ai.djl.training.dataset.Record get(NDManager manager, long index) throws IOException;
    }

    RowByRow(long size, int batchSize, Getter rows) {
        super(new ArrayDataset.Builder().setSampling(batchSize, true));
        this.size = size;
        this.rows = rows;
    }

    @Override
    public ai.djl.training.dataset.Record get(NDManager manager, long index) throws IOException {
        return rows.get(manager, index);
    }

    @Override
    protected long availableSize() {
        return size;
    }

    @Override
    public void prepare(@Nullable Progress progress) {}
}
