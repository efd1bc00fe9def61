package dev.millrace.gpu.internal.device;

import ai.djl.Device;
import ai.djl.ndarray.NDList;
import ai.djl.translate.Batchifier;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** A batch as DJL's training loop takes it. Unlike DJL's own, it can be closed twice, and its slices are copied already. */
public final class DjlBatch extends ai.djl.training.dataset.Batch {
    private final BatchOnDevice batch;
    private final List<String> data;
    private final List<String> labels;

    public DjlBatch(BatchOnDevice batch, List<String> data, List<String> labels, long step, long steps) {
        super(
                batch.manager(),
                new NDList(),
                new NDList(),
                batch.size(),
                Batchifier.STACK,
                Batchifier.STACK,
                step,
                steps);
        this.batch = batch;
        this.data = data;
        this.labels = labels;
    }

    @Override
    public NDList getData() {
        return batch.get(data);
    }

    @Override
    public NDList getLabels() {
        return batch.get(labels);
    }

    @Override
    public List<Long> getIndices() {
        return Arrays.stream(batch.rows().origins().offsets()).boxed().toList();
    }

    @Override
    public ai.djl.training.dataset.Batch[] split(Device[] devices, boolean evenSplit) {
        List<BatchOnDevice> slices = batch.parts();
        boolean placed = slices.size() == Math.min(devices.length, batch.size())
                && !(evenSplit && batch.size() % devices.length != 0)
                && IntStream.range(0, slices.size())
                        .allMatch(i -> slices.get(i).manager().getDevice().equals(devices[i]));
        return placed
                ? slices.stream().map(this::plain).toArray(ai.djl.training.dataset.Batch[]::new)
                : plain(batch).split(devices, evenSplit);
    }

    @Override
    public void close() {
        batch.close();
    }

    private ai.djl.training.dataset.Batch plain(BatchOnDevice part) {
        return new ai.djl.training.dataset.Batch(
                part.manager(),
                part.get(data),
                part.get(labels),
                part.size(),
                Batchifier.STACK,
                Batchifier.STACK,
                getProgress(),
                getProgressTotal());
    }
}
