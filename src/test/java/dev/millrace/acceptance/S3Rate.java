package dev.millrace.acceptance;

import dev.millrace.files.FileSource;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** Measures Parquet files from S3, with 20 ms added to each request, beside the same files on the disk. Its arguments are the files. */
final class S3Rate {
    private static final int PASSES = 9;

    /** The JIT compiler is busy with the SDK for about so long. */
    private static final int WARM_UPS = 40;

    private S3Rate() {}

    public static void main(String[] files) throws IOException {
        S3Server.Wire distant = (request, onward) -> {
            LockSupport.parkNanos(20_000_000);
            return S3Server.SOUND.pass(request, onward);
        };
        for (String file : files) {
            String prefix = S3Server.prefix();
            S3Server.put(prefix, "rows.parquet", Files.readAllBytes(Path.of(file)));
            List<DataLoader> both = Stream.of(
                            Path.of(file), S3Server.over(distant).path(prefix + "/rows.parquet"))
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
                    "%s: %,.0f rows/s from disk, %,.0f from S3, ratio %.2f%n",
                    file, rates[0][PASSES / 2], rates[1][PASSES / 2], rates[1][PASSES / 2] / rates[0][PASSES / 2]);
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
}
