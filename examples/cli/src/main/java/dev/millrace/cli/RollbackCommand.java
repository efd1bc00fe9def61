package dev.millrace.cli;

import dev.millrace.cli.operating.CheckpointOptions;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.Checkpoint;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.rows.OffsetRange;
import dev.millrace.rows.Schema;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "rollback",
        description = "Takes a stopped trainer back to an earlier checkpoint, and notes records that it is to skip.",
        sortOptions = false)
final class RollbackCommand implements Runnable {
    private static final Pattern OFFSETS = Pattern.compile("([\\w.-]+):(\\d{1,9}):(\\d{1,18})-(\\d{1,18})");

    @Mixin
    CheckpointOptions checkpoints = new CheckpointOptions();

    @Option(
            names = "--to-step",
            paramLabel = "N",
            description = "Go back to the newest checkpoint that is no later than this step.")
    @Nullable
    Long step;

    @Option(
            names = "--to-time",
            paramLabel = "TIME",
            description = "The same for a time, such as 2026-03-01T14:00:00Z.")
    @Nullable
    OffsetDateTime time;

    @Option(
            names = "--topic",
            paramLabel = "SOURCE",
            description = "kafka://HOST:PORT/TOPIC, whose records are to be skipped.")
    String topic = "";

    @Option(
            names = "--skip-times",
            arity = "2",
            paramLabel = "TIME",
            description = "Skip the records from one time up to another.")
    List<OffsetDateTime> times = new ArrayList<>();

    @Option(
            names = "--skip-offsets",
            paramLabel = "TOPIC:PARTITION:FROM-TO",
            description = "Skip these offsets, up to but without TO.")
    List<String> offsets = new ArrayList<>();

    @Mixin
    KafkaOptions kafka = new KafkaOptions();

    @Mixin
    Output output = new Output();

    @Override
    public void run() {
        boolean skips = !times.isEmpty() || !offsets.isEmpty();
        if ((step != null && time != null) || (step == null && time == null && !skips) || skips == topic.isEmpty()) {
            throw new IllegalArgumentException(
                    "Give one of --to-step and --to-time, or what to skip together with --topic, or both");
        }
        if (!checkpoints.isInS3() && !Files.isDirectory(Path.of(checkpoints.location))) {
            throw new IllegalArgumentException("There is no folder " + checkpoints.location);
        }
        List<OffsetRange> ranges = skips ? ranges() : List.of();
        try (Checkpoints saved = checkpoints.open(Checkpoints.Retention.DEFAULT)) {
            Checkpoint latest = step != null
                    ? saved.rollBackTo(step)
                    : time != null
                            ? saved.rollBackTo(time.toInstant())
                            : saved.latest()
                                    .orElseThrow(() ->
                                            new IllegalArgumentException(checkpoints.location + " has no checkpoint"));
            saved.skip(ranges);
            long skipped = ranges.stream()
                    .mapToLong(range -> range.to() - range.from())
                    .sum();
            output.result(
                    Map.of("step", latest.step(), "time", latest.time().toString(), "skippedOffsets", skipped),
                    Output.format(
                            "Training will go on after step %,d, of %s, and skip %,d offsets.",
                            latest.step(), latest.time(), skipped));
        }
    }

    private List<OffsetRange> ranges() {
        KafkaSource<?> source = (KafkaSource<?>) kafka.source(topic, Schema.empty(), settings -> {});
        List<OffsetRange> ranges = new ArrayList<>();
        for (int i = 0; i < times.size(); i += 2) {
            ranges.addAll(source.rangesBetween(
                    times.get(i).toInstant(), times.get(i + 1).toInstant()));
        }
        for (String given : offsets) {
            Matcher parts = OFFSETS.matcher(given);
            if (!parts.matches()) {
                throw new IllegalArgumentException("Expected offsets such as clicks:2:1000-2000, got " + given);
            }
            ranges.add(source.range(
                    parts.group(1),
                    Integer.parseInt(parts.group(2)),
                    Long.parseLong(parts.group(3)),
                    Long.parseLong(parts.group(4))));
        }
        return ranges;
    }
}
