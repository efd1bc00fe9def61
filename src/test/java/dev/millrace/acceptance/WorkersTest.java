package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.cli.Millrace;
import dev.millrace.cluster.ClusterException;
import dev.millrace.cluster.NamedPipeline;
import dev.millrace.cluster.Node;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.LoaderState;
import dev.millrace.loaders.Run;
import dev.millrace.rows.DataException;
import dev.millrace.rows.internal.codec.RowCodec;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Workers in processes of their own. */
class WorkersTest {
    private static final NamedPipeline AUGMENTED = new RemotePipelines.Augmented();
    private static final String PASSWORD = "of-the-test";

    @TempDir
    Path folder;

    private final List<Process> workers = new ArrayList<>();

    @AfterEach
    void killWorkers() {
        workers.forEach(Process::destroyForcibly);
    }

    private Process worker(Node node, Object... options) throws IOException {
        ProcessBuilder command = Launcher.java(Stream.concat(
                        Stream.of(Millrace.class.getName(), "worker", node.address(), "--json"), Stream.of(options))
                .toArray());
        command.environment().put("MILLRACE_TLS_PASSWORD", PASSWORD);
        Process worker = command.redirectError(ProcessBuilder.Redirect.DISCARD).start();
        workers.add(worker);
        assertThat(worker.inputReader().readLine()).contains("augmented");
        return worker;
    }

    /** Returns each batch's types, origins and bytes. */
    private static List<String> take(Iterator<Batch> loop, int batches) {
        List<String> taken = new ArrayList<>();
        while (taken.size() < batches && loop.hasNext()) {
            Batch batch = loop.next();
            taken.add(batch.schema() + " " + batch.origins()
                    + new RowCodec(batch.schema())
                            .encode(batch.rows()).stream().map(WorkersTest::hex).toList());
        }
        return taken;
    }

    private static String hex(ByteBuffer row) {
        byte[] bytes = new byte[row.remaining()];
        row.get(bytes);
        return HexFormat.of().formatHex(bytes);
    }

    private static List<String> all(Run opened) {
        try (Run run = opened) {
            return take(run.iterator(), Integer.MAX_VALUE);
        }
    }

    private static LoaderState stateAfterThree(DataLoader loader) {
        try (Run run = loader.open()) {
            Iterator<Batch> loop = run.iterator();
            take(loop, 2);
            return loop.next().stateAfter();
        }
    }

    @Test
    void withAnyNumberOfWorkers_batchesAndStateAreTheSame() throws IOException {
        try (Node node = Node.first(0).start()) {
            for (int count : new int[] {1, 3}) {
                while (workers.size() < count) {
                    worker(node);
                }
                for (NamedPipeline pipeline : List.of(AUGMENTED, new RemotePipelines.Lines())) {
                    DataLoader local = pipeline.loader();
                    DataLoader remote = node.offload(pipeline);
                    List<String> expected = all(local.open());

                    assertThat(all(remote.open())).isEqualTo(expected);
                    assertThat(all(remote.open(1)))
                            .isEqualTo(all(local.open(1)))
                            .isNotEqualTo(expected);
                    assertThat(all(remote.open(stateAfterThree(local))))
                            .isEqualTo(all(local.open(stateAfterThree(remote))))
                            .isEqualTo(expected.subList(3, expected.size()));
                }
            }
            byte[] large = new byte[50 << 20];
            new Random(1).nextBytes(large);
            assertThat(Logs.during(() -> {
                        try (Run run = node.offload(new RemotePipelines.Large()).open()) {
                            assertThat(run)
                                    .map(batch -> Arrays.equals(
                                            (byte[]) batch.column("value").get(0), large))
                                    .containsExactly(true, true, true);
                        }
                    }))
                    .doesNotContain("done again");
        }
    }

