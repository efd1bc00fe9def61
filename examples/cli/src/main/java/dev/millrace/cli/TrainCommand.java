package dev.millrace.cli;

import static java.util.Objects.requireNonNull;

import dev.millrace.features.FeaturePlan;
import dev.millrace.features.Features;
import dev.millrace.gpu.TrainingProgress;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.streams.BadRecords;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "train",
        description = "Trains a classifier online, and resumes from its checkpoints.",
        sortOptions = false)
final class TrainCommand implements Runnable {

    private static final Duration EXIT_WAIT = Duration.ofSeconds(60);

    @Option(
            names = "--label",
            required = true,
            paramLabel = "COL",
            description = "The column to predict: names, or numbers from 0.")
    String label = "";

    @Option(names = "--classes", required = true, paramLabel = "N", description = "The number of classes.")
    int classes;

    @Option(
            names = "--checkpoint",
            required = true,
            paramLabel = "DIR",
            description = "Where to save, and resume from.")
    Path folder = Path.of("");

    @Option(
            names = "--checkpoint-every",
            paramLabel = "STEPS",
            description = "Save this often, besides every 10 seconds.")
    long every = Long.MAX_VALUE;

    @Option(names = "--until-end", description = "Stop at the topic's current end. Files always have one.")
    boolean untilEnd;

    @Option(names = "--drop", split = ",", paramLabel = "COL", description = "Leave a column out of the features.")
    List<String> dropped = new ArrayList<>();

    @Option(names = "--batch-size", paramLabel = "N", description = "Rows in a batch. Default: ${DEFAULT-VALUE}.")
    int batchSize = 32;

    @Option(
            names = "--epochs",
            paramLabel = "N",
            description = "Passes over data that has an end. Default: ${DEFAULT-VALUE}.")
    long epochs = 1;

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
            description = "Fit the features on this many rows. Default: all, or on an endless topic up to 10000.")
    @Nullable
    Long warmUp;

    @Mixin
    Output output = new Output();

    @Mixin
    SourceOptions source = new SourceOptions();

    @Override
    public void run() {
        if (epochs < 1) {
            throw new IllegalArgumentException("--epochs must be at least 1, got " + epochs);
        }
        if (source.images().isPresent()) {
            throw new IllegalArgumentException("train learns from tables and topics; for images, see docs/images.md");
        }
        if (!KafkaOptions.isKafka(source.location) && (group != null || allowDataLoss)) {
            throw new IllegalArgumentException("--commit-as and --allow-data-loss are for topics, not files");
        }
        FeaturePlan plan = FeaturePlan.predicting(label).classes(classes).drop(dropped.toArray(String[]::new));
        LoaderBuilder<?> rows = source.loader(false, kafka -> {
            Optional.ofNullable(group).ifPresent(kafka::commitAs);
            if (untilEnd) {
                kafka.untilEnd();
            }
            if (allowDataLoss) {
                kafka.allowDataLoss();
            }
        });
        DataLoader loader = rows.shuffle(0)
                .batchSize(batchSize)
                .badRecords(source.passingOver(skipBad == 0 ? BadRecords.FAIL : BadRecords.skip(skipBad)))
                .build();
        AtomicReference<Runnable> stop = new AtomicReference<>(Thread.currentThread()::interrupt);
        try (GracefulExit exit =
                new GracefulExit(() -> requireNonNull(stop.get()).run(), EXIT_WAIT)) {
            try {
                train(loader, features(loader, plan), stop);
            } catch (CancellationException e) {
                output.err().println("Stopped before training began.");
            }
            exit.succeeded();
        }
    }

    private Features features(DataLoader loader, FeaturePlan plan) {
        Features features = Checkpoints.featuresIn(folder).orElseGet(() -> {
            output.err().println("Reading rows to fit the features on...");
            return warmUp == null ? loader.fit(plan) : loader.fit(plan, warmUp);
        });
        List<String> undropped =
                dropped.stream().filter(features.columns()::contains).toList();
        if (!features.labelColumn().equals(label) || features.classCount() != classes || !undropped.isEmpty()) {
            throw new IllegalArgumentException(
                    "%s was started with --label %s --classes %d%s; delete it, or give this task a folder of its own"
                            .formatted(
                                    folder,
                                    features.labelColumn(),
                                    features.classCount(),
                                    undropped.isEmpty() ? "" : ", and without dropping " + undropped));
        }

        output.err().println("Features: " + BatchTable.printable(String.join(", ", features.columns())));
        features.describe()
                .forEach((column, choice) -> output.err().println("  " + BatchTable.printable(column + ": " + choice)));
        return features;
    }

    private void train(DataLoader loader, Features features, AtomicReference<Runnable> stop) {
        ProgressLog log = new ProgressLog(output.err());
        try (TableClassifier classifier = new TableClassifier(
                features,
                folder,
                every,
                progress -> log.onStep(
                        progress.rows(),
                        progress.recent().getOrDefault("loss", 0.0).floatValue(),
                        false,
                        () -> describe(progress)))) {
            stop.set(classifier::stop);
            classifier.resumedAt().ifPresent(step -> output.err().println("Resuming after step " + step));
            TableClassifier.Result result = classifier.train(loader, epochs);
            output.result(
                    result,
                    Output.format("Trained on %,d rows in all, saved in %s.", result.rowsTrained(), folder)
                            + (result.accuracy() == null
                                    ? ""
                                    : Output.format(
                                            " Accuracy on rows before they were learned: %.3f", result.accuracy())));
        }
    }

    private static String describe(TrainingProgress progress) {
        OptionalLong lag = progress.loader().lag();
        return Output.format("accuracy %.3f", progress.recent().getOrDefault("Accuracy", 0.0))
                + (lag.isPresent() ? Output.format("   lag %,d", lag.getAsLong()) : "");
    }
}
