package dev.millrace.gpu.internal.device;

import ai.djl.Device;
import ai.djl.engine.Engine;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.training.dataset.ArrayDataset;
import ai.djl.training.dataset.RandomAccessDataset;
import ai.djl.translate.TranslateException;
import dev.millrace.gpu.internal.djl.Managers;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.streams.RowFunction;
import java.io.IOException;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/** Fetches rows through a DJL dataset's own iterator, so that its pipelines, batchifiers and bulk path all apply. */
public record DjlRows(RandomAccessDataset dataset) implements RowFunction<long[], List<Row>> {
    @Override
    public Rows apply(long[] indices) throws IOException, TranslateException {
        // Given consecutive indices, ArrayDataset forgets the permutation of a randomSplit. One more index keeps it
        // from that.
        List<Long> asked = LongStream.concat(
                        Arrays.stream(indices), Arrays.stream(indices).limit(dataset instanceof ArrayDataset ? 1 : 0))
                .boxed()
                .toList();
        ai.djl.training.dataset.Sampler once = new ai.djl.training.dataset.Sampler() {
            @Override
            public Iterator<List<Long>> sample(RandomAccessDataset unused) {
                return List.of(asked).iterator();
            }

            @Override
            public int getBatchSize() {
                return asked.size();
            }
        };

        try (NDManager manager = Managers.unlisted(Engine.getInstance(), Device.cpu())) {
            ai.djl.training.dataset.Batch batch =
                    dataset.getData(manager, once).iterator().next();
            Map<String, Object> columns = new LinkedHashMap<>();
            add(columns, "data", batch.getData());
            add(columns, "label", batch.getLabels());
            return Rows.of(columns).subList(0, indices.length);
        }
    }

    private static void add(Map<String, Object> columns, String name, NDList arrays) {
        for (int i = 0; i < arrays.size(); i++) {
            columns.put(i == 0 ? name : name + i, arrays.get(i));
        }
    }
}
