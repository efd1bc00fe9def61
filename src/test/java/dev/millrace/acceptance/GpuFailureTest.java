package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import ai.djl.Model;
import ai.djl.engine.Engine;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.streams.BadRecords;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** In a process of its own, since an index that is out of range ends a GPU's use for good. */
@Tag("gpu")
class GpuFailureTest {
    @Test
    void anIndexOutOfRange_isExplained_andNoRowIsSkippedForIt(@TempDir Path folder) throws Exception {
        assumeTrue(Engine.getInstance().defaultDevice().isGpu(), "needs an NVIDIA GPU and DJL's CUDA build");

        Launcher.Result result = Launcher.run(Launcher.java(GpuFailureTest.class.getName(), folder));

        assertThat(result.exit()).as(result.err()).isEqualTo(1);
        assertThat(result.err()).contains("A check in a GPU kernel failed at step 6");
        assertThat(result.out()).doesNotContain("skipped");
        try (Model model = Models.of(new Models.Counter());
                OnlineTrainer trainer = Models.counting(model).open(folder)) {
            assertThat(trainer.checkpoint().orElseThrow().step()).isEqualTo(5);
        }
    }

    public static void main(String[] args) {
        DataLoader loader = DataLoader.from(Dataset.byRow(1000, id -> new Topics.Event(id == 55 ? Models.IDS : id)))
                .batchSize(10)
                .badRecords(BadRecords.handle(bad -> System.out.println("skipped")))
                .build();
        try (Model model = Models.of(new Models.Counter());
                OnlineTrainer trainer =
                        Models.counting(model).checkpointEvery(1).open(Path.of(args[0]))) {
            trainer.train(loader);
        }
    }
}
