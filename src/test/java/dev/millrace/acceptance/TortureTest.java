package dev.millrace.acceptance;

import static dev.millrace.acceptance.Topics.BROKER;
import static org.assertj.core.api.Assertions.assertThat;

import ai.djl.Model;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.gpu.TrainingProgress;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import dev.millrace.s3.S3;
import dev.millrace.spi.ConditionalStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewPartitions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * A trainer and its standby, with checkpoints in S3, among all that can go wrong. Each id's weight counts how often it was trained. The
 * properties {@code torture.kills} and {@code torture.seed} make it longer, and different, and {@code torture.minutes} ends it early.
 */
class TortureTest {
    private static final int KILLS = Integer.getInteger("torture.kills", 3);
    private static final long SEED = Long.getLong("torture.seed", 1);
    private static final int RECORDS_IN_ROUND = 120;
    private static final Duration LEASE = Duration.ofSeconds(1);

    private enum Mishap {
        KILL,
        FREEZE,
        FULL_DISK,
        BROKER_RESTART,
        NEW_PARTITION
    }

    @TempDir
    Path folder;

    private final Random random = new Random(SEED);
    private final BlockingQueue<Process> steps = new LinkedBlockingQueue<>();
    private final List<Process> trainers = new ArrayList<>();
    private final String prefix = S3Server.prefix();
    private final Map<Process, Callable<String>> outputs = new HashMap<>();
    private String topic;
    private int records;
    private int started;

    private static DataLoader loader(String bootstrap, String topic, boolean ends) {
        KafkaSource.Builder source = KafkaSource.topic(bootstrap, topic);
        return DataLoader.from((ends ? source.untilEnd() : source).json(Topics.Event.class))
                .batchSize(8)
                .build();
    }

    /** Arguments: the server, the prefix, the broker, the topic and a seed. It prints a line for each step. */
    public static void main(String[] args) {
        Model model = Models.of(new Models.Counter());
        ConditionalStore store = S3.with(S3Server.client(args[0], S3Server.losing(0.03, Long.parseLong(args[4]))))
                .checkpoints(args[1]);
        try (OnlineTrainer trainer = Models.counting(model)
                .checkpointEvery(5)
                .checkpointEvery(Duration.ofMillis(30))
                .onStep(progress -> System.out.println("step"))
                .open(Checkpoints.standBy(store, Checkpoints.Retention.DEFAULT, LEASE))) {
            trainer.train(loader(args[2], args[3], false));
        }
    }

    @Test
    @Timeout(value = 6, unit = TimeUnit.HOURS)
    void noRecordIsLostOrRepeated() throws Exception {
        S3Server.endpoint();
        topic = Topics.create(1, 0);
        Instant deadline = Instant.now().plus(Duration.ofMinutes(Long.getLong("torture.minutes", 300)));
        Map<Mishap, Integer> counts = new EnumMap<>(Mishap.class);
        try {
            // Each of the others comes once at the start, and then in one round of fifty.
            for (int round = 0;
                    counts.getOrDefault(Mishap.KILL, 0) < KILLS && Instant.now().isBefore(deadline);
                    round++) {
                int draw = round < Mishap.values().length ? round : random.nextInt(50);
                Mishap mishap = draw < Mishap.values().length ? Mishap.values()[draw] : Mishap.KILL;
                inflict(mishap, activeAfter(1 + random.nextInt(14)));
                counts.merge(mishap, 1, Integer::sum);
                if (round % 50 == 49) {
                    System.out.println("So far: " + counts);
                }
            }
        } finally {
            trainers.forEach(trainer -> trainer.destroyForcibly().onExit().join());
        }
        try (Model model = Models.of(new Models.Counter());
                OnlineTrainer trainer = Models.counting(model)
                        .open(S3Server.over(S3Server.SOUND).checkpoints(prefix))) {
            long saved = trainer.checkpoint().orElseThrow().step();
            TrainingProgress end = trainer.train(loader(BROKER.bootstrap(), topic, true));
            float[] weights = Models.weights(model);
            assertThat(IntStream.range(0, Models.IDS).filter(id -> weights[id] != (id < records ? 1 : 0)))
                    .isEmpty();
            assertThat(saved).isPositive();
            System.out.printf(
                    "Each of %d records once, after %s; %d of %d steps were saved by those trainers%n",
                    records, counts, saved, end.steps());
        }
    }

