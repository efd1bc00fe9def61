package dev.millrace.acceptance;

import static dev.millrace.acceptance.Resuming.quick;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ai.djl.ndarray.NDManager;
import dev.millrace.gpu.DeviceBatch;
import dev.millrace.gpu.DeviceBatches;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.CombinedLoader;
import dev.millrace.loaders.CombinedRun;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.LoaderState;
import dev.millrace.sampling.Length;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import dev.millrace.streams.Window;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CombinedLoaderTest {
    @TempDir
    Path folder;

    private static CombinedLoader combined(boolean cycling) {
        Map<String, DataLoader> loaders = Map.of(
                "short",
                        quick(DataLoader.from(Dataset.byRow(12, Topics.Event::new))
                                .shuffle(1)
                                .batchSize(4)),
                "long",
                        quick(DataLoader.from(Pipelines.file("csv"))
                                .shuffle(1, Window.ofRows(7))
                                .batchSize(3)));
        return cycling ? CombinedLoader.cycling(loaders) : CombinedLoader.shortest(loaders);
    }

    private static String describe(Map<String, Batch> step) {
        return step.values().stream()
                .map(batch -> batch.epoch() + ":" + Topics.ids(batch))
                .toList()
                .toString();
    }

    private static List<String> untilEpoch3(CombinedRun opened) {
        List<String> steps = new ArrayList<>();
        try (CombinedRun run = opened) {
            for (long epoch = run.state().epoch(); epoch < 3; epoch++) {
                run.forEach(step -> steps.add(describe(step)));
            }
        }
        return steps;
    }

    @ParameterizedTest
    @CsvSource({"false, 3", "true, 8"})
    void afterEveryStep_theRestIsExactlyTheSame(boolean cycling, int stepsInEpoch) {
        CombinedLoader loader = combined(cycling);
        List<String> steps = new ArrayList<>();
        Map<String, Integer> states = new LinkedHashMap<>();
        try (CombinedRun run = loader.open()) {
            for (int epoch = 0; epoch < 3; epoch++) {
                for (Map<String, Batch> step : run) {
                    states.put(run.state().toJson(), steps.size());
                    steps.add(describe(step));
                    states.put(run.stateAfterStep().toJson(), steps.size());
                }
                states.put(run.state().toJson(), steps.size());
            }
        }

        assertThat(loader.length()).isEqualTo(Length.of(stepsInEpoch));
        assertThat(steps).hasSize(3 * stepsInEpoch).doesNotHaveDuplicates();
        states.forEach((json, done) -> assertThat(untilEpoch3(loader.open(LoaderState.fromJson(json))))
                .as(json)
                .isEqualTo(steps.subList(done, steps.size())));
    }

    @Test
    void atAnotherWorldSize_theLongestIsStillReadOnce() {
        List<Long> ids = new ArrayList<>();
        List<LoaderState> states = new ArrayList<>();
        for (int rank = 0; rank < 2; rank++) {
            try (CombinedRun run =
                    combined(true).forRank(new Topology(rank, 2), Stage.TRAIN).open()) {
                ids.addAll(Topics.ids(run.iterator().next().get("long")));
                states.add(run.stateAfterStep());
            }
        }
        try (CombinedRun run = combined(true).open(states)) {
            run.forEach(step -> ids.addAll(Topics.ids(step.get("long"))));
        }
        assertThat(Topics.sorted(ids)).isEqualTo(Topics.range(0, 23));
    }

    @Test
    void underOneCheckpoint_aTopicCommitsOnlyWhatIsSaved_andLosesNoBatchAtAnEpochsEnd() {
        String topic = Topics.create(1, 20);
        CombinedLoader both = CombinedLoader.shortest(Map.of(
                "live", quick(DataLoader.from(Topics.source(topic).json()).batchSize(2)),
                "stored",
                        quick(DataLoader.from(Dataset.byRow(3, Topics.Event::new))
                                .batchSize(1))));
        List<Long> saved = new ArrayList<>();
        for (int start = 0; start < 3; start++) {
            try (Checkpoints checkpoints = Checkpoints.open(folder);
                    CombinedRun run = checkpoints.resume(both)) {
                Iterator<Map<String, Batch>> loop = run.iterator();
                for (int step = 0; step < 3; step++) {
                    loop = loop.hasNext() ? loop : run.iterator();
                    Map<String, Batch> batches = loop.next();
                    checkpoints.step(List.copyOf(batches.values()));
                    if (step < 2) {
                        saved.addAll(Topics.ids(batches.get("live")));
                        checkpoints.save(Map.of());
                    }
                }
            }
        }
        assertThat(saved).isEqualTo(Topics.range(0, 12));
        assertThat(Topics.committed(topic)).containsEntry(0, 12L);
    }

    @Test
    void onADevice_eachLoaderHasItsArrays() {
        try (NDManager manager = NDManager.newBaseManager();
                CombinedRun run = combined(true).open()) {
            long rows = 0;
            for (Map<String, DeviceBatch> step : DeviceBatches.ofEach(run, manager)) {
                assertThat(step.get("short").get("id").toLongArray())
                        .isEqualTo(step.get("short").host().column("id").toLongArray());
                rows += step.get("long").get("id").size();
            }
            assertThat(rows).isEqualTo(23);
            assertThat(run.state().epoch()).isEqualTo(1);
        }
    }

    @Test
    void whatDoesNotFit_isRefused() {
        DataLoader empty = DataLoader.from(Dataset.of(List.of())).build();
        DataLoader one = DataLoader.from(Dataset.of(List.of(1))).build();
        try (CombinedRun run = combined(true).open();
                CombinedRun lopsided =
                        CombinedLoader.cycling(Map.of("a", empty, "b", one)).open()) {
            assertThatThrownBy(() -> combined(false).open(run.state()))
                    .hasMessageContaining("combines [long, short], cycling");
            assertThatThrownBy(() -> one.open(run.state())).hasMessageContaining("from a CombinedLoader");
            assertThatThrownBy(() -> lopsided.iterator().next()).hasMessageContaining("\"a\" has no batches");
        }
    }
}
