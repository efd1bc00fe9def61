package dev.millrace.gpu.internal.djl;

import ai.djl.ndarray.NDArray;
import ai.djl.nn.Block;
import ai.djl.nn.Parameter;
import ai.djl.pytorch.engine.PtNDArray;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.IdentityHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Lets a block save itself, as it may have more to save than its parameters, and streams their arrays. A parameter writes whatever
 * its array's {@code encode()} returns, so a large one returns a token, and this stream writes the array in the token's place.
 */
public final class WeightsWriter extends DataOutputStream {
    /** Up to this size the bytes are real, and so also pass through any stream that a block puts in between. */
    private static final int SMALL_BYTES = 4 << 20;

    private final IdentityHashMap<byte[], NDArray> tokens = new IdentityHashMap<>();
    private final DataOutputStream target;

    private final @Nullable Saving saving;

    private WeightsWriter(DataOutputStream target, @Nullable Saving saving) {
        super(target);
        this.saving = saving;
        this.target = target;
    }

    /** Returns the series that a block's stream is part of. */
    public static @Nullable Saving savingOf(DataOutputStream out) {
        return out instanceof WeightsWriter writer ? writer.saving : null;
    }

    public static void write(Block block, DataOutputStream out) throws IOException {
        write(block, out, null);
    }

    public static void write(Block block, DataOutputStream out, @Nullable Saving saving) throws IOException {
        WeightsWriter writer = new WeightsWriter(out, saving);
        synchronized (block) {
            IdentityHashMap<Parameter, NDArray> arrays = Weights.arraysOutsideModules(block);
            try {
                arrays.forEach((parameter, array) -> Weights.assign(parameter, writer.standIn((PtNDArray) array)));
                block.saveParameters(writer);
            } finally {
                arrays.forEach(Weights::assign);
            }
        }
        if (!writer.tokens.isEmpty()) {
            throw new IllegalStateException(
                    "A block's saveParameters must give its parameters the stream that it got, since large arrays are written in pieces");
        }
    }

    /** It is a whole array otherwise, since other threads may be predicting. */
    private NDArray standIn(PtNDArray array) {
        NDArray standIn = new Alias(array, array.getManager()) {
            @Override
            public byte[] encode() {
                try {
                    int size = ArrayCodec.sizeOf(array);
                    if (size <= SMALL_BYTES) {
                        ByteArrayOutputStream bytes = new ByteArrayOutputStream(size);
                        ArrayCodec.write(array, new DataOutputStream(bytes));
                        return bytes.toByteArray();
                    }
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
                byte[] token = new byte[1];
                tokens.put(token, array);
                return token;
            }
        };
        standIn.close(); // Only takes it off the manager's list.
        return standIn;
    }

    @Override
    public synchronized void write(byte[] bytes, int from, int length) throws IOException {
        NDArray array = tokens.remove(bytes);
        if (array == null) {
            super.write(bytes, from, length);
        } else {
            ArrayCodec.write(array, target);
        }
    }
}
