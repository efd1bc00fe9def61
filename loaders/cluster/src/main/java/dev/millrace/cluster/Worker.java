package dev.millrace.cluster;

import dev.millrace.loaders.internal.plan.Blueprint;
import dev.millrace.loaders.internal.plan.RemoteTasks;
import dev.millrace.rows.internal.codec.Envelope;
import dev.millrace.streams.Workers;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** Runs the tasks of the pipelines that it has. It keeps nothing between them. */
final class Worker implements AutoCloseable {
    static final String NAME = "worker";

    private final Map<String, Served> pipelines = new TreeMap<>();
    private final Workers threads;
    private volatile boolean closed;

    private record Served(String version, RemoteTasks tasks) {}

    Worker(List<? extends NamedPipeline> served, int slots) {
        for (NamedPipeline pipeline : served) {
            RemoteTasks tasks = new RemoteTasks(Blueprint.planOf(pipeline.loader()));
            if (pipelines.put(pipeline.name(), new Served(versionOf(pipeline, tasks), tasks)) != null) {
                throw new IllegalArgumentException("Two pipelines are named " + pipeline.name());
            }
        }
        threads = Workers.start(slots);
    }

    static String versionOf(NamedPipeline pipeline, RemoteTasks tasks) {
        return pipeline.version() + " (" + tasks.identity() + ")";
    }

    /** With no task, it only asks whether the worker has the pipeline, and how many slots. */
    static byte[] request(String name, String version, byte @Nullable [] task) {
        Envelope request = new Envelope();
        request.header().put("pipeline", name).put("version", version);
        if (task != null) {
            request.header().put("task", request.add(ByteBuffer.wrap(task)));
        }
        return request.toBytes();
    }

    CompletionStage<byte[]> answer(byte[] message) {
        Envelope request = new Envelope(message);
        Served served = pipelines.get(request.header().path("pipeline").asText());
        String refusal = served == null
                ? "it has only the pipelines " + pipelines.keySet()
                : served.version.equals(request.header().path("version").asText())
                        ? null
                        : "it has version " + served.version;
        if (!request.header().has("task")) {
            Envelope reply = new Envelope();
            reply.header().put("slots", threads.parallelism()).put("refusal", refusal);
            return CompletableFuture.completedFuture(reply.toBytes());
        }
        if (served == null || refusal != null) {
            return CompletableFuture.failedFuture(new ClusterException(String.valueOf(refusal)));
        }
        return CompletableFuture.supplyAsync(
                () -> {
                    byte[] result = served.tasks.run(
                            request.bytes(request.header().get("task").intValue()));
                    if (closed) {
                        // What failed because the worker is closing is no fault of a row.
                        throw new CancellationException();
                    }
                    return result;
                },
                threads);
    }

    @Override
    public void close() {
        closed = true;
        threads.close();
    }
}
