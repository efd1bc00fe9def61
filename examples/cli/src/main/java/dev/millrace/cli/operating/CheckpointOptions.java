package dev.millrace.cli.operating;

import dev.millrace.loaders.Checkpoints;
import dev.millrace.s3.S3;
import java.nio.file.Path;
import picocli.CommandLine.Option;

/** Where checkpoints are: in a folder, or in S3. */
public final class CheckpointOptions {
    @Option(
            names = "--checkpoint",
            required = true,
            paramLabel = "DIR",
            description = "The folder of the checkpoints, or s3://BUCKET/PREFIX.")
    public String location = "";

    public boolean isInS3() {
        return location.startsWith("s3://");
    }

    public Checkpoints open(Checkpoints.Retention retention) {
        return isInS3()
                ? Checkpoints.open(S3.usual().checkpoints(location), retention)
                : Checkpoints.open(Path.of(location), retention);
    }

    public Checkpoints standBy(Checkpoints.Retention retention) {
        return isInS3()
                ? Checkpoints.standBy(S3.usual().checkpoints(location), retention)
                : Checkpoints.standBy(Path.of(location), retention);
    }
}
