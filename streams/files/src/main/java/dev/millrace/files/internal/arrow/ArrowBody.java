package dev.millrace.files.internal.arrow;

import static java.util.Objects.requireNonNull;

import com.github.luben.zstd.Zstd;
import dev.millrace.files.internal.BinaryInput;
import dev.millrace.rows.DataException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.arrow.flatbuf.Buffer;
import org.apache.arrow.flatbuf.CompressionType;
import org.apache.arrow.flatbuf.RecordBatch;

/** The buffers of one batch. Plain ones are read in parts, and a compressed one is unpacked whole when it is first needed. */
final class ArrowBody {
    private static final long NOT_COMPRESSED = -1;
    private static final int MOST_BYTES = 1 << 30;

    /** No codec packs more tightly than this. */
    private static final int MOST_RATIO = 40_000;

    final RecordBatch batch;
    private final BinaryInput in;
    private final long start;
    private final Map<Integer, ByteBuffer> unpacked = new HashMap<>();

    ArrowBody(BinaryInput in, long position) throws IOException {
        this.in = in;
        ArrowFile.Located message = requireNonNull(ArrowFile.messageAt(in, position));
        batch = message.rows();
        start = message.body();
    }

    /** Returns a part of a buffer, which is valid until the next call. */
    ByteBuffer borrow(int buffer, long from, long length) throws IOException {
        return part(buffer, from, length, false);
    }

    /** Returns a part of a buffer in an array of its own. */
    @SuppressWarnings("ByteBufferBackingArray") // It is a whole array.
    byte[] copy(int buffer, long from, long length) throws IOException {
        return part(buffer, from, length, true).array();
    }

    private ByteBuffer part(int number, long from, long length, boolean own) throws IOException {
        if (length == 0) {
            return ByteBuffer.allocate(0);
        }
        Buffer buffer = batch.buffers(Objects.checkIndex(number, batch.buffersLength()));
        if (batch.compression() == null) {
            Objects.checkFromIndexSize(from, length, buffer.length());
            return own
                    ? in.read(start + buffer.offset() + from, length)
                    : in.borrow(start + buffer.offset() + from, length);
        }
        if (!unpacked.containsKey(number)) {
            unpacked.put(number, unpack(in.borrow(start + buffer.offset(), buffer.length())));
        }
        ByteBuffer part = requireNonNull(unpacked.get(number)).slice(Math.toIntExact(from), Math.toIntExact(length));
        return (own ? ByteBuffer.allocate(part.remaining()).put(part).flip() : part).order(ByteOrder.LITTLE_ENDIAN);
    }

    @SuppressWarnings("ByteBufferBackingArray") // It is a whole array.
    private ByteBuffer unpack(ByteBuffer packed) {
        long size = packed.getLong();
        if (size == NOT_COMPRESSED) {
            return ByteBuffer.allocate(packed.remaining()).put(packed).flip();
        }
        if (size < 0 || size > Math.min(MOST_BYTES, (long) MOST_RATIO * packed.remaining())) {
            throw new DataException("a compressed column of a batch claims " + size
                    + " bytes, and the limit is 1 GiB; write smaller batches");
        }
        byte[] bytes = new byte[(int) size];
        long written = batch.compression().codec() == CompressionType.ZSTD
                ? Zstd.decompressByteArray(
                        bytes, 0, bytes.length, packed.array(), packed.position(), packed.remaining())
                : Lz4Frames.unpack(packed, bytes);
        if (written != size) {
            throw new DataException("a compressed column is damaged");
        }
        return ByteBuffer.wrap(bytes);
    }
}
