package dev.millrace.loaders.internal.plan;

import dev.millrace.loaders.DataLoader;
import dev.millrace.rows.Row;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Stages;
import dev.millrace.streams.internal.remote.ChunkWire;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;

/** Stands for the operators on rows, which other processes run as {@link RemoteTasks}. */
public record RemoteOperator(RemoteWorkers remote, List<Operator> offloaded) implements Operator {
    @Override
    public String name() {
        return "workers";
    }

    @Override
    public boolean has(Trait trait) {
        return offloaded.stream().anyMatch(operator -> operator.has(trait));
    }

    @Override
    public void addTo(Assembly graph) {
        long epoch = graph.start.epoch();
        graph.collatedElsewhere = graph.plan.input().grouping().isEmpty();
        graph.via(Stages.<Chunk<Row>, Row>parallel(graph.pools.waiters(), name(), chunk -> {
            try {
                return chunk.isEmpty() ? chunk : ChunkWire.result(chunk, remote.execute(ChunkWire.task(chunk, epoch)));
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new CancellationException();
            }
        }));
    }

    @Override
    public List<DataLoader.StageInfo> describe() {
        return offloaded.stream()
                .flatMap(operator -> operator.describe().stream())
                .toList();
    }

    @Override
    public void identify(Fingerprint fingerprint) {
        offloaded.forEach(operator -> operator.identify(fingerprint));
    }

    @Override
    public Optional<String> remedy() {
        return Optional.of("The workers are the limit; add more, or allow more tasks in flight");
    }
}
