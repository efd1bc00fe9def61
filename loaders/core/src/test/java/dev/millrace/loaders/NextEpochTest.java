package dev.millrace.loaders;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.rows.Row;
import dev.millrace.sampling.Sampler;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Starting an epoch before its loop does. */
class NextEpochTest {
    private final AtomicLong staged = new AtomicLong(-1);

    /** Tells the latest epoch that a batch has been made for. */
    private final Preparer<Batch> watching = new Preparer<>() {
        @Override
        public Batch prepare(Batch batch) {
            staged.accumulateAndGet(batch.epoch(), Math::max);
            return batch;
        }

        @Override
        public void release(Batch batch) {}
    };

    private static LoaderBuilder<Row> ids() {
        return DataLoader.from(
                        Dataset.ofColumns(Map.of("id", LongStream.range(0, 100).toArray())))
                .shuffle(1)
                .batchSize(10);
    }

    @Test
    void withNoCodeOfTheUsers_orWhenAllowed_theNextBatchIsReady() {
        for (DataLoader loader :
                List.of(ids().build(), ids().map(row -> row).prefetchNextEpoch().build())) {
            staged.set(-1);
            try (Run run = loader.open();
                    Run direct = loader.open(2)) {
                ids(run.iterator(watching));
                ids(run.iterator(watching));

                await().until(() -> staged.get() == 2);
                assertThat(ids(run.iterator(watching))).isEqualTo(ids(direct.iterator()));
            }
        }
    }

    @Test
    void whatTheTrainerChangesBetweenEpochs_reachesEveryRowOfTheNext() {
        AtomicLong setting = new AtomicLong();
        Sampler chosen = epoch -> LongStream.generate(setting::get).limit(100).iterator();
        var rows = Dataset.ofColumns(Map.of("id", LongStream.range(0, 9).toArray()));
        for (LoaderBuilder<?> loader : List.of(
                ids().map(row -> Map.of("id", setting.get())),
                ids().mapBatches(batch -> Map.of("id", List.of(setting.get()))),
                DataLoader.from(Dataset.byRow(100, row -> Map.of("id", setting.get()))),
                DataLoader.from(rows).sampler(chosen))) {
            try (Run run = loader.build().open()) {
                for (setting.set(0); setting.get() < 9; setting.incrementAndGet()) {
                    assertThat(ids(run.iterator())).containsOnly(setting.get());
                }
            }
        }
    }

    private static List<Object> ids(Iterator<Batch> batches) {
        List<Object> ids = new ArrayList<>();
        batches.forEachRemaining(batch -> ids.addAll(batch.column("id").toList()));
        return ids;
    }
}
