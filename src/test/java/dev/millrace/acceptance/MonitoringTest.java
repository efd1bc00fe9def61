package dev.millrace.acceptance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.millrace.cli.Millrace;
import dev.millrace.features.Drift;
import dev.millrace.features.DriftMonitor;
import dev.millrace.features.Features;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.gpu.TableModel;
import dev.millrace.gpu.TensorBoardLog;
import dev.millrace.gpu.TrainerMetrics;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.Run;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class MonitoringTest {
    private static final Features FEATURES = Sales.features();
    private static final int CHANGE = 41_000;

    @TempDir
    Path folder;

    static Stream<Arguments> changes() {
        return Stream.of(
                change("price", n -> 100 * (double) Sales.row(n).get("price"), "distance"),
                change("price", n -> (double) Sales.row(n).get("price") / 1000, "distance"),
                change("price", n -> 2.54 * (double) Sales.row(n).get("price"), "distance"),
                change("heat", n -> 3.28 * (double) Sales.row(n).get("heat"), "distance"),
                change("rebate", n -> 100 * (double) Sales.row(n).get("rebate"), "distance"),
                change("price", n -> n % 3 == 0 ? null : Sales.row(n).get("price"), "are missing"),
                change("shop", n -> n % 3 == 0 ? "new" : Sales.row(n).get("shop"), "unseen"),
                change("shop", n -> "s1", "distance"));
    }

    private static Arguments change(String column, LongFunction<Object> value, String finding) {
        return Arguments.of(column, value, finding);
    }

    @ParameterizedTest
    @MethodSource("changes")
    void columnThatChanges_isNamedWithin5000Rows_andNoOtherIs(
            String column, LongFunction<Object> value, String finding) {
        List<Drift> found = driftIn(
                Sales.rows(0, CHANGE + 5000, n -> n < CHANGE ? Sales.row(n) : Sales.with(n, column, value.apply(n))));
        assertThat(found)
                .singleElement()
                .asString()
                .startsWith("column \"" + column + "\" has drifted")
                .contains(finding);
    }

    private static List<Drift> driftIn(DataLoader rows) {
        DriftMonitor monitor = new DriftMonitor(FEATURES);
        List<Drift> found = new ArrayList<>();
        try (Run run = rows.encodedBy(FEATURES).open()) {
            run.forEach(batch -> found.addAll(monitor.add(batch.rows(), 1)));
        }
        return found;
    }

    @Test
    void millionSteadyRows_raiseNoAlarm() {
        List<Drift> found = new ArrayList<>();
        try (TableModel model = TableModel.create(FEATURES);
                OnlineTrainer trainer = model.trainer().onDrift(found::add).open(folder)) {
            trainer.train(DataLoader.from(Dataset.byRow(1_000_000, Sales::row))
                    .batchSize(512)
                    .build());
            assertThat(trainer.status().drift())
                    .extracting(Drift::column)
                    .containsExactlyInAnyOrder("price", "shop", "heat", "rebate", "sold", Drift.LOSS);
        }
        assertThat(found).isEmpty();
    }

    @Test
    void drift_reachesTheListenerTheLogAndTheMetrics_againstTheRowsFromBeforeARestart() throws Exception {
        String topic = Sales.topic();
        SimpleMeterRegistry registry = new SimpleMeterRegistry();
        List<String> found = new ArrayList<>();
        Runnable train = () -> {
            try (TensorBoardLog events = TensorBoardLog.in(folder.resolve("events"));
                    TableModel model = TableModel.create(FEATURES);
                    OnlineTrainer trainer = model.trainer()
                            .onDrift(drift -> found.add(drift.column()))
                            .onStatus(events)
                            .onStatus(new TrainerMetrics(registry, "sales"))
                            .open(folder)) {
                trainer.train(Sales.loader(topic));
            }
        };
        Sales.send(topic, 0, 20_000, Sales::row);
        train.run();
        registry.clear();
        Sales.send(topic, 20_000, 45_000, Sales::row);
        Sales.send(
                topic,
                45_000,
                50_000,
                n -> Sales.with(n, "price", 100 * (double) Sales.row(n).get("price")));

        assertThat(Logs.during(train)).contains("column \"price\" has drifted", "the loss has drifted");
        assertThat(found).containsExactlyInAnyOrder("price", Drift.LOSS);
        assertThat(registry.get("millrace.trainer.drift.alarm")
                        .tag("column", "price")
                        .gauge()
                        .value())
                .isOne();
        assertThat(registry.get("millrace.trainer.drift.alarm")
                        .tag("column", "shop")
                        .gauge()
                        .value())
                .isZero();
        assertThat(registry.get("millrace.trainer.rows").functionCounter().count())
                .isEqualTo(50_000);
        assertThat(registry.get("millrace.trainer.recent")
                        .tag("metric", "auc")
                        .gauge()
                        .value())
                .isBetween(0.5, 1.0);
        assertThat(registry.get("millrace.trainer.checkpoint.age.seconds")
                        .gauge()
                        .value())
                .isBetween(0.0, 60.0);
        assertThat(registry.get("millrace.trainer.lag").gauge().value()).isZero();

        String python = System.getenv("TENSORBOARD_PYTHON");
        assumeTrue(python != null, "TENSORBOARD_PYTHON names no Python with TensorBoard; .ci/run installs one");
        Launcher.Result read = Launcher.run(
                new ProcessBuilder(python, "-c", """
                import sys
                from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
                events = EventAccumulator(sys.argv[1]).Reload()
                print(max(event.value for event in events.Scalars("rows")), events.Scalars("drift/alarm/price")[-1].value, len(events.Scalars("recent/loss")) > 1)
                """, folder.resolve("events").toString()));
        assertThat(read.out()).as(read.err()).isEqualTo("50000.0 1.0 True\n");
    }

    @Test
    void command_servesMetricsAndHealth() throws Exception {
        String topic = Sales.topic();
        Sales.send(topic, 0, 3000, Sales::row);
        int port;
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        Process trainer = Launcher.java(
                        Millrace.class.getName(),
                        "train",
                        "kafka://" + Topics.BROKER.bootstrap() + "/" + topic,
                        "--label",
                        "sold",
                        "--warm-up",
                        1000,
                        "--checkpoint",
                        folder,
                        "--gate",
                        "--checkpoint-every",
                        20,
                        "--metrics-port",
                        port)
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("log").toFile())
                .start();
        try {
            await().atMost(Duration.ofMinutes(1))
                    .ignoreExceptions()
                    .until(() ->
                            get(port, "/metrics").contains("millrace_trainer_rows_total{trainer=\"train\"} 3000.0"));
            assertThat(get(port, "/metrics"))
                    .contains(
                            "millrace_trainer_recent{metric=\"logLoss\"",
                            "millrace_trainer_gate_refused_total",
                            "millrace_trainer_checkpoint_age_seconds");
            assertThat(get(port, "/health")).isEqualTo("training\n");
        } finally {
            trainer.destroyForcibly().waitFor();
        }
    }

    private static String get(int port, String path) throws IOException {
        try (InputStream in =
                URI.create("http://127.0.0.1:" + port + path).toURL().openStream()) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    @Test
    void eventFiles_sortInTheOrderThatTheyWereOpened() throws Exception {
        List<Path> opened = new ArrayList<>();
        for (int i = 0; i < 20; i++) {
            TensorBoardLog.in(folder).close();
            try (Stream<Path> files = Files.list(folder)) {
                files.filter(file -> !opened.contains(file)).forEach(opened::add);
            }
        }

        assertThat(opened).hasSize(20).isSorted();
    }
}
