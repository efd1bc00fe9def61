package dev.millrace.gpu.internal.djl;

import dev.millrace.loaders.Checkpoint;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;

/** A model's saved weights, in a temporary file, since they may be larger than the heap. On Linux and macOS not even a kill leaves it behind. */
public final class SpilledWeights implements AutoCloseable {
    private final FileChannel file;

    public SpilledWeights(Checkpoint.PartWriter weights) throws IOException {
        file = FileChannel.open(
                Files.createTempFile("millrace-weights", null),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE);
        try {
            DataOutputStream out =
                    new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(file), 1 << 16));
            weights.write(out);
            out.flush();
        } catch (IOException | RuntimeException e) {
            file.close();
            throw e;
        }
    }

    /** The stream must not be closed. */
    public DataInputStream read() throws IOException {
        return new DataInputStream(new BufferedInputStream(Channels.newInputStream(file.position(0)), 1 << 16));
    }

    @Override
    public void close() {
        try {
            file.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
