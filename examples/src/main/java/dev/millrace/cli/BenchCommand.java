package dev.millrace.cli;

import static java.util.Objects.requireNonNull;

import dev.millrace.bench.FilesBench;
import dev.millrace.bench.KafkaBench;
import dev.millrace.bench.Race;
import dev.millrace.bench.TensorsBench;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "bench", description = "Measures rows a second, beside a baseline in the same run.")
final class BenchCommand implements Runnable {
    enum Workload {
        TENSORS,
        KAFKA,
        CSV,
        PARQUET;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    @Mixin
    Output output = new Output();

    @Parameters(paramLabel = "WORKLOAD", description = "One of: ${COMPLETION-CANDIDATES}.")
    Workload workload = Workload.TENSORS;

    @Option(
            names = "--data",
            paramLabel = "DIR",
            description = "The folder of table.csv and table.parquet: columns f0 to f31 and label.")
    Path data = Path.of(".");

    @Option(names = "--rows", paramLabel = "N", description = "Rows to generate. Default: ${DEFAULT-VALUE}.")
    int rows = 1_000_000;

    @Option(
            names = "--passes",
            paramLabel = "N",
            description = "Timed passes, after warming up. Default: ${DEFAULT-VALUE}.")
    int passes = 5;

    @Override
    public void run() {
        if (rows < 1 || rows > 30_000_000 || passes < 1) {
            throw new IllegalArgumentException(
                    "--rows must be from 1 to 30000000 and --passes at least 1, got " + rows + " and " + passes);
        }
        Map<String, Race.Rate> rates = switch (workload) {
            case TENSORS -> TensorsBench.run(rows, passes);
            case KAFKA -> KafkaBench.run(rows, passes);
            case CSV, PARQUET -> FilesBench.run(data.resolve("table." + workload), passes);
        };
        Map<String, Long> medians = new LinkedHashMap<>();
        StringJoiner table = new StringJoiner("\n");
        long ours = requireNonNull(rates.get("millrace")).median();
        rates.forEach((name, rate) -> {
            medians.put(name, rate.median());
            table.add(Output.format(
                    "%-20s %,12d rows/s   (%,d to %,d)%s",
                    name,
                    rate.median(),
                    rate.slowest(),
                    rate.fastest(),
                    name.equals("millrace")
                            ? ""
                            : Output.format("   millrace is %.2fx", (double) ours / rate.median())));
        });
        output.result(medians, table.toString());
    }
}
