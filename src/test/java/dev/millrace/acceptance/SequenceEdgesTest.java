package dev.millrace.acceptance;

import static dev.millrace.acceptance.Resuming.drain;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ai.djl.Device;
import ai.djl.ndarray.NDManager;
import dev.millrace.files.FileSource;
import dev.millrace.gpu.DeviceBatch;
import dev.millrace.gpu.DeviceBatches;
import dev.millrace.gpu.DeviceColumn;
import dev.millrace.gpu.DeviceOptions;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.CombinedLoader;
import dev.millrace.loaders.CombinedRun;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.LoaderState;
import dev.millrace.loaders.Loaders;
import dev.millrace.rows.ElementType;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import dev.millrace.streams.ReplayOptions;
import dev.millrace.streams.StreamSource;
import dev.millrace.streams.WindowOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SequenceEdgesTest {
    @TempDir
    Path folder;

    private FileSource csv(String name, String text) throws IOException {
        return FileSource.of(Files.writeString(folder.resolve(name), text)).build();
    }

    @Test
    void holdingOutAfterAStepWithMemory_isRefused() throws IOException {
        FileSource readings = csv("a.csv", "k,x\na,1\na,2\n");
        var documents = Dataset.ofColumns(Map.of("tokens", List.of(List.of(1, 2, 3))));
        assertThatThrownBy(() -> DataLoader.from(documents).pack("tokens", 2).onlyHeldOut(0.2))
                .hasMessageContaining("Put it before pack");
        assertThatThrownBy(() -> DataLoader.from(readings)
                        .replay(0.2, ReplayOptions.recent(5, 1))
                        .exceptHeldOut(0.2))
                .hasMessageContaining("Put it before replay");
        assertThatThrownBy(() -> DataLoader.from(readings).windows("k", 2, 1).exceptHeldOut(0.2))
                .hasMessageContaining("other keys");
        assertThatThrownBy(
                        () -> DataLoader.from(documents).windows("k", 2, 1, WindowOptions.DEFAULT.keepingSplitsApart()))
                .hasMessageContaining("a dataset has none");
        assertThatThrownBy(() -> WindowOptions.DEFAULT.predicting("a", 1).predicting("b", 1))
                .hasMessageContaining("stack them");
    }

    @Test
    void missingReadingsOfAStack_areNaN_andCanBeFilledOnTheDevice() throws IOException {
        DataLoader loader = DataLoader.from(csv("a.csv", "k,x,y\na,1.5,1\na,,2\na,3.5,\na,4.5,4\na,5.5,5\n"))
                .stack("v", ElementType.FLOAT32, List.of("x", "y"))
                .windows("k", 2, 1)
                .batchSize(4)
                .build();
        assertThat(drain(loader.open()).get(1)).isEqualTo("a [[NaN, 2.0], [3.5, NaN]]");
        try (NDManager manager = NDManager.newBaseManager(Device.cpu());
                DeviceBatches batches = DeviceBatches.of(
                        loader.open(),
                        manager,
                        DeviceOptions.of(DeviceColumn.of("v").missingAs(-1).masked()))) {
            DeviceBatch batch = batches.iterator().next();
            assertThat(batch.get("v").toFloatArray()).startsWith(1.5f, 1, -1, 2, -1, 2, 3.5f, -1);
            assertThat(batch.get("v_present").toBooleanArray()).containsExactly(false, false, false, true);
        }
    }

    @Test
    void topicAfterDeferredHistory_getsItsColumns_alsoOnceItsFilesAreGone() throws IOException {
        Path file = Files.writeString(folder.resolve("history.csv"), "id,old\n0.5,x\n");
        var topic = KafkaSource.topic(Topics.BROKER.bootstrap(), Topics.create(1, 4))
                .untilEnd()
                .json();
        DataLoader loader = DataLoader.from(
                        StreamSource.concat(StreamSource.deferred(FileSource.of(file)::build), topic))
                .map(row -> Map.of("seen", row.get("id") + "/" + row.get("old")))
                .batchSize(1)
                .build();
        List<String> rows = new ArrayList<>();
        LoaderState state = Resuming.take(loader.open(), 3, rows);
        Files.delete(file);
        rows.addAll(drain(loader.open(state)));
        assertThat(rows).containsExactly("0.5/x", "0.0/null", "1.0/null", "2.0/null", "3.0/null");
    }

    @Test
    void cyclingLoaderThatRanksAreInDifferentPassesOf_resumesAtAnotherWorldSize() throws IOException {
        DataLoader few = DataLoader.from(csv(
                        "few.csv",
                        "id\n" + IntStream.range(0, 9).mapToObj(i -> i + "\n").collect(Collectors.joining())))
                .batchSize(4)
                .build();
        DataLoader many = DataLoader.from(csv(
                        "many.csv",
                        "id\n" + IntStream.range(0, 400).mapToObj(i -> i + "\n").collect(Collectors.joining())))
                .batchSize(4)
                .build();
        List<LoaderState> states = new ArrayList<>();
        List<Long> ids = new ArrayList<>();
        for (int rank = 0; rank < 2; rank++) {
            Topology own = new Topology(rank, 2);
            try (CombinedRun run = CombinedLoader.cycling(Map.of(
                            "few",
                            Loaders.forRank(few, own, Stage.TRAIN),
                            "many",
                            Loaders.forRank(many, own, Stage.TRAIN)))
                    .open()) {
                var loop = run.iterator();
                IntStream.range(0, 20)
                        .forEach(step -> ids.addAll(Topics.ids(loop.next().get("many"))));
                states.add(run.stateAfterStep());
            }
        }
        try (CombinedRun run =
                CombinedLoader.cycling(Map.of("few", few, "many", many)).open(states)) {
            run.forEach(step -> ids.addAll(Topics.ids(step.get("many"))));
        }
        assertThat(Topics.sorted(ids)).isEqualTo(Topics.range(0, 400));
    }
}
