package dev.millrace.cli;

import static java.util.Objects.requireNonNull;

import dev.millrace.cli.operating.CheckpointOptions;
import dev.millrace.cli.operating.OperatingOptions;
import dev.millrace.cli.operating.StatusServer;
import dev.millrace.features.FeaturePlan;
import dev.millrace.features.Features;
import dev.millrace.gpu.EmbeddingOptions;
import dev.millrace.gpu.EngineReport;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.gpu.TableModel;
import dev.millrace.gpu.TensorBoardLog;
import dev.millrace.gpu.TrainerBuilder;
import dev.millrace.gpu.TrainerStatus;
import dev.millrace.gpu.TrainingProgress;
import dev.millrace.gpu.Validation;
import dev.millrace.kafka.StartAt;
import dev.millrace.loaders.Checkpoint;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.loaders.Run;
import dev.millrace.rows.DataException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "train",
        description = "Learns one column from the others, online, and resumes from its checkpoints.",
        sortOptions = false)
final class TrainCommand implements Runnable {

    private static final Duration EXIT_WAIT = Duration.ofSeconds(60);
    private static final Duration CHECKPOINT_INTERVAL = Duration.ofSeconds(10);
    private static final int MOST_EPOCHS = 200;
    private static final int TOPIC_WARM_UP_ROWS = 10_000;
    private static final int SMALL_BATCH = 32;
    private static final int LARGE_BATCH = 1024;
    private static final int STEPS_IN_EPOCH = 500;

    @Mixin
    PlanOptions task = new PlanOptions();

    @Mixin
    CheckpointOptions place = new CheckpointOptions();

    @Option(
            names = "--checkpoint-every",
            paramLabel = "STEPS",
            description = "Save this often, besides every 10 seconds.")
    long every = Long.MAX_VALUE;

    @Option(names = "--until-end", description = "Stop at the topic's current end. Files always have one.")
    boolean untilEnd;

    @Option(
            names = "--batch-size",
            paramLabel = "N",
            description = "Rows in a batch. Default: 32, or up to 1024 for many rows with ids.")
    @Nullable
    Integer batchSize;

    @Option(
            names = "--epochs",
            paramLabel = "N",
            description = "Passes over data that has an end. Default: 1, or with --hold-out up to 200.")
    @Nullable
    Long epochs;

    @Option(
            names = "--hold-out",
            paramLabel = "SHARE",
            description = "Validate on this share of the rows, stop early and keep the best model.")
    @Nullable
    Double heldOut;

    @Option(names = "--validate-every", paramLabel = "STEPS", description = "Default: after each epoch.")
    long validateEvery;

    @Option(
            names = "--patience",
            paramLabel = "N",
            description = "Stop after so many validations with no gain. Default: ${DEFAULT-VALUE}.")
    int patience = 5;

    @Option(
            names = "--module",
            paramLabel = "FILE",
            description = "Train this TorchScript module, in place of the default network.")
    @Nullable
    Path module;

    @Option(
            names = "--id-memory",
            paramLabel = "MIB",
            description = "The most that the tables of ids may take. Default: ${DEFAULT-VALUE}.")
    int idMemory = (int) (EmbeddingOptions.DEFAULT.memory() >> 20);

    @Option(
            names = "--seed",
            paramLabel = "N",
            description = "Seeds the order and the first weights. Default: ${DEFAULT-VALUE}.")
    long seed;

    @Option(
            names = "--commit-as",
            paramLabel = "ID",
            description = "Commit saved positions under this group id, to watch lag.")
    @Nullable
    String group;

    @Option(names = "--allow-data-loss", description = "Go on if Kafka has deleted records that were not trained.")
    boolean allowDataLoss;

    @Option(names = "--skip-bad", paramLabel = "N", description = "Skip up to this many bad records. Default: none.")
    long skipBad;

    @Option(
            names = "--warm-up",
            paramLabel = "ROWS",
            description =
                    "Fit the features on this many rows. Default: all, or up to 10000 of a topic that is endless, or is long and has ids.")
    @Nullable
    Long warmUp;

    @Option(
            names = "--extend-from",
            paramLabel = "TIME",
            description = "Add the columns and classes that a topic has had since this time, and the model lacks.")
    @Nullable
    OffsetDateTime extendsFrom;

    @Mixin
    OperatingOptions operating = new OperatingOptions();

    @Mixin
    Output output = new Output();

    @Mixin
    SourceOptions source = new SourceOptions();

