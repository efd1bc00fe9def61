package dev.millrace.gpu.internal.train;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import dev.millrace.gpu.internal.device.BatchOnDevice;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Rows;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The rows of a batch that a replay buffer did not give again. Only those are scored, since the model has learned the others. */
final class NewRows {
    private final BatchOnDevice batch;
    private final long[] rows;

    private NewRows(BatchOnDevice batch, long[] rows) {
        this.batch = batch;
        this.rows = rows;
    }

    /** Returns null if all are new. */
    static @Nullable NewRows of(BatchOnDevice batch) {
        Origins origins = batch.rows().origins();
        for (int row = 0; row < origins.size(); row++) {
            if (origins.isReplayed(row)) {
                return new NewRows(
                        batch,
                        IntStream.range(0, origins.size())
                                .filter(each -> !origins.isReplayed(each))
                                .asLongStream()
                                .toArray());
            }
        }
        return null;
    }

    int size() {
        return rows.length;
    }

    boolean canBeTakenFrom(NDList arrays) {
        return rows.length > 0 && arrays.stream().allMatch(array -> !array.isScalar() && array.size(0) == batch.size());
    }

    NDList in(NDList arrays) {
        return new NDList(arrays.stream().map(this::in).toList());
    }

    NDArray in(NDArray array) {
        NDArray picked = array.stopGradient().get(batch.manager().create(rows));
        picked.setName(array.getName());
        return picked;
    }

    static Rows in(Rows all) {
        Origins origins = all.origins();
        int[] kept = IntStream.range(0, all.size())
                .filter(row -> !origins.isReplayed(row))
                .toArray();
        return kept.length == all.size() ? all : all.select(kept);
    }
}