    @Test
    void workersThatAreKilledFrozenOrJoinLate_loseAndRepeatNothing() throws Exception {
        try (Node node = Node.first(0).start();
                Run run = node.offload(AUGMENTED, 4).open()) {
            Process killed = worker(node, "--slots=1");
            Iterator<Batch> loop = run.iterator();
            List<String> batches = take(loop, 20);
            Process frozen = worker(node, "--slots=1");
            killed.destroyForcibly().waitFor();
            batches.addAll(take(loop, 40));
            assertThat(new ProcessBuilder("sh", "-c", "kill -STOP " + frozen.pid())
                            .start()
                            .waitFor())
                    .isZero();
            worker(node);
            batches.addAll(take(loop, Integer.MAX_VALUE));

            assertThat(batches).isEqualTo(all(AUGMENTED.loader().open()));
            assertThat(run.stats().badRecords()).isEqualTo(2);
        }
    }

    private record Impatient(String version) implements NamedPipeline {
        @Override
        public String name() {
            return "ids";
        }

        @Override
        public DataLoader loader() {
            return DataLoader.from(Dataset.byRow(9, row -> row))
                    .map(row -> 1 / (row - 5))
                    .batchSize(2)
                    .warnIfStalledFor(Duration.ofMillis(200))
                    .build();
        }
    }

    @Test
    void withNoWorkerOfItsVersion_theLoaderSaysSoAndFails_andAStepsErrorNamesItsRow() {
        try (Node node = Node.first(0).patience(Duration.ofSeconds(5)).start();
                Node embedded = Node.joining(node.address()).start()) {
            embedded.serve(List.of(new Impatient("old")), 1);

            assertThatThrownBy(() -> all(node.offload(new Impatient("old")).open()))
                    .isInstanceOf(DataException.class)
                    .hasMessageContainingAll("row 5: map threw", "ArithmeticException");
            assertThat(Logs.during(() -> assertThatThrownBy(
                                    () -> all(node.offload(new Impatient("new")).open()))
                            .isInstanceOf(ClusterException.class)
                            .hasMessageContainingAll(
                                    "Waited 5 s for a worker", embedded.address() + " is refused", "version old")))
                    .contains("waiting for a worker with the pipeline ids");
        }
    }

    private Path keys(String name) throws Exception {
        Path store = folder.resolve(name + ".p12");
        assertThat(Launcher.run(new ProcessBuilder(
                                Path.of(System.getProperty("java.home"), "bin", "keytool")
                                        .toString(),
                                "-genkeypair",
                                "-keyalg",
                                "EC",
                                "-dname",
                                "CN=" + name,
                                "-keystore",
                                store.toString(),
                                "-storepass",
                                PASSWORD))
                        .exit())
                .isZero();
        return store;
    }

    @Test
    void withoutTheRightCertificate_aNodeGetsNothing() throws Exception {
        Path ours = keys("ours");
        Path theirs = keys("theirs");
        try (Node node = Node.first(0)
                .tls(ours, ours, PASSWORD)
                .patience(Duration.ofSeconds(8))
                .start()) {
            worker(node);
            worker(node, "--tls", theirs, ours); // It trusts us, and we do not trust it.

            assertThatThrownBy(() -> all(node.offload(AUGMENTED).open()))
                    .hasMessageContaining("for a worker")
                    .hasMessageNotContaining("refused");
            worker(node, "--tls", ours, ours);
            assertThat(all(node.offload(AUGMENTED).open()))
                    .isEqualTo(all(AUGMENTED.loader().open()));
        }
        assertThatThrownBy(Node.first(0).bind("trainer.invalid", 2552)::start).hasMessageContaining("needs mutual TLS");
        assertThatThrownBy(Node.joining("trainer.invalid:2552")::start).hasMessageContaining("needs mutual TLS");
    }

    @Test
    void theManualsExample_runs() {
        NamedPipeline pipeline = new RemotePipelines.Lines();
        try (Node node = Node.first(0).start();
                Run run = node.offload(pipeline).open()) {
            node.serve(List.of(pipeline), 2);

            assertThat(run).hasSize(11);
        }
    }
}
