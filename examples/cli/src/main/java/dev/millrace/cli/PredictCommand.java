package dev.millrace.cli;

import static java.util.Objects.requireNonNull;

import dev.millrace.features.Prediction;
import dev.millrace.gpu.Predicted;
import dev.millrace.gpu.TableModel;
import dev.millrace.kafka.TopicWriter;
import dev.millrace.loaders.DataLoader;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "predict", description = "Predicts for rows that need no label, in their order.", sortOptions = false)
final class PredictCommand implements Runnable {
    private static final int BATCH_SIZE = 1024;

    @Parameters(paramLabel = "SNAPSHOT", description = "The model.zip that train wrote.")
    Path snapshot = Path.of("");

    @Option(
            names = "--output",
            paramLabel = "TARGET",
            description = "Write JSON Lines, with each row's origin, to this file or kafka://HOST:PORT/TOPIC.")
    @Nullable
    String target;

    @Option(names = "--until-end", description = "Stop at the topic's current end. Files always have one.")
    boolean untilEnd;

    @Option(
            names = "--commit-as",
            paramLabel = "ID",
            description = "Commit under this group id, and go on from there next time.")
    @Nullable
    String group;

    @Option(names = "--skip-bad", paramLabel = "N", description = "Skip up to this many bad records. Default: none.")
    long skipBad;

    @Mixin
    Output output = new Output();

    @Mixin
    SourceOptions source = new SourceOptions();

    @Override
    public void run() {
        boolean toTopic = target != null && KafkaOptions.isKafka(target);
        if (group != null && (!KafkaOptions.isKafka(source.location) || (target != null && !toTopic))) {
            throw new IllegalArgumentException(
                    "--commit-as is for reading a topic, and not for a file of predictions, which is kept only once it is whole");
        }
        try (TableModel model = TableModel.load(snapshot);
                TopicWriter topic = toTopic ? source.kafka.writer(requireNonNull(target), source.location) : null) {
            // So that a column that is absent is an error, and one that is not needed cannot be.
            if (!KafkaOptions.isKafka(source.location) && source.columns.isEmpty()) {
                source.columns = model.features().columns();
            }
            source.texts = model.features().textColumns();
            source.writesToTopic = toTopic;
            DataLoader rows = source.loader(false, kafka -> {
                        Optional.ofNullable(group).ifPresent(kafka::commitAs);
                        if (untilEnd) {
                            kafka.untilEnd();
                        }
                    })
                    .batchSize(BATCH_SIZE)
                    .badRecords(source.passingOver(skipBad))
                    .build();
            if (topic != null) {
                model.predict(
                        rows,
                        batch -> topic.write(
                                batch.stream().map(Predicted::toJson).toList()));
            } else if (target != null) {
                model.predict(rows, Path.of(target));
            } else {
                model.predict(rows, this::print);
            }
        }
    }

    private void print(List<Predicted> batch) {
        output.out()
                .println(batch.stream()
                        .map(row -> output.json ? Output.toJson(asJson(row.prediction())) : asText(row.prediction()))
                        .collect(Collectors.joining("\n")));
        if (output.out().checkError()) {
            throw new IllegalStateException("Standard output is closed");
        }
    }

    private static Map<String, Object> asJson(Prediction prediction) {
        return new TreeMap<>(Map.of("prediction", prediction.value(), "probabilities", prediction.probabilities()));
    }

    private static String asText(Prediction prediction) {
        Double probability = prediction.probabilities().get(prediction.value().toString());
        return BatchTable.printable(prediction.value().toString())
                + (probability == null ? "" : Output.format("\t(%.2f%% sure)", 100 * probability));
    }
}