    private long topicLength = -1;
    private long opened;
    private long updated;

    @Override
    public void run() {
        checkOptions();
        FeaturePlan plan = task.plan();
        // SLF4J complains if two threads start it.
        var unused = LoggerFactory.getILoggerFactory();
        // The engine takes a second to load, in which the features can be fitted.
        CompletableFuture<?> engine =
                CompletableFuture.runAsync(EngineReport::load, load -> new Thread(load, "millrace-engine").start());
        opened = System.nanoTime();
        updated = opened;
        AtomicReference<Runnable> stop = new AtomicReference<>(Thread.currentThread()::interrupt);
        try (GracefulExit exit =
                        new GracefulExit(() -> requireNonNull(stop.get()).run(), EXIT_WAIT);
                StatusServer server = operating.serve()) {
            // Features that cannot be fitted should leave no folder behind, so a plain one is opened after that.
            try (Checkpoints early = operating.standsBy
                    ? place.standBy(operating.retention())
                    : place.isInS3() ? place.open(operating.retention()) : null) {
                Features features = (early != null
                                ? early.latest().flatMap(Checkpoint::features)
                                : Checkpoints.featuresIn(Path.of(place.location)))
                        .map(saved -> task.check(extended(saved, plan), place.location))
                        .orElseGet(() -> task.sampled(fit(plan)));
                output.err().println("Features: " + BatchTable.printable(String.join(", ", features.columns())));
                features.describe()
                        .forEach((column, choice) ->
                                output.err().println("  " + BatchTable.printable(column + ": " + choice)));
                if (module != null) {
                    output.err().println("The module is given " + features.width() + " numbers for each row.");
                }
                engine.join();
                train(features, early, server, stop);
            } catch (CancellationException e) {
                output.err().println("Stopped before training began.");
            }
            exit.succeeded();
        } finally {
            engine.exceptionally(failure -> null).join(); // Exiting while a native library loads may crash.
        }
    }

    private void checkOptions() {
        if (epochs != null && epochs < 1) {
            throw new IllegalArgumentException("--epochs must be at least 1, got " + epochs);
        }
        if (source.images().isPresent()) {
            throw new IllegalArgumentException("train learns from tables and topics; for images, see docs/images.md");
        }
        if (!isTopic() && (group != null || allowDataLoss)) {
            throw new IllegalArgumentException("--commit-as and --allow-data-loss are for topics, not files");
        }
        if (!isTopic() && extendsFrom != null) {
            throw new IllegalArgumentException("--extend-from is for topics, not files");
        }
        if (operating.isGated && heldOut != null) {
            throw new IllegalArgumentException(
                    "--gate judges the latest model and --hold-out keeps the best, so give only one");
        }
        if (heldOut == null && validateEvery != 0) {
            throw new IllegalArgumentException("--validate-every needs --hold-out");
        }
        if (heldOut != null && isTopic() && !untilEnd) {
            throw new IllegalArgumentException("--hold-out needs rows that end, so on a topic it needs --until-end");
        }
        if (module != null && task.encodings.containsValue(PlanOptions.Kind.IDS)) {
            throw new IllegalArgumentException(
                    "A module has no table that grows; for its nn.Embedding, encode the column as codes");
        }
    }

    private boolean isTopic() {
        return KafkaOptions.isKafka(source.location);
    }

    /** It reads the held-out rows too, since a rare class may be only among those. */
    private Features fit(FeaturePlan plan) {
        output.err().println("Reading rows to fit the features on...");
        DataLoader rows = rows(false).shuffle(seed).batchSize(LARGE_BATCH).build();
        UnaryOperator<Features> forNetwork = features -> module == null ? features.withIds() : features;
        if (warmUp == null && isTopic() && untilEnd && topicLength() >= LARGE_BATCH * STEPS_IN_EPOCH) {
            // Tables grow, so with ids there is no need to read a long topic twice, unless later rows may bring more
            // classes.
            try {
                Features early = forNetwork.apply(rows.fit(plan, TOPIC_WARM_UP_ROWS));
                if (!early.idColumns().isEmpty() && early.classCount() <= 2) {
                    return early;
                }
            } catch (DataException e) {
                output.err().println("The first rows do not settle them, so reading all...");
            }
        }
        return forNetwork.apply(warmUp == null ? rows.fit(plan) : rows.fit(plan, warmUp));
    }

