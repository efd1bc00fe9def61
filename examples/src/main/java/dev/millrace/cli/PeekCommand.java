package dev.millrace.cli;

import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.loaders.Run;
import java.util.Iterator;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "peek", description = "Shows the batches that a model would get.", sortOptions = false)
final class PeekCommand implements Runnable {
    private static final int SHOWN_AS_TABLES = 3;

    @Option(names = "--batch-size", paramLabel = "N", description = "Rows in a batch. Default: ${DEFAULT-VALUE}.")
    int batchSize = 32;

    @Option(names = "--batches", paramLabel = "N", description = "How many to show. Default: 3, or with --json all.")
    @Nullable
    Long batches;

    @Option(names = "--shuffle", paramLabel = "SEED", description = "Shuffle with this seed.")
    @Nullable
    Long seed;

    @Option(names = "--epoch", paramLabel = "E", description = "The epoch whose order to show. Default: 0.")
    long epoch;

    @Mixin
    Output output = new Output();

    @Mixin
    SourceOptions source = new SourceOptions();

    @Override
    public void run() {
        long limit = batches != null ? batches : output.json ? Long.MAX_VALUE : SHOWN_AS_TABLES;
        if (limit < 0) {
            throw new IllegalArgumentException("--batches must not be negative, got " + limit);
        }
        LoaderBuilder<?> loader = DataLoader.from(source.source()).batchSize(batchSize);
        Optional.ofNullable(seed).ifPresent(loader::shuffle);
        try (Run run = loader.build().open(epoch)) {
            Iterator<Batch> loop = run.iterator();
            long shown = 0;
            // An error on standard output means that its reader, such as head, has had enough.
            while (shown < limit && !output.out().checkError() && loop.hasNext()) {
                Batch batch = loop.next();
                shown++;
                output.out()
                        .println(
                                output.json
                                        ? BatchJson.of(batch.rows())
                                        : "Batch " + shown + ": " + BatchTable.of(batch.rows()));
            }
            if (shown == 0 && limit > 0) {
                output.err().println("There are no rows.");
            }
        }
    }
}
