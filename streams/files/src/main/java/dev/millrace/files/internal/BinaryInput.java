package dev.millrace.files.internal;

import dev.millrace.rows.DataException;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SeekableByteChannel;

/** A binary file's bytes, for one thread. It believes no size that the file is too short for. */
public final class BinaryInput implements Closeable {
    private final SeekableByteChannel channel;
    private final long size;
    private ByteBuffer scratch = ByteBuffer.allocate(0);

    public BinaryInput(DataFile file) throws IOException {
        channel = file.open();
        size = file.size();
    }

    /** Returns little-endian bytes in an array of their own. */
    public ByteBuffer read(long from, long length) throws IOException {
        return fill(ByteBuffer.allocate(checked(from, length)), from);
    }

    /** Like {@link #read}, in an array that the next call uses again. It is then still in the processor's cache. */
    public ByteBuffer borrow(long from, long length) throws IOException {
        int count = checked(from, length);
        scratch = scratch.capacity() >= count ? scratch : ByteBuffer.allocate(count + count / 8);
        return fill(scratch.clear().limit(count), from);
    }

    private int checked(long from, long length) throws EOFException {
        if (from < 0 || length < 0 || length > size - from) {
            throw new EOFException();
        }
        if (length > 1 << 30) {
            throw new DataException("a part of it is over the limit of 1 GiB");
        }
        return (int) length;
    }

    private ByteBuffer fill(ByteBuffer buffer, long from) throws IOException {
        channel.position(from);
        while (buffer.hasRemaining()) {
            if (channel.read(buffer) < 0) {
                throw new EOFException();
            }
        }
        return buffer.flip().order(ByteOrder.LITTLE_ENDIAN);
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
