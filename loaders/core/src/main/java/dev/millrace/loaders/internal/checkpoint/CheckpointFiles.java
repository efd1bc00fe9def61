package dev.millrace.loaders.internal.checkpoint;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.internal.Archive;
import dev.millrace.internal.StoredJson;
import dev.millrace.loaders.Checkpoint;
import dev.millrace.loaders.Checkpoints;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.zip.ZipException;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The checkpoints of a folder: which is the latest that is whole, and which are kept. */
public final class CheckpointFiles {
    public static final NumberedFiles FILES = new NumberedFiles("checkpoint-", ".zip");
    public static final String KIND = "checkpoint";

    /** Format 2 has more in the trainer's parts, and format 3 may go on from a base. */
    public static final int FORMAT = 3;

    private static final String UNDONE = "undone";

    private CheckpointFiles() {}

    /** What a manifest says. {@code base} is the step of the checkpoint that it goes on from, or -1. */
    public record Stamp(long step, Instant time, long base) {
        /** Formats 1 and 2 have no time. */
        public static Stamp of(JsonNode manifest, Path file) {
            return new Stamp(
                    StoredJson.count(manifest, "step"),
                    Instant.ofEpochMilli(
                            manifest.path("millis").asLong(file.toFile().lastModified())),
                    manifest.path("base").asLong(-1));
        }

        public ObjectNode toManifest() {
            ObjectNode manifest =
                    StoredJson.document(KIND, FORMAT).put("step", step).put("millis", time.toEpochMilli());
            return base < 0 ? manifest : manifest.put("base", base);
        }
    }

    /** Adds each newer file that is damaged to {@code damaged}, with the reason. */
    public static @Nullable Checkpoint newestWhole(Path folder, Map<Path, String> damaged) {
        for (Path file : FILES.in(folder).descendingMap().values()) {
            try {
                return Checkpoint.open(file);
            } catch (UncheckedIOException e) {
                if (!(e.getCause() instanceof ZipException || e.getCause() instanceof EOFException)) {
                    throw e; // The file may be fine, and unreadable only for now.
                }
                damaged.put(file, String.valueOf(e.getMessage()));
            }
        }
        if (!damaged.isEmpty()) {
            throw new IllegalStateException(
                    "Every checkpoint is damaged. To start again, move them away: " + damaged.values());
        }
        return null;
    }

    /** Returns the newest that is whole, having set aside those after it. */
    public static @Nullable Checkpoint recover(Path folder) throws IOException {
        Map<Path, String> damaged = new LinkedHashMap<>();
        Checkpoint latest = newestWhole(folder, damaged);
        for (Map.Entry<Path, String> newer : damaged.entrySet()) {
            LoggerFactory.getLogger(Checkpoints.class)
                    .warn("{}. Falling back to step {}", newer.getValue(), latest == null ? 0 : latest.step());
            Files.move(
                    newer.getKey(),
                    folder.resolve(newer.getKey().getFileName() + ".damaged"),
                    StandardCopyOption.REPLACE_EXISTING);
        }
        return latest;
    }

    /** Oldest first. One that cannot be read counts as the oldest in time. */
    private static List<Stamp> stamps(Path folder) {
        List<Stamp> stamps = new ArrayList<>();
        FILES.in(folder).forEach((step, file) -> {
            try {
                stamps.add(Stamp.of(Archive.manifestOf(file, KIND, FORMAT), file));
            } catch (IOException | IllegalArgumentException e) {
                stamps.add(new Stamp(step, Instant.EPOCH, -1));
            }
        });
        return stamps;
    }

    /** Newest first, so that no checkpoint is left without its base. */
    public static void prune(Path folder, Checkpoints.Retention retention) throws IOException {
        List<Stamp> all = stamps(folder);
        Set<Long> kept = kept(all, retention);
        for (int i = all.size() - 1; i >= 0; i--) {
            if (!kept.contains(all.get(i).step)) {
                Files.delete(FILES.path(folder, all.get(i).step));
            }
        }
    }

    /** Returns the steps that stay, of at least one checkpoint in order. */
    public static Set<Long> kept(List<Stamp> all, Checkpoints.Retention retention) {
        Set<Long> kept = new HashSet<>();
        all.subList(Math.max(0, all.size() - retention.checkpoints()), all.size())
                .forEach(stamp -> kept.add(stamp.step));
        kept.addAll(firstOfEach(all, ChronoUnit.HOURS, retention.hourly()));
        kept.addAll(firstOfEach(all, ChronoUnit.DAYS, retention.daily()));
        // Damage to the latest's base ruins all that go on from it, so one from before must be there to fall back on.
        IntStream.range(1, all.size())
                .filter(i -> all.get(i).base < 0)
                .max()
                .ifPresent(i -> kept.add(all.get(i - 1).step));
        for (int i = all.size() - 1; i >= 0; i--) {
            if (kept.contains(all.get(i).step) && all.get(i).base >= 0) {
                kept.add(all.get(i).base);
            }
        }
        return kept;
    }

    private static List<Long> firstOfEach(List<Stamp> all, ChronoUnit period, int periods) {
        NavigableMap<Instant, Long> first = new TreeMap<>();
        all.stream()
                .filter(stamp -> stamp.step > 0)
                .forEach(stamp -> first.putIfAbsent(stamp.time.truncatedTo(period), stamp.step));
        return first.descendingMap().values().stream().limit(periods).toList();
    }

    /** Moves away all after the newest that is {@code early}. That of step 0 may have no position, and is no place to go back to. */
    public static Checkpoint rollBack(Path folder, Predicate<Stamp> early, String target) throws IOException {
        List<Stamp> all = stamps(folder).stream()
                .filter(stamp -> stamp.step > 0 && stamp.time.isAfter(Instant.EPOCH))
                .toList();
        Stamp chosen = all.stream()
                .filter(early)
                .reduce((older, newer) -> newer)
                .orElseThrow(() -> new IllegalArgumentException("No checkpoint is as early as " + target
                        + (all.isEmpty()
                                ? ""
                                : "; the oldest is of step " + all.get(0).step + ", from " + all.get(0).time
                                        + ". A retention with hourly or daily ones reaches further back")));
        Checkpoint checkpoint = Checkpoint.open(FILES.path(folder, chosen.step));
        Collection<Path> later =
                FILES.in(folder).tailMap(chosen.step, false).descendingMap().values();
        Path undone = folder.resolve(UNDONE);
        if (!later.isEmpty() && Files.exists(undone)) {
            StoreMirror.delete(undone);
        }
        for (Path file : later) {
            Files.move(file, Files.createDirectories(undone).resolve(file.getFileName()));
        }
        NumberedFiles.sync(folder);
        return checkpoint;
    }
}
