package dev.millrace.cli;

import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.loaders.LoaderState;
import dev.millrace.loaders.Loaders;
import dev.millrace.loaders.Run;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import dev.millrace.vision.ContactSheet;
import dev.millrace.vision.ImageFolder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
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
    @Nullable
    Long epoch;

    @Option(names = "--rank", paramLabel = "R", description = "The rank whose share to show. Default: 0.")
    int rank;

    @Option(names = "--world-size", paramLabel = "W", description = "The number of ranks. Default: 1.")
    int worldSize = 1;

    @Option(names = "--stage", paramLabel = "STAGE", description = "train, eval or predict. Default: train.")
    Stage stage = Stage.TRAIN;

    @Option(
            names = "--in-memory",
            description = "Load files as a dataset, which is shuffled as a whole and evened out between ranks.")
    boolean inMemory;

    @Option(names = "--save-state", paramLabel = "FILE", description = "Save the position after the batches shown.")
    @Nullable
    Path saveState;

    @Option(
            names = "--resume",
            paramLabel = "FILE",
            description = "Go on from a saved position. At another world size, repeat it for every earlier rank.")
    List<Path> resume = new ArrayList<>();

    @Option(names = "--contact-sheet", paramLabel = "FILE", description = "Draw the first batch's images into a PNG.")
    @Nullable
    Path contactSheet;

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
        if (epoch != null && !resume.isEmpty()) {
            throw new IllegalArgumentException("--resume has its own epoch; leave out --epoch");
        }
        LoaderBuilder<?> builder = source.loader(inMemory, KafkaSource.Builder::untilEnd);
        Optional.ofNullable(seed).ifPresent(builder::shuffle);
        DataLoader whole =
                builder.batchSize(batchSize).badRecords(source.passingOver(0)).build();
        List<LoaderState> states = resume.stream().map(LoaderState::load).toList();
        try (Run run = open(whole, rank, states)) {
            Batch last = null;
            Iterator<Batch> loop = run.iterator();
            if (!states.isEmpty()
                    && limit > 0
                    && !KafkaOptions.isKafka(source.location)
                    && !loop.hasNext()
                    && isOverForAll(whole, states)) {
                loop = run.iterator();
            }
            long shown = 0;
            // An error on standard output means that its reader, such as head, has had enough.
            while (shown < limit && !output.out().checkError() && loop.hasNext()) {
                Batch batch = loop.next();
                shown++;
                last = batch;
                if (contactSheet != null && shown == 1) {
                    ContactSheet.of(batch.rows())
                            .classes(source.images().map(ImageFolder::classes).orElse(List.of()))
                            .save(contactSheet);
                }
                output.out()
                        .println(
                                output.json
                                        ? BatchJson.of(batch.rows())
                                        : "Batch " + shown + ": " + BatchTable.of(batch.rows()));
            }
            if (shown == 0 && limit > 0) {
                output.err().println("There are no rows.");
            }
            if (saveState != null) {
                (last != null ? last.stateAfter() : run.state()).save(saveState);
            }
        }
    }

    private Run open(DataLoader whole, int asRank, List<LoaderState> states) {
        DataLoader loader = Loaders.forRank(whole, new Topology(asRank, worldSize), stage);
        return states.isEmpty() ? loader.open(epoch == null ? 0 : epoch) : loader.open(states);
    }

    /** At another world size, the last few rows of an epoch may all have gone to other ranks. */
    private boolean isOverForAll(DataLoader whole, List<LoaderState> states) {
        return states.get(0).topology().worldSize() == worldSize
                || IntStream.range(0, worldSize).filter(other -> other != rank).noneMatch(other -> {
                    try (Run run = open(whole, other, states)) {
                        return run.browse().hasNext();
                    }
                });
    }
}
