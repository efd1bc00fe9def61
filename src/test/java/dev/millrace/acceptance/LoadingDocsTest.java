package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import akka.NotUsed;
import akka.actor.ActorSystem;
import akka.stream.javadsl.Source;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.Run;
import dev.millrace.rows.Row;
import dev.millrace.sampling.Sampler;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Stages;
import dev.millrace.streams.StreamSource;
import dev.millrace.streams.Workers;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;

/** The code of {@code docs/loading.md} and {@code docs/stages.md}. */
class LoadingDocsTest {
    private final List<Integer> sizes = new ArrayList<>();

    private void train(Batch batch) {
        sizes.add(batch.size());
    }

    @Test
    void arrays() {
        float[][] features = new float[300][4];
        long[] labels = new long[300];

        var dataset = Dataset.ofColumns(Map.of("features", features, "label", labels));
        var loader = DataLoader.from(dataset).shuffle(42).batchSize(256).build();

        try (Run run = loader.open()) {
            for (int epoch = 0; epoch < 3; epoch++) {
                for (Batch batch : run) {
                    train(batch);
                }
            }
        }

        assertThat(sizes).containsExactly(256, 44, 256, 44, 256, 44);
    }

    @Test
    void aFlux() {
        Flux<Topics.Event> flux = Flux.range(0, 100).map(Topics.Event::new);
        assertThat(Topics.drain(DataLoader.from(StreamSource.of(flux)))).isEqualTo(Topics.range(0, 100));
    }

    @Test
    void akka() {
        ActorSystem system = ActorSystem.create();
        var loader = DataLoader.from(Dataset.of(Topics.range(0, 40)))
                .actorSystem(system)
                .build();

        try (Run run = loader.open()) {
            run.source()
                    .runForeach(
                            batch -> {
                                train(batch);
                                run.acknowledge(batch);
                            },
                            system)
                    .toCompletableFuture()
                    .join();
        }

        try (Workers workers = Workers.start(4)) {
            Source<Chunk<Row>, NotUsed> batches = Stages.sample(Sampler.shuffled(1000, 42), 0)
                    .via(Stages.batch(256))
                    .via(Stages.map(workers, (Long index) -> Map.of("square", index * index)))
                    .via(Stages.collate(workers))
                    .via(Stages.prefetch(8, 64 << 20));

            batches.runForeach(batch -> sizes.add(batch.size()), system)
                    .toCompletableFuture()
                    .join();
        }
        assertThat(sizes).containsExactly(32, 8, 256, 256, 256, 232);
        var unused = system.terminate();
    }
}
