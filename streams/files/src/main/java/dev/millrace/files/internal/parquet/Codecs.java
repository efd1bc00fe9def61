package dev.millrace.files.internal.parquet;

import com.github.luben.zstd.Zstd;
import dev.millrace.rows.DataException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.zip.GZIPInputStream;
import net.jpountz.lz4.LZ4Factory;
import org.apache.parquet.format.CompressionCodec;
import org.brotli.dec.BrotliInputStream;
import org.xerial.snappy.Snappy;

/** Decompresses pages. */
final class Codecs {
    private Codecs() {}

    /** Fills {@code size} bytes of {@code out}, and throws if the input has another number. */
    static void decompress(CompressionCodec codec, byte[] in, int from, int length, byte[] out, int at, int size)
            throws IOException {
        int written = switch (codec) {
            // Snappy's native code would write past the array.
            case SNAPPY ->
                Snappy.uncompressedLength(in, from, length) != size ? -1 : Snappy.uncompress(in, from, length, out, at);
            case ZSTD -> (int) Zstd.decompressByteArray(out, at, size, in, from, length);
            case LZ4_RAW -> lz4(in, from, length, out, at, size);
            case LZ4 -> ofHadoop(in, from, length, out, at, size) ? size : lz4(in, from, length, out, at, size);
            case GZIP ->
                readAll(new GZIPInputStream(new ByteArrayInputStream(in, from, length), 1 << 16), out, at, size);
            case BROTLI -> readAll(new BrotliInputStream(new ByteArrayInputStream(in, from, length)), out, at, size);
            default ->
                throw new DataException(
                        "it is compressed with " + codec + "; write it with Snappy, ZSTD, LZ4, gzip or Brotli");
        };
        if (written != size) {
            throw new DataException("a page is damaged: it does not have the " + size + " bytes that its header says");
        }
    }

    private static int readAll(InputStream stream, byte[] out, int at, int size) throws IOException {
        try (stream) {
            int count = stream.readNBytes(out, at, size);
            return stream.read() < 0 ? count : -1;
        }
    }

    private static int lz4(byte[] in, int from, int length, byte[] out, int at, int size) {
        return LZ4Factory.safeInstance().safeDecompressor().decompress(in, from, length, out, at, size);
    }

    /** Under this name Hadoop writes blocks, each behind its two sizes, and others write one bare block. Only the sizes tell which. */
    private static boolean ofHadoop(byte[] in, int from, int length, byte[] out, int at, int size) {
        ByteBuffer blocks = ByteBuffer.wrap(in, from, length);
        int written = 0;
        while (blocks.remaining() > 2 * Integer.BYTES) {
            int full = blocks.getInt();
            int packed = blocks.getInt();
            if (full < 0
                    || full > size - written
                    || packed < 0
                    || packed > blocks.remaining()
                    || lz4(in, blocks.position(), packed, out, at + written, full) != full) {
                return false;
            }
            blocks.position(blocks.position() + packed);
            written += full;
        }
        return written == size && !blocks.hasRemaining();
    }
}
