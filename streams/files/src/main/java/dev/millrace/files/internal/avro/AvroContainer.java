package dev.millrace.files.internal.avro;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.files.internal.BinaryInput;
import dev.millrace.files.internal.DataFile;
import dev.millrace.files.internal.text.TextInput;
import dev.millrace.internal.Shown;
import dev.millrace.rows.DataException;
import dev.millrace.rows.internal.storage.Limits;
import dev.millrace.streams.internal.avro.AvroInput;
import dev.millrace.streams.internal.avro.AvroSchemas;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.zip.CRC32;
import org.apache.avro.Schema;
import org.apache.commons.compress.compressors.CompressorStreamFactory;
import org.apache.commons.compress.compressors.deflate.DeflateCompressorInputStream;
import org.apache.commons.compress.compressors.deflate.DeflateParameters;
import org.jspecify.annotations.Nullable;
import org.xerial.snappy.Snappy;

/** The header of an Avro file. Blocks follow it, each a count, a size, the records and the header's {@code sync} mark. */
record AvroContainer(DataFile file, Schema schema, String codec, byte[] sync, long start) {
    private static final int SYNC_BYTES = 16;
    private static final int MOST_HEADER_BYTES = 1 << 24;
    private static final int MOST_BLOCK_BYTES = 1 << 30;
    private static final Set<String> CODECS = Set.of("null", "deflate", "snappy", "zstandard", "bzip2", "xz");

    /** One block, with its records from {@code start} up to {@code end}. */
    record Piece(long rows, long start, long end) {
        long next() {
            return end + SYNC_BYTES;
        }
    }

    static AvroContainer of(DataFile file) {
        for (int size = 1 << 14; ; size *= 32) {
            byte[] bytes = file.start(size);
            if (!new String(bytes, 0, Math.min(4, bytes.length), StandardCharsets.ISO_8859_1).equals("Obj\1")) {
                throw new DataException("it does not start as an Avro container does");
            }
            Map<String, String> notes = new HashMap<>();
            AvroInput in = new AvroInput();
            in.begin(bytes, 4, bytes.length);
            byte[] sync;
            try {
                for (long left = in.block(); left > 0; left = left > 1 ? left - 1 : in.block()) {
                    notes.put(in.readString(), new String(in.readBytes(in.readLong()), UTF_8));
                }
                sync = in.readBytes(SYNC_BYTES);
            } catch (DataException e) {
                if (size >= Math.min(file.size(), MOST_HEADER_BYTES)) {
                    throw new DataException("its header is cut short, damaged or over the limit of 16 MiB", e);
                }
                continue;
            }
            String codec = notes.getOrDefault("avro.codec", "null");
            if (!CODECS.contains(codec)) {
                throw new DataException("it is compressed with " + Shown.quoted(codec));
            }
            try {
                return new AvroContainer(
                        file,
                        AvroSchemas.parse(String.valueOf(notes.get("avro.schema")), List.of()),
                        codec,
                        sync,
                        in.position());
            } catch (IllegalArgumentException e) {
                throw new DataException(String.valueOf(e.getMessage()), e);
            }
        }
    }

    /** Reads the start of a block, and the mark before it. At the end of the file, it returns null. */
    @SuppressWarnings("ByteBufferBackingArray") // It is a whole array.
    @Nullable
    Piece pieceAt(BinaryInput in, long position) throws IOException {
        ByteBuffer bytes =
                in.borrow(position - SYNC_BYTES, SYNC_BYTES + Math.max(0, Math.min(20, file.size() - position)));
        if (!Arrays.equals(sync, 0, SYNC_BYTES, bytes.array(), 0, SYNC_BYTES)) {
            throw new DataException("it is damaged before byte " + position);
        }
        if (position == file.size()) {
            return null;
        }
        AvroInput numbers = new AvroInput();
        numbers.begin(bytes.array(), SYNC_BYTES, bytes.limit());
        long rows = numbers.readLong();
        long size = numbers.readLong();
        if (rows < 0 || rows > Limits.MAX_ITEMS || size < 0) {
            throw new DataException("a block claims " + rows + " records in " + size + " bytes");
        }
        long first = position - SYNC_BYTES + numbers.position();
        return new Piece(rows, first, Math.addExact(first, size));
    }

    byte[] unpack(byte[] packed) throws IOException {
        if (codec.equals("null")) {
            return packed;
        }
        if (codec.equals("snappy")) {
            int length = packed.length - Integer.BYTES;
            byte[] bytes = new byte
                    [checked(
                            Snappy.isValidCompressedBuffer(packed, 0, length)
                                    ? Snappy.uncompressedLength(packed, 0, length)
                                    : -1)];
            Snappy.uncompress(packed, 0, length, bytes, 0);
            CRC32 checksum = new CRC32();
            checksum.update(bytes);
            if ((int) checksum.getValue() != ByteBuffer.wrap(packed).getInt(length)) {
                throw new DataException("a block's checksum is wrong");
            }
            return bytes;
        }
        DeflateParameters bare = new DeflateParameters();
        bare.setWithZlibHeader(false);
        try (InputStream in = codec.equals("deflate")
                ? new DeflateCompressorInputStream(new ByteArrayInputStream(packed), bare)
                : TextInput.decompressed(
                        codec.replace("zstandard", CompressorStreamFactory.ZSTANDARD),
                        new ByteArrayInputStream(packed))) {
            byte[] bytes = in.readNBytes(MOST_BLOCK_BYTES + 1);
            checked(bytes.length);
            return bytes;
        }
    }

    private static int checked(int size) {
        if (size < 0 || size > MOST_BLOCK_BYTES) {
            throw new DataException("a block is damaged, or over the limit of 1 GiB");
        }
        return size;
    }
}
