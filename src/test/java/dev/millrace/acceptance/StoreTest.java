package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ai.djl.Model;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.Journal;
import dev.millrace.loaders.Run;
import dev.millrace.spi.CheckpointStore;
import dev.millrace.testkit.StoreContract;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StoreTest {
    private static final DataLoader LOADER = DataLoader.from(Dataset.byRow(40, Pipelines.Item::of))
            .shuffle(1)
            .batchSize(4)
            .build();

    private final InMemory store = new InMemory();

    private static final class InMemory implements CheckpointStore {
        final Map<String, byte[]> files = new ConcurrentHashMap<>();
        volatile String failingOn = "nothing";

        @Override
        public List<String> list() {
            return List.copyOf(files.keySet());
        }

        @Override
        public InputStream read(String name) throws IOException {
            return new ByteArrayInputStream(
                    Optional.ofNullable(files.get(name)).orElseThrow(() -> new NoSuchFileException(name)));
        }

        @Override
        public void write(String name, InputStream content, long size) throws IOException {
            if (name.startsWith(failingOn)) {
                throw new IOException("the store is down");
            }
            files.put(name, content.readAllBytes());
            assertThat(files.get(name)).hasSize((int) size);
        }

        @Override
        public void delete(String name) {
            files.remove(name);
        }
    }

    /** Saves after each step but the last, whose rows are lost with the trainer. */
    private List<Long> train(int steps) {
        List<Long> ids = new ArrayList<>();
        try (Checkpoints checkpoints = Checkpoints.open(store);
                Run run = checkpoints.resume(LOADER)) {
            Iterator<Batch> loop = run.iterator();
            for (int step = 0; step < steps; step++) {
                Batch batch = loop.next();
                checkpoints.step(List.of(batch));
                checkpoints.save(Map.of());
                ids.addAll(Topics.ids(batch));
            }
            loop.forEachRemaining(batch -> checkpoints.step(List.of(batch)));
        }
        return ids;
    }

    @Test
    void aStore_keepsAllThatARestartAndAReplayNeed(@TempDir Path folder) throws IOException {
        StoreContract.check(() -> store);
        store.files.put("../somebody else's", new byte[1]);
        List<Long> ids = train(4);
        ids.addAll(train(6));

        assertThat(ids).isEqualTo(Topics.drain(LOADER));
        assertThat(store.list())
                .contains("../somebody else's")
                .filteredOn(name -> name.startsWith("checkpoint"))
                .hasSize(3);
        assertThat(Topics.ids(Journal.in(Checkpoints.download(store, folder))
                        .batches(LOADER, 5)
                        .get(0)))
                .isEqualTo(ids.subList(16, 20));
    }

    @ParameterizedTest
    @ValueSource(strings = {"journal", "checkpoint"})
    void aSaveThatTheStoreRefuses_throws_andLeavesTheEarlierOne(String failing) {
        List<Long> ids = train(3);
        store.failingOn = failing;
        assertThatThrownBy(() -> train(1)).hasMessageContaining("the store is down");
        store.failingOn = "nothing";
        ids.addAll(train(7));

        assertThat(ids).isEqualTo(Topics.drain(LOADER));
    }

    @Test
    void aTrainerThatWasReplaced_savesNoMore() {
        try (Checkpoints first = Checkpoints.open(store);
                Run run = first.resume(LOADER)) {
            first.step(List.of(run.iterator().next()));
            train(2);

            assertThatThrownBy(() -> first.save(Map.of())).hasMessageContaining("taken over");
        }
    }

    @Test
    void theOnlineTrainer_resumesFromAStore() {
        DataLoader points = DataLoader.from(Dataset.byRow(64, Models.Point::of)).build();
        for (int epochs = 1; epochs <= 2; epochs++) {
            try (Model model = Models.network();
                    OnlineTrainer trainer = Models.classifying(model).open(store)) {
                assertThat(trainer.checkpoint().isPresent()).isEqualTo(epochs == 2);
                assertThat(trainer.train(points, epochs).rows()).isEqualTo(64L * epochs);
            }
        }
    }
}
