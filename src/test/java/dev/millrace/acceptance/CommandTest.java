package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import ai.djl.Device;
import ai.djl.engine.Engine;
import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.bench.GpuBench;
import dev.millrace.examples.FashionMnist;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CommandTest {
    @Test
    void demo_trainsOnEveryRowAndExits() throws Exception {
        Launcher.Result demo = Launcher.run("demo", "--json");

        assertThat(demo.last().get("accuracy").asDouble()).isGreaterThanOrEqualTo(0.95);
        assertThat(demo.last().get("rowsTrained").asLong())
                .isEqualTo(demo.last().get("rowsProduced").asLong())
                .isEqualTo(40 * 1437);
        assertThat(demo.last().get("device").asText()).isNotEmpty();
        assertThat(demo.err()).contains("loss", "rows/s");
    }

    @Test
    void broker_servesUntilItIsStopped() throws Exception {
        Process broker = Launcher.command("broker", "--port", 0, "--json")
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        try {
            String address = Launcher.parse(broker.inputReader().readLine())
                    .get("bootstrap")
                    .asText();
            assertThat(address).startsWith("127.0.0.1:");
            try (Admin admin = Admin.create(Map.of("bootstrap.servers", address))) {
                assertThat(admin.describeCluster().nodes().get()).hasSize(1);
            }
            Launcher.Result second = Launcher.call("broker", "--port", address.substring(10));
            assertThat(second.exit()).isEqualTo(1);
            assertThat(second.err())
                    .startsWith("millrace: Cannot listen on " + address)
                    .hasLineCount(1);
        } finally {
            broker.destroy();
            broker.waitFor();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "tensors, djl-array-dataset",
        "kafka, bare-consumer",
        "rows, djl-random-access-dataset",
        "kafka-json, bare-consumer"
    })
    void bench_reportsBothRates(String workload, String baseline) {
        JsonNode rates = Launcher.call("bench", workload, "--rows", 2000, "--passes", 1, "--json")
                .last();

        assertThat(rates.fieldNames()).toIterable().containsExactly("millrace", baseline);
        assertThat(rates).allMatch(rate -> rate.asLong() > 0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"events-jsonl", "events-kafka-json"})
    void benchOfEvents_checksItsTensorsAndGivesARate(String workload, @TempDir Path folder) throws IOException {
        Files.writeString(
                folder.resolve("events.jsonl"),
                IntStream.range(0, 600)
                        .mapToObj(id -> """
                {"user":"u%d","item":"i","category":null,"device":"d","price":%<d.5,"dwell":1,"position":2,"clicked":%d}
                """.formatted(id, id % 2))
                        .collect(Collectors.joining()));

        assertThat(Launcher.call(
                                "bench",
                                workload,
                                "--data",
                                folder,
                                "--passes",
                                1,
                                "--warm-up",
                                0,
                                "--mapped",
                                "--json")
                        .json()
                        .get(0)
                        .path("millrace-mapped")
                        .asLong())
                .isPositive();
    }

    @Test
    void benchCsv_readsTheTable(@TempDir Path folder) throws IOException {
        String header = IntStream.range(0, 32).mapToObj(i -> "f" + i + ",").collect(Collectors.joining());
        Files.writeString(folder.resolve("table.csv"), header + "label\n" + ("0.5,".repeat(32) + "1\n").repeat(300));

        assertThat(Launcher.call("bench", "csv", "--data", folder, "--json")
                        .last()
                        .get("millrace")
                        .asLong())
                .isPositive();
    }

    @ParameterizedTest
    @ValueSource(strings = {"demo", "doctor", "broker", "bench", "peek", "train", "worker"})
    void everyCommand_hasHelp(String command) {
        assertThat(Launcher.call(command, "--help").out()).contains("Usage: millrace " + command, "--json");
    }

    @Test
    void aMistake_getsAShortMessage() {
        Launcher.Result result = Launcher.call("bench", "tensor");

        assertThat(result.exit()).isEqualTo(2);
        assertThat(result.err()).contains("tensor", "--help").hasLineCount(2);
    }

    @Test
    void benchGpu_saysSoWithoutAGpu_andItsChecksRunOnACpu() {
        assumeTrue(Engine.getInstance().getGpuCount() == 0, "is for machines with no GPU");
        Launcher.Result result = Launcher.call("bench", "gpu");

        assertThat(result.exit()).isEqualTo(1);
        assertThat(result.err())
                .startsWith("millrace: There is no usable gpu(0)")
                .hasLineCount(1);
        assertThat(GpuBench.run(Device.cpu(), 100, 1).get("millrace GB/s")).isPositive();
    }

    @Test
    void fashionMnist_trainsThroughDjlsOwnLoop() throws Exception {
        Path folder = Path.of("/usr/share/datasets/fashion-mnist");
        assumeTrue(Files.isDirectory(folder), "needs dataset-fashion-mnist");

        assertThat(FashionMnist.run(folder).accuracy()).isGreaterThanOrEqualTo(0.84);
    }
}
