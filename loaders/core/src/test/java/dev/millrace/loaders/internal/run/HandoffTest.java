package dev.millrace.loaders.internal.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import akka.NotUsed;
import akka.actor.ActorSystem;
import akka.stream.javadsl.Source;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HandoffTest {
    private static final ActorSystem SYSTEM = ActorSystem.create();

    private final AtomicInteger read = new AtomicInteger();
    private final CompletableFuture<Object> stopped = new CompletableFuture<>();

    @AfterAll
    static void stop() {
        SYSTEM.terminate();
    }

    private Handoff<Integer> start(Source<Integer, NotUsed> source, int elements, long bytes) {
        Handoff<Integer> handoff = new Handoff<>(elements, OptionalLong.of(bytes), element -> 10);
        source.map(element -> {
                    read.incrementAndGet();
                    return element;
                })
                .watchTermination((unused, done) -> done.whenComplete((result, failure) -> stopped.complete(true)))
                .runWith(handoff.sink(), SYSTEM);
        return handoff;
    }

    private static void drain(Handoff<Integer> handoff, List<Integer> into) throws InterruptedException {
        while (!handoff.hasEnded()) {
            handoff.await();
            Optional.ofNullable(handoff.poll()).ifPresent(into::add);
        }
    }

    @Test
    void everyElement_comesInOrder() throws InterruptedException {
        List<Integer> taken = new ArrayList<>();
        Handoff<Integer> handoff = start(Source.range(0, 999), 3, 1000);
        drain(handoff, taken);

        assertThat(taken).isEqualTo(IntStream.range(0, 1000).boxed().toList());
        assertThat(handoff.isDrained()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"4, 1000", "1000, 40"})
    void theGraph_stopsAtItsElementsOrBytes_andGoesOnOnceThereIsRoom(int elements, long bytes) {
        Handoff<Integer> handoff = start(Source.range(0, 99), elements, bytes);
        await().during(Duration.ofMillis(200)).until(() -> read.get() == 4);

        assertThat(List.of(handoff.poll(), handoff.poll())).containsExactly(0, 1);
        await().during(Duration.ofMillis(200)).until(() -> read.get() == 6);
    }

    @Test
    void aFailure_followsTheElementsBeforeIt() {
        IllegalStateException failure = new IllegalStateException("broken");
        Handoff<Integer> handoff = start(
                Source.range(0, 9)
                        .map(element ->
                                Optional.of(element).filter(good -> good < 3).orElseThrow(() -> failure)),
                8,
                1000);
        stopped.join();
        List<Integer> taken = new ArrayList<>();

        assertThatThrownBy(() -> drain(handoff, taken)).isSameAs(failure);
        assertThat(taken).containsExactly(0, 1, 2);
    }

    @Test
    void closing_cancelsTheGraph_andWakesTheConsumer() {
        Handoff<Integer> handoff = start(Source.never(), 8, 1000);
        CompletableFuture<Boolean> woken = new CompletableFuture<>();
        handoff.onChange(() -> woken.complete(true));
        handoff.close(null);

        assertThat(woken).isDone();
        assertThat(stopped).succeedsWithin(Duration.ofSeconds(30));
        assertThat(handoff.hasEnded()).isTrue();
        assertThat(handoff.isDrained()).isFalse();
    }

    @Test
    void theEnd_isAnnouncedOnceHalfTheRoomIsFree() {
        Handoff<Integer> handoff = start(Source.range(0, 2), 4, 1000);
        AtomicInteger told = new AtomicInteger();
        handoff.onNearEnd(told::incrementAndGet);
        await().during(Duration.ofMillis(200)).until(() -> stopped.isDone() && told.get() == 0);

        assertThat(List.of(handoff.poll(), handoff.poll())).containsExactly(0, 1);
        assertThat(told).hasValue(1);
    }
}
