package dev.millrace.loaders;

import dev.millrace.Internal;
import dev.millrace.features.Features;
import dev.millrace.internal.Temporaries;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.zip.ZipException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A folder in which a training loop keeps its checkpoints and its {@link Journal}. Saving the model and the loader's position
 * as one unit is what puts every record into the model exactly once, whenever the process dies.
 *
 * <pre>{@code
 * try (Checkpoints checkpoints = Checkpoints.open(folder);
 *         Run run = checkpoints.resume(loader)) {
 *     checkpoints.latest().ifPresent(saved -> saved.read("weights", model::read));
 *     for (Batch batch : run) {
 *         long step = checkpoints.step(List.of(batch));
 *         model.train(batch);
 *         if (step % 1000 == 0) {
 *             checkpoints.save(Map.of("weights", model::write));
 *         }
 *     }
 * }
 * }</pre>
 */
public final class Checkpoints implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Checkpoints.class);
    private static final NumberedFiles FILES = new NumberedFiles("checkpoint-", ".zip");

    private static final String TEMPORARY = "checkpoint.tmp";

    private final Path folder;
    private final Retention retention;
    private final FolderLock lock;
    private final JournalWriter journal;

    private @Nullable Checkpoint latest;
    private @Nullable Run run;
    private @Nullable LoaderState state;
    private long step;
    private @Nullable Cursor lastStepped;
    private boolean failed;

    /**
     * How much is kept.
     *
     * @param checkpoints at least 2, so that there is one to fall back on
     * @param journalBytes the oldest steps go when the journal has more; at least 64 KiB
     */
    public record Retention(int checkpoints, long journalBytes) {
        /** Three checkpoints and 256 MiB of journal, which is some 60 million rows. */
        public static final Retention DEFAULT = new Retention(3, 256L << 20);

        public Retention {
            if (checkpoints < 2 || journalBytes < 1 << 16) {
                throw new IllegalArgumentException("Keep at least 2 checkpoints and 65536 bytes of journal, got "
                        + checkpoints + " and " + journalBytes);
            }
        }
    }

    private Checkpoints(Path folder, Retention retention, FolderLock lock) throws IOException {
        this.folder = folder;
        this.retention = retention;
        this.lock = lock;
        Files.deleteIfExists(folder.resolve(TEMPORARY));
        Temporaries.removeAll(StartFile.in(folder).file());
        Map<Path, String> damaged = new LinkedHashMap<>();
        latest = newestWhole(folder, damaged);
        step = latest == null ? 0 : latest.step();
        for (Map.Entry<Path, String> newer : damaged.entrySet()) {
            LOG.warn("{}. Falling back to step {}", newer.getValue(), step);
            Files.move(
                    newer.getKey(),
                    folder.resolve(newer.getKey().getFileName() + ".damaged"),
                    StandardCopyOption.REPLACE_EXISTING);
        }
        journal = new JournalWriter(folder, step, retention.journalBytes);
    }

    /** Like {@link #open(Path, Retention)}, with the default retention. */
    public static Checkpoints open(Path folder) {
        return open(folder, Retention.DEFAULT);
    }

    /**
     * Locks the folder, creating it if need be, and finds its newest whole checkpoint. A damaged one is set aside with a
     * warning. The journal is cut back to that checkpoint.
     *
     * @throws IllegalStateException if another process has the folder, or all its checkpoints are damaged
     */
    public static Checkpoints open(Path folder, Retention retention) {
        try {
            FolderLock lock = FolderLock.take(Files.createDirectories(folder));
            try {
                return new Checkpoints(folder, retention, lock);
            } catch (IOException | RuntimeException e) {
                lock.close();
                throw e;
            }
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot use " + folder + " for checkpoints: " + e, e);
        }
    }

    /** Returns a folder's checkpoint files, oldest first. This takes no lock. */
    public static List<Path> list(Path folder) {
        return List.copyOf(FILES.in(folder).values());
    }

    /**
     * Returns the features of a folder's latest checkpoint, which a resumed run must use and not fit again. The folder is neither locked nor changed.
     */
    public static Optional<Features> featuresIn(Path folder) {
        return Optional.ofNullable(Files.isDirectory(folder) ? newestWhole(folder, new HashMap<>()) : null)
                .flatMap(Checkpoint::features);
    }

    public synchronized Optional<Checkpoint> latest() {
        return Optional.ofNullable(latest);
    }

    /** Opens the loader at the latest checkpoint, or at its start. The run commits to Kafka only what has been saved. */
    public synchronized Run resume(DataLoader loader) {
        return follow(latest == null ? loader.open() : loader.open(latest.state()));
    }

    /** Like {@link #resume}, for a run that has been opened but not looped over: from several ranks' states, say. */
    public synchronized Run follow(Run opened) {
        try {
            if (run != null) {
                throw new IllegalStateException("These checkpoints follow a run already; open them again for another");
            }
            latest().ifPresent(saved ->
                    saved.checkFeatures(opened.settings.transforms().features()));
            opened.holdCommits();
            opened.keepStartIn(StartFile.in(folder));
            run = opened;
            return opened;
        } catch (RuntimeException e) {
            opened.close();
            throw e;
        }
    }

    /**
     * Counts a training step over these batches, and writes it to the journal. Call it just before the step, with all of them
     * if gradients are accumulated. From then on, {@link #save} takes the model to include them.
     *
     * @return the step's number, from 1
     */
    public synchronized long step(List<Batch> batches) {
        Batch last = batches.get(batches.size() - 1);
        if (!last.epoch.run.equals(run)) {
            throw new IllegalArgumentException("These batches are not from the run that resume() returned");
        }
        LoaderState after = last.stateAfter();
        lock.renewNowAndThen();
        journal.append(JournalStep.of(step + 1, batches));
        state = after;
        lastStepped = last.after;
        return ++step;
    }

    /**
     * Call it in place of {@link #step}, or after it, if the step over these batches fails. It copies the latest checkpoint and the
     * journal since to a folder that restarts leave alone, for {@link Journal#in}. Nothing can be saved afterwards.
     *
     * @return that folder; the latest two are kept
     */
    public synchronized Path fail(List<Batch> batches) {
        requireRun();
        lock.renew();
        if (!batches.get(batches.size() - 1).after.equals(lastStepped)) {
            journal.append(JournalStep.of(++step, batches));
        }
        failed = true;
        try {
            return FailedSteps.keep(folder, step, latest);
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot keep the journal of step " + step + " in " + folder + ": " + e, e);
        }
    }

    /** Notes that the model includes every batch that the run has delivered, as it does after the last step of an epoch. */
    @Internal
    public synchronized void catchUp() {
        state = requireRun().state();
    }

    /** Whether the position has moved since the latest checkpoint. It can without a step, past rows that were dropped. */
    @Internal
    public synchronized boolean hasMoved() {
        lock.renewNowAndThen();
        return latest == null || !latest.state().equals(position(requireRun()));
    }

    /**
     * Saves these parts with the position after the last {@link #step}, atomically, and then lets Kafka commit that position.
     * If it fails, the earlier checkpoints are untouched.
     */
    public synchronized Checkpoint save(Map<String, Checkpoint.PartWriter> parts) {
        Run following = requireRun();
        if (failed) {
            throw new IllegalStateException(
                    "Step " + step + " failed, so the model must not be saved; open the folder again");
        }
        lock.renew();
        Checkpoint checkpoint = new Checkpoint(
                FILES.path(folder, step),
                step,
                position(following),
                following.settings.transforms().features(),
                parts.keySet());
        try {
            journal.sync();
            checkpoint.write(folder.resolve(TEMPORARY), parts);
            NumberedFiles.sync(folder);
            latest = checkpoint;
            following.commit(checkpoint.state());
            if (step > 0) {
                Files.deleteIfExists(StartFile.in(folder).file());
            }
            List<Path> all = list(folder);
            for (Path old : all.subList(0, Math.max(0, all.size() - retention.checkpoints))) {
                Files.delete(old);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(
                    "Cannot save the checkpoint of step %d in %s, whose earlier ones are intact: %s"
                            .formatted(step, folder, e.getMessage()),
                    e);
        }
        return checkpoint;
    }

    /** Unlocks the folder. It saves nothing, and leaves the run open. */
    @Override
    public synchronized void close() {
        try (lock) {
            journal.close();
        }
    }

    /** If no batch has been acknowledged since the last step, the run has since passed only rows that need no training. */
    private LoaderState position(Run following) {
        LoaderState stepped = state != null ? state : following.stateAtStart();
        LoaderState now = following.state();
        state = now.epoch() == stepped.epoch() && now.steps() == stepped.steps() ? now : stepped;
        return state;
    }

    private Run requireRun() {
        if (run == null || !lock.isHeld()) {
            throw new IllegalStateException(run == null ? "Call resume(loader) first" : "These checkpoints are closed");
        }
        return run;
    }

    /** Adds each newer file that is damaged to {@code damaged}, with the reason. */
    private static @Nullable Checkpoint newestWhole(Path folder, Map<Path, String> damaged) {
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
}
