package dev.millrace.loaders.internal.checkpoint;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** One file of a journal: a header, then each step as its length, its checksum and its bytes. */
public final class JournalSegment {
    public static final NumberedFiles FILES = new NumberedFiles("journal-", ".log");
    /** Format 2 adds the rows that were rejected from a delivered batch. */
    private static final int FORMAT = 2;

    static final byte[] HEADER = header(FORMAT);
    private static final int FRAME_BYTES = 2 * Integer.BYTES;

    /**
     * How far a segment could be read.
     *
     * @param damage why it went no further, if it neither ended nor reached the step that was asked for
     */
    public record Extent(
            long bytes, long lastStep, @Nullable String damage) {}

    private JournalSegment() {}

    static byte[] frame(RecordedStep step) throws IOException {
        byte[] bytes = step.encode();
        return ByteBuffer.allocate(FRAME_BYTES + bytes.length)
                .putInt(bytes.length)
                .putInt(checksum(bytes))
                .put(bytes)
                .array();
    }

    /** Reads the steps from the segment's {@code first} up to {@code last}, as far as they are whole. */
    public static Extent read(Path file, long first, long last, Consumer<RecordedStep> steps) throws IOException {
        try (DataInputStream in = new DataInputStream(new BufferedInputStream(Files.newInputStream(file)))) {
            byte[] header = in.readNBytes(HEADER.length);
            if (IntStream.rangeClosed(1, FORMAT).noneMatch(format -> Arrays.equals(header, header(format)))) {
                return new Extent(0, first - 1, file + " is damaged in its header, or is from a newer Millrace");
            }
            long end = HEADER.length;
            for (long next = first; next <= last; next++) {
                ByteBuffer frame = ByteBuffer.wrap(in.readNBytes(FRAME_BYTES));
                if (!frame.hasRemaining()) {
                    return new Extent(end, next - 1, null);
                }
                int length = frame.remaining() < FRAME_BYTES ? 0 : frame.getInt();
                byte[] bytes = in.readNBytes(Math.max(0, length));
                if (length <= 0 || bytes.length < length || checksum(bytes) != frame.getInt()) {
                    return new Extent(end, next - 1, "%s is damaged at byte %d, in step %d".formatted(file, end, next));
                }
                steps.accept(RecordedStep.decode(bytes));
                end += FRAME_BYTES + bytes.length;
            }
            return new Extent(end, last, null);
        }
    }

    private static byte[] header(int format) {
        return ("Millrace journal, format " + format + "\n").getBytes(StandardCharsets.US_ASCII);
    }

    private static int checksum(byte[] bytes) {
        CRC32C checksum = new CRC32C();
        checksum.update(bytes);
        return (int) checksum.getValue();
    }
}
