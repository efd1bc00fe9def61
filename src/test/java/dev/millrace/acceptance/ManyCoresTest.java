package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.Run;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.sampling.MixEnd;
import dev.millrace.sampling.Mixture;
import dev.millrace.streams.BadRecords;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ManyCoresTest {
    @Test
    void deserializers_runSideBySide_andEachOnOneRecordAtATime() {
        String topic = Topics.create(1, 20_000);
        AtomicInteger made = new AtomicInteger();
        CountDownLatch together = new CountDownLatch(2);
        var source = KafkaSource.topic(Topics.BROKER.bootstrap(), topic)
                .untilEnd()
                .<Integer>deserializers(() -> {
                    made.incrementAndGet();
                    AtomicBoolean busy = new AtomicBoolean();
                    return (name, bytes) -> {
                        assertThat(busy.getAndSet(true)).isFalse();
                        together.countDown();
                        if (together.getCount() > 0) {
                            await().until(() -> together.getCount() == 0);
                        }
                        busy.set(false);
                        return bytes.length;
                    };
                });
        assertThat(Resuming.drain(DataLoader.from(source).batchSize(1000))).hasSize(20_000);
        assertThat(made.get()).isBetween(2, 3);
    }

    @Test
    void deserializerThatCannotBeMade_isNoRecordsFault() {
        var source = KafkaSource.topic(Topics.BROKER.bootstrap(), Topics.create(1, 5))
                .untilEnd()
                .property("default.api.timeout.ms", "1000")
                .<Integer>deserializers(() -> {
                    throw new IllegalArgumentException("no such setting");
                });
        assertThatThrownBy(() -> Resuming.drain(DataLoader.from(source).badRecords(BadRecords.skip(100))))
                .hasMessageContainingAll("not the record's fault", "no such setting");
    }

    @Test
    void checkpointAfterLaterBatchesWereAcknowledged_hasThePositionOfTheLastStep(@TempDir Path folder) {
        DataLoader loader = DataLoader.from(Resuming.inSmallBlocks(
                        List.of(Rows.of(Map.of("n", LongStream.range(0, 10).toArray())))))
                .batchSize(2)
                .build();
        try (Checkpoints checkpoints = Checkpoints.open(folder);
                Run run = checkpoints.resume(loader)) {
            Iterator<Batch> loop = run.iterator();
            checkpoints.step(List.of(loop.next()));
            checkpoints.step(List.of(loop.next()));
            loop.next();
            loop.next();
            assertThat(Resuming.drain(loader.open(checkpoints.save(Map.of()).state())))
                    .containsExactly("4", "5", "6", "7", "8", "9");
        }
    }

    @Test
    void mixedTables_stayInTheirColumns_inTheOrderAskedFor() throws Exception {
        Dataset<Row> mix = Dataset.mix(
                List.of(
                        Dataset.ofColumns(Map.of("n", new long[] {0, 1, 2})),
                        Dataset.ofColumns(Map.of("n", new long[] {3, 4}))),
                Mixture.of(MixEnd.FIRST_EXHAUSTED, 1, 1));
        assertThat(((Rows) mix.get(new long[] {4, 0, 3, 2, 0})).column("n").toLongArray())
                .containsExactly(4, 0, 3, 2, 0);
    }
}
