package dev.millrace.loaders;

import dev.millrace.features.Features;
import dev.millrace.internal.Temporaries;
import dev.millrace.loaders.internal.checkpoint.FailedSteps;
import dev.millrace.loaders.internal.checkpoint.FolderLock;
import dev.millrace.loaders.internal.checkpoint.JournalWriter;
import dev.millrace.loaders.internal.checkpoint.Mirror;
import dev.millrace.loaders.internal.checkpoint.NumberedFiles;
import dev.millrace.loaders.internal.checkpoint.RecordedStep;
import dev.millrace.loaders.internal.checkpoint.StoreMirror;
import dev.millrace.loaders.internal.run.DeliveredBatch;
import dev.millrace.loaders.internal.run.Followed;
import dev.millrace.loaders.internal.run.OpenRun;
import dev.millrace.loaders.internal.state.BatchPosition;
import dev.millrace.loaders.internal.state.StartFile;
import dev.millrace.spi.CheckpointStore;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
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
    private final Mirror mirror;
    private final JournalWriter journal;

    /** Batches that have lost every row since the last step. They have given codes to categories, so a replay must collate them too. */
    private final Queue<DeliveredBatch> emptied = new ConcurrentLinkedQueue<>();

    private @Nullable Checkpoint latest;
    private @Nullable Followed run;
    private List<StartFile> starts = List.of();
    private @Nullable LoaderState state;
    private long step;
    private @Nullable BatchPosition lastStepped;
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

    private Checkpoints(Path folder, Retention retention, FolderLock lock, Mirror mirror) throws IOException {
        this.mirror = mirror;
        this.folder = folder;
        this.retention = retention;
        this.lock = lock;
        Files.deleteIfExists(folder.resolve(TEMPORARY));
        Temporaries.removeAll(StartFile.in(folder, 0).file());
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
        mirror.upload();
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
        return open(folder, retention, Mirror.NONE);
    }

    /** Like {@link #open(CheckpointStore, Retention)}, with the default retention. */
    public static Checkpoints open(CheckpointStore store) {
        return open(store, Retention.DEFAULT);
    }

    /**
     * Keeps checkpoints and journal in a store. It works on a temporary copy of the store's files, which closing deletes, and {@link #save}
     * returns once the store has them. A trainer that had opened the store before can save no more.
     */
    public static Checkpoints open(CheckpointStore store, Retention retention) {
        StoreMirror mirror = StoreMirror.claim(store);
        try {
            return open(mirror.folder(), retention, mirror);
        } catch (RuntimeException e) {
            mirror.close();
            throw e;
        }
    }

    /** Copies a store's files to a new or empty folder, for {@link Journal#in} and {@link #featuresIn}. The store is not changed. */
    public static Path download(CheckpointStore store, Path folder) {
        StoreMirror.download(store, folder);
        return folder;
    }

    private static Checkpoints open(Path folder, Retention retention, Mirror mirror) {
        try {
            FolderLock lock = FolderLock.take(Files.createDirectories(folder));
            try {
                return new Checkpoints(folder, retention, lock, mirror);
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
    public synchronized Run follow(Run unstarted) {
        try {
            begin(new Followed.One(OpenRun.of(unstarted), 0));
            return unstarted;
        } catch (RuntimeException e) {
            unstarted.close();
            throw e;
        }
    }

    /** Like {@link #resume(DataLoader)}, for several loaders. Give {@link #step} the batches of all. Their steps cannot be replayed. */
    public synchronized CombinedRun resume(CombinedLoader loaders) {
        return follow(latest == null ? loaders.open() : loaders.open(latest.state()));
    }

    /** Like {@link #follow(Run)}, for several loaders. */
    public synchronized CombinedRun follow(CombinedRun unstarted) {
        try {
            begin((Followed) unstarted);
            return unstarted;
        } catch (RuntimeException e) {
            unstarted.close();
            throw e;
        }
    }

    private void begin(Followed unstarted) {
        if (run != null) {
            throw new IllegalStateException("These checkpoints follow a run already; open them again for another");
        }
        latest().ifPresent(saved -> saved.checkFeatures(unstarted.features()));
        starts = unstarted.begin(folder, mirror::upload, emptied::add);
        run = unstarted;
    }

    /**
     * Counts a training step over these batches, and writes it to the journal. Call it just before the step, with all of them
     * if gradients are accumulated. From then on, {@link #save} takes the model to include them.
     *
     * @return the step's number, from 1
     */
    public synchronized long step(List<Batch> batches) {
        DeliveredBatch last = DeliveredBatch.of(batches.get(batches.size() - 1));
        LoaderState after = Optional.ofNullable(run)
                .flatMap(following -> following.stateAfter(last))
                .orElseThrow(() ->
                        new IllegalArgumentException("These batches are not from the run that resume() returned"));
        lock.renewNowAndThen();
        journal.append(recorded(step + 1, batches));
        state = after;
        lastStepped = last.after;
        return ++step;
    }

    /**
     * Call it in place of {@link #step}, or after it, if the step over these batches fails. It copies the latest checkpoint and the
     * journal since to a folder that restarts leave alone, for {@link Journal#in}. Nothing can be saved afterwards.
     *
     * @return that folder; the latest two are kept. With a store it lasts until closing, and is part of what {@link #download} copies
     */
    public synchronized Path fail(List<Batch> batches) {
        requireRun();
        lock.renew();
        if (!DeliveredBatch.of(batches.get(batches.size() - 1)).after.equals(lastStepped)) {
            journal.append(recorded(++step, batches));
        }
        failed = true;
        try {
            Path kept = FailedSteps.keep(folder, step, latest);
            mirror.upload();
            return kept;
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot keep the journal of step " + step + " in " + folder + ": " + e, e);
        }
    }

    /** Notes that the model includes every batch that the run has delivered, as it does after the last step of an epoch. */
    public synchronized void catchUp() {
        state = requireRun().state();
    }

    /** Whether the position has moved since the latest checkpoint. It can without a step, past rows that were dropped. */
    public synchronized boolean hasMoved() {
        lock.renewNowAndThen();
        return latest == null || !latest.state().equals(position(requireRun()));
    }

    /**
     * Saves these parts with the position after the last {@link #step}, atomically, and then lets Kafka commit that position.
     * If it fails, the earlier checkpoints are untouched.
     */
    public synchronized Checkpoint save(Map<String, Checkpoint.PartWriter> parts) {
        Followed following = requireRun();
        if (failed) {
            throw new IllegalStateException(
                    "Step " + step + " failed, so the model must not be saved; open the folder again");
        }
        lock.renew();
        Checkpoint checkpoint = new Checkpoint(
                FILES.path(folder, step), step, position(following), following.features(), parts.keySet());
        try {
            journal.sync();
            checkpoint.write(folder.resolve(TEMPORARY), parts);
            NumberedFiles.sync(folder);
            mirror.upload();
            latest = checkpoint;
            following.commit(checkpoint.state());
            for (StartFile start : step > 0 ? starts : List.<StartFile>of()) {
                Files.deleteIfExists(start.file());
            }
            List<Path> all = list(folder);
            for (Path old : all.subList(0, Math.max(0, all.size() - retention.checkpoints))) {
                Files.delete(old);
            }
            mirror.upload();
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
        try (mirror;
                lock) {
            journal.close();
        }
    }

    /** If no batch has been acknowledged since the last step, the run has since passed only rows that need no training. */
    private LoaderState position(Followed following) {
        LoaderState stepped = state != null ? state : following.stateAtStart();
        LoaderState now = following.state();
        state = now.epoch() == stepped.epoch() && now.steps() == stepped.steps() ? now : stepped;
        return state;
    }

    private RecordedStep recorded(long number, List<Batch> batches) {
        List<DeliveredBatch> all = new ArrayList<>(batches.stream()
                .filter(batch -> batch.size() > 0)
                .map(DeliveredBatch::of)
                .toList());
        for (DeliveredBatch batch = emptied.poll(); batch != null; batch = emptied.poll()) {
            all.add(batch);
        }
        all.sort(Comparator.comparingLong(DeliveredBatch::epoch).thenComparingLong(batch -> batch.after.steps()));
        return new RecordedStep(
                number,
                batches.get(0).epoch(),
                all.stream().map(requireRun()::deliveryOf).toList());
    }

    private Followed requireRun() {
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
