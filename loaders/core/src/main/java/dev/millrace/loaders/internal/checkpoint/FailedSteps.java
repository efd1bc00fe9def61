package dev.millrace.loaders.internal.checkpoint;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.loaders.Checkpoint;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.NavigableMap;
import org.jspecify.annotations.Nullable;

/**
 * Copies of what led to a step that failed, each a checkpoint folder of its own inside the trainer's. A restart cuts the journal
 * back, and a supervisor restarts before anybody has looked.
 */
public final class FailedSteps {
    private static final NumberedFiles FOLDERS = new NumberedFiles("failed-", "");
    private static final int KEPT = 2;

    private FailedSteps() {}

    public static Path folderOf(Path folder, long step) {
        return FOLDERS.path(folder, step);
    }

    /** Copies the checkpoint and the journal since, and deletes all but the latest failures. */
    public static Path keep(Path folder, long step, @Nullable Checkpoint latest) throws IOException {
        Path kept = folderOf(folder, step);
        List<Path> others = FOLDERS.in(folder).headMap(step, false).descendingMap().values().stream()
                .limit(KEPT - 1)
                .toList();
        for (Path old : FOLDERS.in(folder).values()) {
            if (!others.contains(old)) {
                StoreMirror.delete(old);
            }
        }
        Files.createDirectory(kept);
        NavigableMap<Long, Path> segments = JournalSegment.FILES.in(folder);
        long first = latest == null ? 1 : latest.step() + 1;
        for (Path segment : segments.tailMap(requireNonNullElse(segments.floorKey(first), first), true)
                .values()) {
            Files.copy(segment, kept.resolve(segment.getFileName()));
        }
        for (Checkpoint needed : latest == null ? List.<Checkpoint>of() : latest.withBases()) {
            Files.copy(needed.file(), kept.resolve(needed.file().getFileName()));
        }
        new Skips(folder).copyTo(kept);
        return kept;
    }
}
