package dev.millrace.files.internal.parquet;

import dev.millrace.files.internal.DataFile;
import dev.millrace.internal.RemoteChannel;
import dev.millrace.rows.DataException;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.util.List;
import java.util.function.Supplier;
import org.apache.commons.io.input.BoundedInputStream;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.Util;

/** A file's bytes, for one thread. */
final class PageInput implements Closeable {
    private static final int HEADER_BUFFER = 256;

    private final SeekableByteChannel channel;
    private final long size;
    final SpareBuffers buffers;

    /** For any page of this thread to use for a moment. */
    final int[] codes = new int[1024];

    PageInput(DataFile file, SpareBuffers buffers) throws IOException {
        this.buffers = buffers;
        channel = file.open();
        size = file.size();
    }

    /** Has a distant file fetch the starts of these column chunks side by side, about so many bytes in all. */
    void expect(Supplier<List<ParquetFooter.ColumnChunk>> wanted, long bytes) {
        if (channel instanceof RemoteChannel remote) {
            List<ParquetFooter.ColumnChunk> chunks = wanted.get();
            double share = Math.min(
                    1,
                    (double) bytes
                            / chunks.stream()
                                    .mapToLong(ParquetFooter.ColumnChunk::storedBytes)
                                    .sum());
            chunks.forEach(chunk ->
                    remote.expect(chunk.start(), chunk.start() + 1 + (long) (share * (chunk.storedBytes() - 1))));
        }
    }

    /** Returns the bytes at the start of one of the {@link #buffers}, with {@link Runs#PADDING} after them. */
    byte[] read(long from, int length) throws IOException {
        if (from < 0 || length > size - from) {
            throw new DataException("it is cut short or damaged: a part lies outside the file");
        }
        byte[] bytes = buffers.take(length + Runs.PADDING);
        channel.position(from);
        for (ByteBuffer buffer = ByteBuffer.wrap(bytes, 0, length); buffer.hasRemaining(); ) {
            if (channel.read(buffer) < 0) {
                throw new EOFException();
            }
        }
        return bytes;
    }

    StoredPage pageAt(long position) throws IOException {
        BoundedInputStream in = BoundedInputStream.builder()
                .setInputStream(
                        new BufferedInputStream(Channels.newInputStream(channel.position(position)), HEADER_BUFFER))
                .get();
        PageHeader header = Util.readPageHeader(in);
        return new StoredPage(header, position + in.getCount());
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
