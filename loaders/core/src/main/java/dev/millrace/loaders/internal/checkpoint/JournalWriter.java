package dev.millrace.loaders.internal.checkpoint;

import dev.millrace.loaders.Journal;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Appends steps to a journal, in segments, and deletes the oldest to stay within its size. */
public final class JournalWriter implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Journal.class);
    private static final long LARGEST_SEGMENT = 1 << 20;

    private final Path folder;
    private final long maxBytes;
    private final long segmentBytes;
    private @Nullable FileOutputStream segment;
    private long written;

    /** Cuts off the steps after {@code lastStep}, whose effect on the model was lost with the process. */
    public JournalWriter(Path folder, long lastStep, long maxBytes) throws IOException {
        this.folder = folder;
        this.maxBytes = maxBytes;
        segmentBytes = Math.min(LARGEST_SEGMENT, maxBytes / 8);
        NavigableMap<Long, Path> segments = JournalSegment.FILES.in(folder);
        for (Path later : segments.tailMap(lastStep, false).descendingMap().values()) {
            Files.delete(later);
        }
        Map.Entry<Long, Path> last = segments.floorEntry(lastStep);
        if (last == null) {
            return;
        }
        JournalSegment.Extent whole = JournalSegment.read(last.getValue(), last.getKey(), lastStep, step -> {});
        if (whole.lastStep()
                < lastStep) { // No crash did that: these steps were synced before their checkpoint was written.
            LOG.warn(
                    "{}. Steps {} to {} cannot be replayed; the model and its position are not affected",
                    Objects.requireNonNullElse(whole.damage(), last.getValue() + " is damaged: it ends early"),
                    whole.lastStep() + 1,
                    lastStep);
            return;
        }
        try (FileChannel file = FileChannel.open(last.getValue(), StandardOpenOption.WRITE)) {
            file.truncate(whole.bytes());
        }
    }

    /** The bytes reach the operating system at once, so they outlive this process. */
    public void append(RecordedStep step) {
        try {
            byte[] frame = JournalSegment.frame(step);
            if (segment == null || written + frame.length > segmentBytes) {
                sync();
                close();
                makeRoom(Math.max(segmentBytes, JournalSegment.HEADER.length + frame.length));
                segment = new FileOutputStream(
                        JournalSegment.FILES.path(folder, step.number()).toFile());
                segment.write(JournalSegment.HEADER);
                written = JournalSegment.HEADER.length;
            }
            segment.write(frame);
            written += frame.length;
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot write the journal in " + folder + ": " + e.getMessage(), e);
        }
    }

    public void sync() throws IOException {
        if (segment != null) {
            segment.getFD().sync();
        }
    }

    private void makeRoom(long needed) throws IOException {
        long total = needed;
        for (Path older : JournalSegment.FILES.in(folder).descendingMap().values()) {
            total += Files.size(older);
            if (total > maxBytes) {
                Files.delete(older);
            }
        }
    }

    @Override
    public void close() {
        try (FileOutputStream open = segment) {
            segment = null;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
