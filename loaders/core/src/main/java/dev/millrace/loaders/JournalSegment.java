package dev.millrace.loaders;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.zip.CRC32C;

/** One file of a journal: a header, then each step as its length, its checksum and its bytes. */
final class JournalSegment {
    static final NumberedFiles FILES = new NumberedFiles("journal-", ".log");
    private static final String KIND = "Millrace journal, format ";
    static final byte[] HEADER = (KIND + "1\n").getBytes(StandardCharsets.US_ASCII);
    private static final int FRAME_BYTES = 2 * Integer.BYTES;

    private JournalSegment() {}

    static byte[] frame(JournalStep step) throws IOException {
        byte[] bytes = step.encode();
        return ByteBuffer.allocate(FRAME_BYTES + bytes.length)
                .putInt(bytes.length)
                .putInt(checksum(bytes))
                .put(bytes)
                .array();
    }

    /** Reads steps up to {@code last}, or to the first that a crash left unfinished. Returns how many bytes those take. */
    static long read(Path file, long last, Consumer<JournalStep> steps) throws IOException {
        try (DataInputStream in = new DataInputStream(new BufferedInputStream(Files.newInputStream(file)))) {
            byte[] header = in.readNBytes(HEADER.length);
            if (!Arrays.equals(header, HEADER)) {
                if (header.length == HEADER.length && new String(header, StandardCharsets.US_ASCII).startsWith(KIND)) {
                    throw new IllegalArgumentException(
                            file + " has a newer format than this release reads; upgrade Millrace");
                }
                return 0;
            }
            long end = HEADER.length;
            for (ByteBuffer frame = ByteBuffer.wrap(in.readNBytes(FRAME_BYTES));
                    frame.remaining() == FRAME_BYTES;
                    frame = ByteBuffer.wrap(in.readNBytes(FRAME_BYTES))) {
                byte[] bytes = in.readNBytes(Math.max(0, frame.getInt()));
                JournalStep step =
                        bytes.length > 0 && checksum(bytes) == frame.getInt() ? JournalStep.decode(bytes) : null;
                if (step == null || step.number() > last) {
                    break;
                }
                steps.accept(step);
                end += FRAME_BYTES + bytes.length;
            }
            return end;
        }
    }

    private static int checksum(byte[] bytes) {
        CRC32C checksum = new CRC32C();
        checksum.update(bytes);
        return (int) checksum.getValue();
    }
}
