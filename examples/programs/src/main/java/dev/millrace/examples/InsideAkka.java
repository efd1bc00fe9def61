package dev.millrace.examples;

import akka.Done;
import akka.actor.ActorSystem;
import akka.stream.javadsl.Sink;
import akka.stream.javadsl.Source;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Run;
import dev.millrace.streams.StreamSource;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/** Training as one branch of an application's own Akka graph, on its own actor system. */
public final class InsideAkka {
    private InsideAkka() {}

    public static void main(String[] args) {
        ActorSystem system = ActorSystem.create("app");
        try {
            var readings = Source.range(1, 200).map(number -> new Reading(new float[] {number, 1}, number % 7 == 0));
            run(
                            system,
                            readings,
                            Sink.ignore(),
                            batch -> System.out.println("Training on " + batch.size() + " readings"))
                    .toCompletableFuture()
                    .join();
        } finally {
            var unused = system.terminate();
        }
    }

    public record Reading(float[] sensors, boolean faulty) {}

    /** Every reading goes to the archive and to training. A slow trainer slows the readings, and the system stays up at the end. */
    public static CompletionStage<Done> run(
            ActorSystem system, Source<Reading, ?> readings, Sink<Reading, ?> archive, Consumer<Batch> train) {
        var loader = DataLoader.from(StreamSource.of(readings.alsoTo(archive)))
                .actorSystem(system)
                .batchSize(64)
                .build();

        // Training and closing block, so they stay off the default dispatcher.
        Executor blocking = system.dispatchers().lookup("akka.actor.default-blocking-io-dispatcher");
        Run run = loader.open();
        return run.source()
                .mapAsync(1, batch -> CompletableFuture.supplyAsync(() -> trained(batch, train), blocking))
                .runForeach(run::acknowledge, system)
                .whenCompleteAsync((done, failure) -> run.close(), blocking);
    }

    private static Batch trained(Batch batch, Consumer<Batch> train) {
        train.accept(batch);
        return batch;
    }
}
