package dev.millrace.acceptance;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.bench.BenchCommand;
import dev.millrace.files.FileSource;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Run;
import dev.millrace.s3.S3;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import picocli.CommandLine;

/**
 * Measures Parquet files from S3, with 20 ms added to each request, beside the same files on the disk. Its arguments are the benchmark's input
 * folder and some of its workloads. Each runs as in the benchmark, and then with no work on the rows and no tensors.
 */
final class S3Rate {
    private static final int PASSES = 9;

    /** The JIT compiler is busy with the SDK for about so long. */
    private static final int WARM_UPS = 40;

    private static final Map<String, String> FILES =
            Map.of("events-parquet", "events.parquet", "parquet", "table.parquet", "windows", "readings.parquet");

    private S3Rate() {}

    public static void main(String[] args) throws IOException {
        S3Server.Wire distant = (request, onward) -> {
            LockSupport.parkNanos(20_000_000);
            return S3Server.SOUND.pass(request, onward);
        };
        S3 s3 = S3Server.over(distant);
        for (String workload : List.of(args).subList(1, args.length)) {
            String name = FILES.getOrDefault(workload, workload + ".parquet");
            Path file = Path.of(args[0], name);
            String prefix = S3Server.prefix();
            S3Server.put(prefix, name, Files.readAllBytes(file));
            List<DataLoader> both = Stream.of(file, s3.path(prefix + "/" + name))
                    .map(path -> DataLoader.from(FileSource.of(path).build())
                            .shuffle(0)
                            .batchSize(256)
                            .build())
                    .toList();
            double[][] rates = new double[2][PASSES];
            for (int pass = -WARM_UPS; pass < PASSES; pass++) {
                for (int side = 0; side < 2; side++) {
                    rates[side][Math.max(0, pass)] = rateOf(both.get(side));
                }
            }
            Arrays.stream(rates).forEach(Arrays::sort);
            System.out.printf(
                    "%s, only read: %,.0f rows/s from disk, %,.0f from S3, ratio %.2f%n",
                    workload, rates[0][PASSES / 2], rates[1][PASSES / 2], rates[1][PASSES / 2] / rates[0][PASSES / 2]);
            // From the disk before and after, since the JIT compiler would favour whichever came last.
            double local = benchmark(workload, file.getParent());
            double remote = benchmark(workload, s3.path(prefix));
            local = Math.max(local, benchmark(workload, file.getParent()));
            System.out.printf(
                    "%s: %,.0f rows/s from disk, %,.0f from S3, ratio %.2f%n", workload, local, remote, remote / local);
        }
        System.exit(0);
    }

    private static double rateOf(DataLoader loader) {
        long start = System.nanoTime();
        try (Run run = loader.open()) {
            run.forEach(batch ->
                    batch.schema().names().forEach(name -> batch.column(name).missingCount()));
            return run.stats().rows() * 1e9 / (System.nanoTime() - start);
        }
    }

    private static double benchmark(String workload, Path folder) throws IOException {
        StringWriter json = new StringWriter();
        new CommandLine(new BenchCommand())
                .registerConverter(Path.class, unused -> folder)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setOut(new PrintWriter(json))
                .execute(workload, "--data", "DIR", "--passes", "" + PASSES, "--warm-up", "10", "--json");
        return new ObjectMapper().readTree(json.toString()).get("millrace").asDouble();
    }
}