    private Features extended(Features saved, FeaturePlan plan) {
        if (extendsFrom == null) {
            return saved;
        }
        Instant since = extendsFrom.toInstant();
        DataLoader rows = source.loader(
                        false, kafka -> kafka.startAt(StartAt.time(since)).untilEnd())
                .badRecords(source.passingOver(skipBad))
                .batchSize(LARGE_BATCH)
                .build();
        return saved.extendedBy(rows.fit(plan, warmUp != null ? warmUp : TOPIC_WARM_UP_ROWS));
    }

    private long topicLength() {
        if (topicLength < 0) {
            try (Run run =
                    rows(false).batchSize(1).prefetch(1).build().open()) { // The lag is known once reading has begun.
                topicLength = run.browse().hasNext() ? run.stats().lag().orElse(0) : 0;
            }
        }
        return topicLength;
    }

    private DataLoader training(int rowsInBatch) {
        LoaderBuilder<?> rows = rows(true).shuffle(seed).batchSize(rowsInBatch);
        return (heldOut == null ? rows : rows.exceptHeldOut(heldOut)).build();
    }

    private LoaderBuilder<?> rows(boolean trained) {
        return source.loader(false, kafka -> {
                    Optional.ofNullable(trained ? group : null).ifPresent(kafka::commitAs);
                    if (untilEnd) {
                        kafka.untilEnd();
                    }
                    if (allowDataLoss) {
                        kafka.allowDataLoss();
                    }
                })
                .badRecords(source.passingOver(skipBad));
    }

    /** For files it follows from the saved features, since a restart must make the same choice. */
    private int batchSizeFor(Features features) {
        if (batchSize != null) {
            return batchSize;
        }
        if (features.idColumns().isEmpty()) {
            return SMALL_BATCH;
        }
        long rows = !isTopic() ? features.fittedRows() : untilEnd ? topicLength() : Long.MAX_VALUE;
        return (int) Math.max(SMALL_BATCH, Math.min(LARGE_BATCH, Long.highestOneBit(rows / STEPS_IN_EPOCH)));
    }

    private void train(
            Features features,
            @Nullable Checkpoints early,
            @Nullable StatusServer server,
            AtomicReference<Runnable> stop) {
        try (TensorBoardLog events = operating.log();
                TableModel model = module != null
                        ? TableModel.ofTorchScript(features, module)
                        : TableModel.create(features, EmbeddingOptions.DEFAULT.memory((long) idMemory << 20));
                OnlineTrainer trainer = configure(model.trainer(), features, server, events)
                        .open(early != null ? early : place.open(operating.retention()))) {
            stop.set(trainer::stop);
            if (operating.publishesNow) {
                trainer.publishNext();
            }
            trainer.checkpoint()
                    .ifPresent(saved -> output.err()
                            .println("Resuming after step " + saved.step()
                                    + (module == null
                                            ? ""
                                            : ", with the module that the checkpoint holds, whatever " + module
                                                    + " holds now")));
            TrainingProgress end = trainer.train(
                    training(batchSizeFor(features)), epochs != null ? epochs : heldOut != null ? MOST_EPOCHS : 1);
            TrainReport report = new TrainReport(features, end, (updated - opened) / 1e9);
            output.result(report.json(), report.text(place.location));
        }
    }

    private TrainerBuilder configure(
            TrainerBuilder trainer, Features features, @Nullable StatusServer server, @Nullable TensorBoardLog events) {
        Stream.<Consumer<TrainerStatus>>of(server, events)
                .filter(Objects::nonNull)
                .forEach(trainer::onStatus);
        ProgressLog log = new ProgressLog(output.err());
        if (heldOut != null) {
            trainer.validate(Validation.on(rows(false)
                            .onlyHeldOut(heldOut)
                            .batchSize(LARGE_BATCH)
                            .build())
                    .everySteps(validateEvery)
                    .patience(patience));
        }
        return operating
                .configure(trainer)
                .seed(seed)
                .counters(batch -> TrainReport.countClasses(batch, features.classCount()))
                .checkpointEvery(every)
                .checkpointEvery(CHECKPOINT_INTERVAL)
                .snapshotWithCheckpoints()
                .onStep(progress -> {
                    updated = progress.isLast() ? updated : System.nanoTime();
                    log.onStep(
                            progress.rows(),
                            false,
                            () -> progress.recent().getOrDefault("loss", 0.0),
                            () -> TrainReport.lately(progress));
                });
    }
}