    /** Adds records, and returns the trainer that learns them once it has taken so many steps. */
    private Process activeAfter(int count) throws Exception {
        steps.clear();
        Topics.append(topic, records, records + RECORDS_IN_ROUND);
        records += RECORDS_IN_ROUND;
        Process active = null;
        for (int seen = 0, waits = 0; seen < count; ) {
            trainers.removeIf(trainer -> !trainer.isAlive());
            while (trainers.size() < 2) {
                trainers.add(start());
            }
            Process stepped = steps.poll(1, TimeUnit.SECONDS);
            if (stepped != null && stepped.isAlive()) {
                active = stepped;
                seen++;
            }
            assertThat(stepped == null ? ++waits : waits)
                    .as("seconds without a step")
                    .isLessThan(120);
        }
        return active;
    }

    private Process start() throws IOException {
        List<Object> arguments = new ArrayList<>(List.of("-Djava.io.tmpdir=" + folder, "-XX:-UsePerfData"));
        arguments.addAll(List.of(
                TortureTest.class.getName(), S3Server.endpoint(), prefix, BROKER.bootstrap(), topic, SEED + ++started));
        Process trainer =
                Launcher.java(arguments.toArray()).redirectErrorStream(true).start();
        StringBuilder log = new StringBuilder();
        Thread reader = new Thread(() -> {
            try (Stream<String> lines = trainer.inputReader().lines()) {
                lines.forEach(line -> {
                    if (line.equals("step")) {
                        steps.add(trainer);
                    } else {
                        log.append(line).append('\n');
                    }
                });
            } catch (UncheckedIOException killed) {
                log.append(killed);
            }
        });
        reader.start();
        outputs.put(trainer, () -> {
            reader.join();
            return log.toString();
        });
        return trainer;
    }

    private void inflict(Mishap mishap, Process active) throws Exception {
        switch (mishap) {
            case KILL -> active.destroyForcibly().waitFor();
            case FREEZE -> {
                run("kill", "-STOP", "" + active.pid());
                while (activeAfter(1).equals(active)) {
                    steps.clear();
                }
                run("kill", "-CONT", "" + active.pid());
                assertThat(lastWordsOf(active)).contains("Another trainer has taken over");
            }
            case FULL_DISK -> {
                // From now on the system lets none of its files grow past this, which is less than a checkpoint.
                run("prlimit", "--pid", "" + active.pid(), "--fsize=" + random.nextInt(1_000_000));
                Topics.append(topic, records, records + RECORDS_IN_ROUND);
                records += RECORDS_IN_ROUND;
                assertThat(lastWordsOf(active)).containsAnyOf("File too large", "Another trainer has taken over");
            }
            case BROKER_RESTART -> {
                BROKER.suspend();
                BROKER.resume();
            }
            case NEW_PARTITION -> {
                int partitions = BROKER.admin()
                        .describeTopics(List.of(topic))
                        .allTopicNames()
                        .get()
                        .get(topic)
                        .partitions()
                        .size();
                BROKER.admin()
                        .createPartitions(Map.of(topic, NewPartitions.increaseTo(partitions + 1)))
                        .all()
                        .get();
            }
        }
    }

    private String lastWordsOf(Process trainer) throws Exception {
        assertThat(trainer.waitFor(1, TimeUnit.MINUTES)).as("it has exited").isTrue();
        assertThat(trainer.exitValue()).isNotZero();
        return outputs.get(trainer).call();
    }

    private static void run(String... command) throws Exception {
        new ProcessBuilder(command).inheritIO().start().waitFor();
    }
}
