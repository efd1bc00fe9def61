package dev.millrace.acceptance;

import static dev.millrace.acceptance.Topics.BROKER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.millrace.acceptance.Topics.Event;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Run;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class KafkaGroupTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private static DataLoader member(String bootstrap, String topic) {
        var events = KafkaSource.topic(bootstrap, topic)
                .joinGroup(topic)
                .properties(Map.of("session.timeout.ms", 3000, "heartbeat.interval.ms", 200))
                .json(Event.class);
        return DataLoader.from(events)
                .shuffle(1)
                .batchSize(16)
                .maxWait(Duration.ofMillis(50))
                .build();
    }

    /** A member that takes one batch, trains nothing, and waits to be killed. */
    public static void main(String[] args) throws IOException {
        System.out.println(member(args[0], args[1]).open().iterator().next().size());
        System.exit(System.in.read());
    }

    @Test
    void membersThatJoinLeaveAndDie_loseNothingAndNeverMoveACommitBack() throws Exception {
        String topic = Topics.create(6, 0);
        Set<Long> trained = ConcurrentHashMap.newKeySet();
        Map<Integer, Long> highest = new HashMap<>();
        AtomicLong produced = new AtomicLong();
        Runnable watchCommits = () -> Topics.committed(topic).forEach((partition, offset) -> {
            assertThat(offset).isGreaterThanOrEqualTo(highest.getOrDefault(partition, 0L));
            highest.put(partition, offset);
        });
        Consumer<Callable<Boolean>> produceUntil =
                condition -> await().atMost(PATIENCE).until(() -> {
                    Topics.append(topic, produced.get(), produced.addAndGet(120));
                    watchCommits.run();
                    return condition.call();
                });
        ExecutorService trainers = Executors.newCachedThreadPool();
        Process doomed = Launcher.java(KafkaGroupTest.class.getName(), BROKER.bootstrap(), topic)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        try (Run stays = member(BROKER.bootstrap(), topic).open()) {
            Future<?> staying = trainers.submit(() -> stays.forEach(batch -> trained.addAll(Topics.ids(batch))));
            produceUntil.accept(
                    () -> doomed.inputReader().ready() && stays.stats().rows() > 0);
            try (Run leaves = member(BROKER.bootstrap(), topic).open()) {
                Future<?> unused = trainers.submit(() -> leaves.forEach(batch -> trained.addAll(Topics.ids(batch))));
                produceUntil.accept(() -> leaves.stats().rows() > 500);
            }
            doomed.destroyForcibly().waitFor();
            produceUntil.accept(() -> true);

            await().atMost(PATIENCE).until(() -> {
                watchCommits.run();
                return staying.isDone()
                        || highest.values().stream().mapToLong(Long::longValue).sum() == produced.get();
            });

            assertThat(staying).isNotDone();
            assertThat(trained).hasSize((int) produced.get());
            await().until(() -> stays.stats().lag().equals(OptionalLong.of(0)));
            assertThatThrownBy(stays::state).hasMessageContaining("cannot seek");
        } finally {
            doomed.destroyForcibly();
            trainers.shutdownNow();
        }
    }
}
