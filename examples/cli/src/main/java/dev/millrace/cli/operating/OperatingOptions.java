package dev.millrace.cli.operating;

import dev.millrace.gpu.Gate;
import dev.millrace.gpu.TensorBoardLog;
import dev.millrace.gpu.TrainerBuilder;
import dev.millrace.loaders.Checkpoints;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code train} for a trainer that runs for long. */
public final class OperatingOptions {
    @Option(
            names = "--standby",
            description = "Wait while another trainer has the checkpoints, and take over when it ends.")
    public boolean standsBy;

    @Option(names = "--gate", description = "Publish a model only if it is not clearly worse than the served one.")
    public boolean isGated;

    @Option(names = "--publish-now", description = "Publish the first checkpoint's model whatever the gate says.")
    public boolean publishesNow;

    @Option(names = "--deltas", description = "Save and publish only the rows of ids that have changed.")
    boolean hasDeltas;

    @Option(
            names = "--keep-hourly",
            paramLabel = "N",
            description = "Also keep a checkpoint of each of the last N hours.")
    int hourly;

    @Option(
            names = "--keep-daily",
            paramLabel = "N",
            description = "Also keep a checkpoint of each of the last N days.")
    int daily;

    @Option(names = "--metrics-port", paramLabel = "PORT", description = "Serve /metrics for Prometheus, and /health.")
    @Nullable
    Integer port;

    @Option(
            names = "--metrics-host",
            paramLabel = "HOST",
            description = "Where to serve them. Default: ${DEFAULT-VALUE}.")
    String host = "127.0.0.1";

    @Option(names = "--tensorboard", paramLabel = "DIR", description = "Write events for TensorBoard there.")
    @Nullable
    Path events;

    public Checkpoints.Retention retention() {
        return Checkpoints.Retention.DEFAULT.hourly(hourly).daily(daily);
    }

    @Nullable
    public StatusServer serve() {
        return port == null ? null : new StatusServer(new InetSocketAddress(host, port));
    }

    @Nullable
    public TensorBoardLog log() {
        return events == null ? null : TensorBoardLog.in(events);
    }

    public TrainerBuilder configure(TrainerBuilder trainer) {
        if (isGated) {
            trainer.gate(Gate.DEFAULT);
        }
        return hasDeltas ? trainer.deltas() : trainer;
    }
}
