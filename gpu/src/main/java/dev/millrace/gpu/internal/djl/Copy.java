package dev.millrace.gpu.internal.djl;

import com.sun.jna.Memory;
import dev.millrace.gpu.internal.HugePages;
import dev.millrace.loaders.Checkpoint;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Bytes that were written at one moment, held outside the heap until another thread has saved them. */
public final class Copy extends DataOutputStream {
    private static final int FIRST_CHUNK = 1 << 16;
    private static final int LARGEST_CHUNK = 32 << 20;

    private final Chunks chunks;

    private Copy(Chunks chunks) {
        super(chunks);
        this.chunks = chunks;
    }

    public static Copy of(Checkpoint.PartWriter writer) {
        Copy copy = new Copy(new Chunks());
        try {
            writer.write(copy);
            return copy;
        } catch (IOException | RuntimeException e) {
            copy.free();
            throw e instanceof IOException io ? new UncheckedIOException(io) : (RuntimeException) e;
        }
    }

    /** Takes a tensor's memory with no array in between. */
    void put(ByteBuffer bytes) {
        chunks.put(bytes);
    }

    public void writeTo(DataOutputStream target) throws IOException {
        for (ByteBuffer chunk : chunks.buffers) {
            ArrayCodec.writeBytes(chunk.duplicate().flip(), target);
        }
    }

    public void free() {
        chunks.memories.forEach(Memory::close);
    }

    private static final class Chunks extends OutputStream {
        final List<Memory> memories = new ArrayList<>();
        final List<ByteBuffer> buffers = new ArrayList<>();
        private ByteBuffer last = ByteBuffer.allocate(0);

        @Override
        public void write(int value) {
            room(1).put((byte) value);
        }

        @Override
        public void write(byte[] bytes, int from, int length) {
            put(ByteBuffer.wrap(bytes, from, length));
        }

        void put(ByteBuffer bytes) {
            while (bytes.hasRemaining()) {
                int length = Math.min(bytes.remaining(), room(bytes.remaining()).remaining());
                last.put(bytes.slice(bytes.position(), length));
                bytes.position(bytes.position() + length);
            }
        }

        private ByteBuffer room(int wanted) {
            if (!last.hasRemaining()) {
                int size = Math.min(LARGEST_CHUNK, Math.max(wanted, Math.max(FIRST_CHUNK, 2 * last.capacity())));
                Memory memory = new Memory(size);
                memories.add(memory);
                last = HugePages.advise(memory.getByteBuffer(0, size));
                buffers.add(last);
            }
            return last;
        }
    }
}
