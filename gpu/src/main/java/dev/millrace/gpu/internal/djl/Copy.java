package dev.millrace.gpu.internal.djl;

import com.sun.jna.Memory;
import dev.millrace.loaders.Checkpoint;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Bytes that were written at one moment, held outside the heap for another thread to save. It is filled again for each checkpoint, since
 * new memory takes several times as long to touch as the copying.
 */
public final class Copy extends DataOutputStream {
    private static final int FIRST_CHUNK = 1 << 16;
    private static final int LARGEST_CHUNK = 32 << 20;

    /** From this size on, several threads copy faster than one. */
    private static final int PIECE = 4 << 20;

    private final Chunks chunks;

    public Copy() {
        this(new Chunks());
    }

    private Copy(Chunks chunks) {
        super(chunks);
        this.chunks = chunks;
    }

    /** Takes what a writer writes now, in place of what it had, and returns a writer of the same. */
    public Checkpoint.PartWriter fill(Checkpoint.PartWriter writer) {
        chunks.buffers.forEach(ByteBuffer::clear);
        chunks.current = 0;
        try {
            writer.write(this);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        chunks.freeFrom(chunks.current + 1);
        return target -> {
            for (ByteBuffer chunk : chunks.buffers) {
                ArrayCodec.writeBytes(chunk.duplicate().flip(), target);
            }
        };
    }

    /** Takes a tensor's memory with no array in between. */
    void put(ByteBuffer bytes) {
        chunks.put(bytes);
    }

    public void free() {
        chunks.freeFrom(0);
    }

    private static final class Chunks extends OutputStream {
        final List<Memory> memories = new ArrayList<>();
        final List<ByteBuffer> buffers = new ArrayList<>();
        int current;

        @Override
        public void write(int value) {
            room().put((byte) value);
        }

        @Override
        public void write(byte[] bytes, int from, int length) {
            put(ByteBuffer.wrap(bytes, from, length));
        }

        void put(ByteBuffer bytes) {
            while (bytes.hasRemaining()) {
                ByteBuffer chunk = room();
                int length = Math.min(bytes.remaining(), chunk.remaining());
                if (length <= PIECE) {
                    chunk.put(chunk.position(), bytes, bytes.position(), length);
                } else {
                    IntStream.rangeClosed(0, length / PIECE)
                            .parallel()
                            .map(piece -> piece * PIECE)
                            .forEach(at -> chunk.put(
                                    chunk.position() + at, bytes, bytes.position() + at, Math.min(PIECE, length - at)));
                }
                chunk.position(chunk.position() + length);
                bytes.position(bytes.position() + length);
            }
        }

        private ByteBuffer room() {
            if (current < buffers.size() && !buffers.get(current).hasRemaining()) {
                current++;
            }
            if (current == buffers.size()) {
                int size = current == 0
                        ? FIRST_CHUNK
                        : Math.min(LARGEST_CHUNK, 2 * buffers.get(current - 1).capacity());
                memories.add(new Memory(size));
                buffers.add(HugePages.advise(memories.get(current).getByteBuffer(0, size)));
            }
            return buffers.get(current);
        }

        void freeFrom(int first) {
            while (buffers.size() > first) {
                buffers.remove(buffers.size() - 1);
                memories.remove(memories.size() - 1).close();
            }
        }
    }
}
