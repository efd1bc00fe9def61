package dev.millrace.cli;

import dev.millrace.internal.Locations;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.internal.checkpoint.Standby;
import dev.millrace.s3.S3;
import java.nio.file.Path;
import picocli.CommandLine.Option;

/** Where checkpoints are: in a folder, or in S3. */
final class CheckpointOptions {
    @Option(
            names = "--checkpoint",
            required = true,
            paramLabel = "DIR",
            description = "The folder of the checkpoints, or s3://BUCKET/PREFIX.")
    String location = "";

    boolean isInS3() {
        return Locations.isS3(location);
    }

    Checkpoints open(Checkpoints.Retention retention) {
        return isInS3()
                ? Checkpoints.open(S3.usual().checkpoints(location), retention)
                : Checkpoints.open(Path.of(location), retention);
    }

    Checkpoints standBy(Checkpoints.Retention retention) {
        return isInS3()
                ? Checkpoints.standBy(S3.usual().checkpoints(location), retention, Standby.LEASE)
                : Checkpoints.standBy(Path.of(location), retention);
    }
}
