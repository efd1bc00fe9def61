package dev.millrace.internal;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.NonWritableChannelException;
import java.nio.channels.SeekableByteChannel;

/** A read-only file for which each request costs a round trip. */
public abstract class RemoteChannel implements SeekableByteChannel {
    private final long size;
    private long position;
    private boolean closed;

    /** Several threads may call it at once. */
    public interface Ranges {
        void fill(long from, byte[] into) throws IOException;
    }

    protected RemoteChannel(long size) {
        this.size = size;
    }

    /** Returns at least one byte from a place in the file on. The caller would like so many. */
    protected abstract ByteBuffer bytesAt(long from, int wanted) throws IOException;

    /** Lets go of what has been fetched. It is called once. */
    protected abstract void release();

    /** Says that these bytes will soon be read, so that they can be fetched beside others. */
    public void expect(long from, long to) {}

    @Override
    public final int read(ByteBuffer into) throws IOException {
        if (closed) {
            throw new ClosedChannelException();
        }
        if (position >= size) {
            return -1;
        }
        ByteBuffer bytes = bytesAt(position, into.remaining());
        int count = Math.min(into.remaining(), bytes.remaining());
        into.put(bytes.limit(bytes.position() + count));
        position += count;
        return count;
    }

    @Override
    public final long position() {
        return position;
    }

    @Override
    public final SeekableByteChannel position(long newPosition) {
        position = newPosition;
        return this;
    }

    @Override
    public final long size() {
        return size;
    }

    @Override
    public final int write(ByteBuffer bytes) {
        throw new NonWritableChannelException();
    }

    @Override
    public final SeekableByteChannel truncate(long newSize) {
        throw new NonWritableChannelException();
    }

    @Override
    public final boolean isOpen() {
        return !closed;
    }

    @Override
    public final void close() {
        if (!closed) {
            closed = true;
            release();
        }
    }
}
