package dev.millrace.acceptance;

import static dev.millrace.acceptance.Topics.source;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertTimeout;

import ai.djl.ndarray.NDManager;
import akka.stream.javadsl.Source;
import dev.millrace.acceptance.Topics.Event;
import dev.millrace.gpu.DeviceBatch;
import dev.millrace.gpu.DeviceBatches;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.streams.StreamSource;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.core.publisher.Flux;

class ClosingTest {
    private static Set<Thread> threads() {
        // The broker in this JVM starts threads of its own at any time.
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName()
                        .matches("(?s).*(millrace|akka|react|heartbeat-thread|consumer|parallel|Elastic).*"))
                .collect(Collectors.toSet());
    }

    private static List<Supplier<LoaderBuilder<?>>> endlessOrStuck() {
        CountDownLatch never = new CountDownLatch(1);
        return List.of(
                () -> DataLoader.from(source(Topics.create(2, 100_000)).json(Event.class))
                        .shuffle(1),
                () -> DataLoader.from(Dataset.byRow(1L << 40, Event::new)).shuffle(1),
                () -> DataLoader.from(StreamSource.of(Source.repeat(new Event(1)))),
                () -> DataLoader.from(
                        StreamSource.of(Flux.range(0, Integer.MAX_VALUE).map(Event::new))),
                () -> DataLoader.from(Dataset.byRow(1000, Event::new))
                        .map(event -> event.id() < 64 || never.await(1, TimeUnit.HOURS) ? event : null));
    }

    @ParameterizedTest
    @MethodSource("endlessOrStuck")
    void withFullBuffers_returnsSoonAndLeavesNoThread(Supplier<LoaderBuilder<?>> input) {
        DataLoader loader = input.get().build();
        try (NDManager manager = NDManager.newBaseManager()) {
            Set<Thread> before = threads();
            DeviceBatches batches = DeviceBatches.open(loader, manager);
            Iterator<DeviceBatch> loop = batches.iterator();
            assertThat(loop.next().size()).isEqualTo(32);
            assertThat(loop.next().size()).isEqualTo(32);
            await("full buffers")
                    .during(Duration.ofMillis(200))
                    .until(() -> threads().stream()
                            .filter(thread -> thread.getName().startsWith("millrace-worker"))
                            .noneMatch(thread -> thread.getState() == Thread.State.RUNNABLE));

            assertTimeout(Duration.ofSeconds(5), batches::close);
            assertThat(threads()).isSubsetOf(before);
            batches.close();
            assertThatThrownBy(batches::iterator).hasMessageContaining("closed");
        }
    }

    @Test
    void openingOnAnInterruptedThread_isCancelledAndKeepsTheInterrupt() {
        DataLoader loader = DataLoader.from(Dataset.byRow(1, id -> id)).build();
        Thread.currentThread().interrupt();
        try {
            assertThatThrownBy(loader::open).isInstanceOf(CancellationException.class);
        } finally {
            assertThat(Thread.interrupted()).isTrue();
        }
    }
}
