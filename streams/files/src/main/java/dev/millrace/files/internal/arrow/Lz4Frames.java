package dev.millrace.files.internal.arrow;

import java.nio.ByteBuffer;
import net.jpountz.lz4.LZ4Factory;
import net.jpountz.lz4.LZ4SafeDecompressor;

/**
 * Unpacks an LZ4 frame whose blocks may refer to those before them, as Arrow's do. lz4-java refuses such frames, and Commons Compress is many
 * times slower. So each block is given to lz4-java with the output before it as its first literals.
 */
final class Lz4Frames {
    private static final int MAGIC = 0x184D2204;
    private static final int WINDOW = 1 << 16;
    private static final LZ4SafeDecompressor BLOCKS =
            LZ4Factory.fastestInstance().safeDecompressor();

    // The flags of a frame.
    private static final int INDEPENDENT = 0x20;
    private static final int BLOCK_CHECKSUMS = 0x10;
    private static final int CONTENT_SIZE = 0x08;

    private Lz4Frames() {}

    /** Takes a little-endian buffer over a whole array, and returns how many bytes it wrote. */
    @SuppressWarnings("ByteBufferBackingArray")
    static int unpack(ByteBuffer frame, byte[] out) {
        if (frame.getInt() != MAGIC) {
            return -1;
        }
        int flags = frame.get();
        frame.position(frame.position() + 2 + ((flags & CONTENT_SIZE) == 0 ? 0 : Long.BYTES));
        int written = 0;
        ByteBuffer joined = ByteBuffer.allocate(0);
        for (int header = frame.getInt(); header != 0; header = frame.getInt()) {
            int length = header & Integer.MAX_VALUE;
            ByteBuffer block = frame.slice(frame.position(), length);
            int before = (flags & INDEPENDENT) == 0 ? Math.min(WINDOW, written) : 0;
            if (header < 0) {
                block.get(out, written, length);
                written += length;
            } else if (before == 0) {
                written +=
                        BLOCKS.decompress(frame.array(), frame.position(), length, out, written, out.length - written);
            } else {
                joined = joined.capacity() > 2 * WINDOW + length
                        ? joined.clear()
                        : ByteBuffer.allocate(3 * WINDOW + length);
                join(out, written, before, block, joined);
                written += BLOCKS.decompress(
                                joined.array(),
                                0,
                                joined.position(),
                                out,
                                written - before,
                                out.length - written + before)
                        - before;
            }
            frame.position(frame.position() + length + ((flags & BLOCK_CHECKSUMS) == 0 ? 0 : Integer.BYTES));
        }
        return written;
    }

    /** A block starts with a count of literals: four bits of a token, and from 15 on further bytes up to one that is not 255. */
    private static void join(byte[] out, int written, int before, ByteBuffer block, ByteBuffer joined) {
        int token = block.get() & 0xFF;
        long literals = token >> 4;
        for (int more = literals == 15 ? 255 : 0; more == 255; literals += more) {
            more = block.get() & 0xFF;
        }
        literals += before;
        joined.put((byte) (Math.min(15, literals) << 4 | (token & 15)));
        for (long left = literals - 15; left >= 0; left -= 255) {
            joined.put((byte) Math.min(255, left));
        }
        joined.put(out, written - before, before).put(block);
    }
}
