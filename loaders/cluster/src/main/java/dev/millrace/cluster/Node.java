package dev.millrace.cluster;

import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.internal.plan.Blueprint;
import dev.millrace.loaders.internal.plan.RemoteTasks;
import dev.millrace.sampling.RankGroup;
import dev.millrace.sampling.Topology;
import dev.millrace.streams.internal.workers.Pool;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One process of a job. The trainer, or rank 0, starts the {@link #first} node, and the others {@link #joining} it.
 *
 * <pre>{@code
 * try (Node node = Node.first(2552).start(); Run run = node.offload(pipeline).open()) { ... }
 * }</pre>
 */
public final class Node implements AutoCloseable {
    private static final int TASKS_IN_FLIGHT = 32;

    private final Network network;
    private final Duration patience;
    private final @Nullable ClusterRanks ranks;
    private @Nullable Worker worker;

    Node(Network network, Duration patience, @Nullable Topology rank) {
        this.network = network;
        this.patience = patience;
        ranks = rank == null ? null : new ClusterRanks(network, rank, patience);
    }

    /** Starts describing the node that begins a cluster. 0 is a free port. */
    public static NodeBuilder first(int port) {
        return new NodeBuilder(null, port);
    }

    /** Starts describing a node that joins the first, at {@code host:port}. */
    public static NodeBuilder joining(String address) {
        return new NodeBuilder(address, 0);
    }

    /** Returns {@code host:port}. */
    public String address() {
        return Network.nameOf(network.self());
    }

    /** Returns the pipeline's loader with its steps on the cluster's workers, and up to 32 tasks out at once. */
    public DataLoader offload(NamedPipeline pipeline) {
        return offload(pipeline, TASKS_IN_FLIGHT);
    }

    /** Keep {@code tasksInFlight} above the workers' slots in all, and times a batch's size within memory. */
    public DataLoader offload(NamedPipeline pipeline, int tasksInFlight) {
        DataLoader loader = pipeline.loader();
        return loader.blueprint()
                .changed(plan -> plan.with(new WorkerPool(
                        network,
                        pipeline.name(),
                        Worker.versionOf(pipeline, new RemoteTasks(Blueprint.planOf(loader))),
                        Pool.checkParallelism(tasksInFlight),
                        patience)));
    }

    /** Makes this node a worker for these pipelines, which runs {@code slots} tasks at once. */
    public synchronized void serve(List<? extends NamedPipeline> pipelines, int slots) {
        if (worker != null) {
            throw new IllegalStateException("This node is a worker already");
        }
        worker = new Worker(pipelines, slots);
        network.answer(Worker.NAME, worker::answer);
    }

    /** Returns this node's way to the other ranks, for {@code Loaders.checkLengths} and {@code Run.inStepWith}. */
    public RankGroup ranks() {
        if (ranks == null) {
            throw new IllegalStateException("This node is no rank; set rank(...) when building it");
        }
        return ranks;
    }

    /** Blocks until the first node has come and gone, or the cluster has given this one up. */
    public void awaitEnd() throws InterruptedException {
        network.awaitEnd();
    }

    /** Leaves the cluster, and frees its threads and its port. A worker's tasks are done again elsewhere. */
    @Override
    public synchronized void close() {
        try (Worker serving = worker) {
            network.close();
        }
    }
}
