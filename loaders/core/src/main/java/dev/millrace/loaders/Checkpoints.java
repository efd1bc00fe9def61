package dev.millrace.loaders;

import static java.util.Objects.requireNonNull;

import dev.millrace.features.Features;
import dev.millrace.internal.Temporaries;
import dev.millrace.loaders.internal.checkpoint.CheckpointFiles;
import dev.millrace.loaders.internal.checkpoint.FailedSteps;
import dev.millrace.loaders.internal.checkpoint.FolderLock;
import dev.millrace.loaders.internal.checkpoint.JournalWriter;
import dev.millrace.loaders.internal.checkpoint.Mirror;
import dev.millrace.loaders.internal.checkpoint.NumberedFiles;
import dev.millrace.loaders.internal.checkpoint.RecordedStep;
import dev.millrace.loaders.internal.checkpoint.Skips;
import dev.millrace.loaders.internal.checkpoint.Standby;
import dev.millrace.loaders.internal.checkpoint.StoreMirror;
import dev.millrace.loaders.internal.plan.Blueprint;
import dev.millrace.loaders.internal.run.DeliveredBatch;
import dev.millrace.loaders.internal.run.Followed;
import dev.millrace.loaders.internal.run.OpenRun;
import dev.millrace.loaders.internal.state.BatchPosition;
import dev.millrace.loaders.internal.state.SavedState;
import dev.millrace.loaders.internal.state.StartFile;
import dev.millrace.rows.OffsetRange;
import dev.millrace.spi.CheckpointStore;
import dev.millrace.spi.ConditionalStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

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

    private static final String TEMPORARY = "checkpoint.tmp";
    private static final Duration SHORTEST_LEASE = Duration.ofSeconds(1);

    private final Path folder;
    private final Retention retention;
    private final FolderLock lock;
    private final Mirror mirror;
    private final Skips skips;

    /** Held while a checkpoint is written, which steps do not wait for. */
    private final Object writing = new Object();

    /** Batches that have lost every row since the last step. They have given codes to categories, so a replay must collate them too. */
    private final Queue<DeliveredBatch> emptied = new ConcurrentLinkedQueue<>();

    private JournalWriter journal;
    private @Nullable Checkpoint latest;
    private @Nullable Followed run;
    private List<StartFile> starts = List.of();
    private @Nullable Supplier<LoaderState> state;
    private long step;
    private @Nullable BatchPosition lastStepped;
    private boolean failed;

    /**
     * How much is kept.
     *
     * @param checkpoints so many of the latest; at least 2, so that there is one to fall back on
     * @param journalBytes the oldest steps go when the journal has more; at least 64 KiB
     * @param hourly the first checkpoint of each of the last so many hours in which there was one
     * @param daily the same for days, in UTC
     */
    public record Retention(int checkpoints, long journalBytes, int hourly, int daily) {
        /** Three checkpoints and 256 MiB of journal, which is some 60 million rows. */
        public static final Retention DEFAULT = new Retention(3, 256L << 20);

        public Retention {
            if (checkpoints < 2 || journalBytes < 1 << 16) {
                throw new IllegalArgumentException("Keep at least 2 checkpoints and 65536 bytes of journal, got "
                        + checkpoints + " and " + journalBytes);
            }
            if (hourly < 0 || daily < 0) {
                throw new IllegalArgumentException(
                        "hourly and daily must not be negative, got " + hourly + " and " + daily);
            }
        }

        public Retention(int checkpoints, long journalBytes) {
            this(checkpoints, journalBytes, 0, 0);
        }

        public Retention hourly(int hours) {
            return new Retention(checkpoints, journalBytes, hours, daily);
        }

        public Retention daily(int days) {
            return new Retention(checkpoints, journalBytes, hourly, days);
        }
    }

    /** The position at one moment. Copy the model at that moment too, and any thread can save the two while training goes on. */
    public final class Moment {
        private final CheckpointFiles.Stamp stamp;
        private final LoaderState position;
        private final @Nullable Checkpoint before = latest;

        private Moment(LoaderState position) {
            this.position = position;
            stamp = new CheckpointFiles.Stamp(step, Instant.ofEpochMilli(System.currentTimeMillis()), -1);
        }

        /** Like {@link Checkpoints#save}. Save each moment before taking the next. */
        public Checkpoint save(Map<String, Checkpoint.PartWriter> parts) {
            return write(this, null, parts);
        }

        /** Saves parts that hold only what has changed since the latest checkpoint, which is then kept as long as this one. */
        public Checkpoint saveChanges(Map<String, Checkpoint.PartWriter> parts) {
            if (before == null || before.step() == stamp.step()) {
                throw new IllegalStateException("Changes need a checkpoint of an earlier step to go on from");
            }
            return write(this, before, parts);
        }
    }

    private Checkpoints(Retention retention, FolderLock lock, Mirror mirror) throws IOException {
        this.mirror = mirror;
        this.retention = retention;
        this.lock = lock;
        folder = mirror.folder();
        Files.deleteIfExists(folder.resolve(TEMPORARY));
        Temporaries.removeAll(StartFile.in(folder, 0).file());
        skips = new Skips(folder);
        journal = goOnFrom(CheckpointFiles.recover(folder));
    }

    private JournalWriter goOnFrom(@Nullable Checkpoint checkpoint) throws IOException {
        latest = checkpoint;
        step = checkpoint == null ? 0 : checkpoint.step();
        JournalWriter cut = new JournalWriter(folder, step, retention.journalBytes);
        skips.holdAfter(step, List.of());
        mirror.upload();
        return cut;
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
        return open(() -> folder, retention, false);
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
        return open(StoreMirror.claim(store, Standby.LEASE, false), retention, false);
    }

    /**
     * Like {@link #open(Path, Retention)}, but waits while another process has the folder.
     *
     * @throws CancellationException if the thread is interrupted
     */
    public static Checkpoints standBy(Path folder, Retention retention) {
        return open(() -> folder, retention, true);
    }

    /** Like {@link #standBy(ConditionalStore, Retention, Duration)}, with the default retention and a lease of 20 seconds. */
    public static Checkpoints standBy(ConditionalStore store) {
        return standBy(store, Retention.DEFAULT);
    }

    public static Checkpoints standBy(ConditionalStore store, Retention retention) {
        return standBy(store, retention, Standby.LEASE);
    }

    /**
     * Opens a store once no other trainer has it: at once if that one has closed it, and otherwise when it has given no sign of life for its
     * lease. From then on that one can change nothing in the store, and its next step or save throws.
     *
     * @param lease how long the next standby is to wait for this trainer; at least a second
     * @throws CancellationException if the thread is interrupted
     */
    public static Checkpoints standBy(ConditionalStore store, Retention retention, Duration lease) {
        if (lease.compareTo(SHORTEST_LEASE) < 0) {
            throw new IllegalArgumentException("A lease must be at least a second, got " + lease.toMillis() + " ms");
        }
        return open(StoreMirror.claim(store, lease.truncatedTo(ChronoUnit.MILLIS), true), retention, false);
    }

    /** Copies a store's files to a new or empty folder, for {@link Journal#in} and {@link #featuresIn}. The store is not changed. */
    public static Path download(CheckpointStore store, Path folder) {
        StoreMirror.download(store, folder);
        return folder;
    }

    private static Checkpoints open(Mirror mirror, Retention retention, boolean waits) {
        FolderLock lock = null;
        try {
            Path folder = Files.createDirectories(mirror.folder());
            lock = waits ? Standby.awaitLock(folder) : FolderLock.take(folder);
            return new Checkpoints(retention, lock, mirror);
        } catch (IOException | RuntimeException e) {
            try (mirror;
                    FolderLock taken = lock) {
                throw e instanceof IOException io
                        ? new UncheckedIOException("Cannot use " + mirror.folder() + " for checkpoints: " + e, io)
                        : (RuntimeException) e;
            }
        }
    }

    /** Returns a folder's checkpoint files, oldest first. This takes no lock. */
    public static List<Path> list(Path folder) {
        return List.copyOf(CheckpointFiles.FILES.in(folder).values());
    }

    /**
     * Returns the features of a folder's latest checkpoint, which a resumed run must use and not fit again. The folder is neither locked nor changed.
     */
    public static Optional<Features> featuresIn(Path folder) {
        return Optional.ofNullable(
                        Files.isDirectory(folder) ? CheckpointFiles.newestWhole(folder, new HashMap<>()) : null)
                .flatMap(Checkpoint::features);
    }

    /** Returns the newest checkpoint, from which the model is to be restored, or nothing on the first start. */
    public synchronized Optional<Checkpoint> latest() {
        return Optional.ofNullable(latest);
    }

    /**
     * Goes back to the newest checkpoint that is no later than a step, and returns it. The later ones move to the folder {@code undone}, in
     * place of any there; a store forgets them. Call it before {@link #resume}, and once: not on every start.
     *
     * @throws IllegalArgumentException if none is that early
     */
    public Checkpoint rollBackTo(long lastStep) {
        return rollBack(stamp -> stamp.step() <= lastStep, "step " + lastStep);
    }

    /** Like {@link #rollBackTo(long)}, by the time at which checkpoints were taken. */
    public Checkpoint rollBackTo(Instant time) {
        return rollBack(stamp -> !stamp.time().isAfter(time), time.toString());
    }

    private synchronized Checkpoint rollBack(Predicate<CheckpointFiles.Stamp> early, String target) {
        requireNoRun();
        try {
            Checkpoint chosen = CheckpointFiles.rollBack(folder, early, target);
            journal = goOnFrom(chosen);
            return chosen;
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot roll back " + folder + ": " + e, e);
        }
    }

    /**
     * Records that these rows are to be passed over, by {@link #resume} now and after every restart, and by the journal's replays. Rows
     * that the latest checkpoint has learned stay learned, so roll back first.
     */
    public synchronized void skip(List<OffsetRange> ranges) {
        requireNoRun();
        skips.holdAfter(step, ranges);
        mirror.upload();
    }

    /** Returns every range that has been given to {@link #skip}. */
    public synchronized List<OffsetRange> skipped() {
        return skips.at(Long.MAX_VALUE);
    }

    /** Opens the loader at the latest checkpoint, or at its start. The run commits to Kafka only what has been saved. */
    public synchronized Run resume(DataLoader loader) {
        DataLoader rest = skipped().isEmpty() ? loader : loader.blueprint().changed(plan -> plan.skipping(skipped()));
        Features features = Blueprint.planOf(rest).features();
        return follow(
                latest == null
                        ? rest.open()
                        : rest.open(
                                latest.isExtendedBy(features)
                                        ? SavedState.of(latest.state()).encodedBy(requireNonNull(features))
                                        : latest.state()));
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
        requireNoRun();
        if (!unstarted.skipped().equals(skipped())) {
            throw new IllegalStateException(
                    "These checkpoints skip " + skipped() + ", which takes resume(loader) with one loader");
        }
        latest().filter(saved -> !saved.isExtendedBy(unstarted.features()))
                .ifPresent(saved -> saved.checkFeatures(unstarted.features()));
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
        Supplier<LoaderState> after = Optional.ofNullable(run)
                .flatMap(following -> following.stateAfter(last))
                .orElseThrow(() ->
                        new IllegalArgumentException("These batches are not from the run that resume() returned"));
        try {
            lock.renewNowAndThen();
            mirror.check();
            journal.append(recorded(step + 1, batches));
        } catch (RuntimeException e) {
            // The earlier step's position can still be worked out now, and not once this batch is acknowledged.
            if (state != null) {
                LoaderState earlier = state.get();
                state = () -> earlier;
            }
            throw e;
        }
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

    /** Call it after a loop has ended, so that the next {@link #save} holds the start of the next epoch and not the end of this one. */
    public synchronized void catchUp() {
        LoaderState now = requireRun().state();
        state = () -> now;
    }

    /** Whether the position has moved since the latest checkpoint. It can without a step, past rows that were dropped. */
    public synchronized boolean hasMoved() {
        lock.renewNowAndThen();
        mirror.check();
        return latest == null || !latest.state().equals(position(requireRun()));
    }

    /**
     * Saves these parts with the position after the last {@link #step}, atomically, and then lets Kafka commit that position.
     * If it fails, the earlier checkpoints are untouched.
     */
    public Checkpoint save(Map<String, Checkpoint.PartWriter> parts) {
        return moment().save(parts);
    }

    /** Returns the position after the last {@link #step}, to be saved later. */
    public synchronized Moment moment() {
        Followed following = requireRun();
        if (failed) {
            throw new IllegalStateException(
                    "Step " + step + " failed, so the model must not be saved; open the folder again");
        }
        try {
            journal.sync();
        } catch (IOException e) {
            throw cannotSave(step, e);
        }
        return new Moment(position(following));
    }

    private Checkpoint write(Moment moment, @Nullable Checkpoint base, Map<String, Checkpoint.PartWriter> parts) {
        long number = moment.stamp.step();
        synchronized (writing) {
            Followed following;
            synchronized (this) {
                following = requireRun();
                if (!Objects.equals(latest, moment.before)) {
                    throw new IllegalStateException("Another checkpoint has been saved since this moment");
                }
                lock.renew();
            }
            Checkpoint checkpoint = new Checkpoint(
                    CheckpointFiles.FILES.path(folder, number),
                    new CheckpointFiles.Stamp(number, moment.stamp.time(), base == null ? -1 : base.step()),
                    base,
                    moment.position,
                    following.features(),
                    parts.keySet());
            try {
                checkpoint.write(folder.resolve(TEMPORARY), parts);
                NumberedFiles.sync(folder);
                mirror.upload();
                synchronized (this) {
                    latest = checkpoint;
                }
                following.commit(checkpoint.state());
                for (StartFile start : number > 0 ? starts : List.<StartFile>of()) {
                    Files.deleteIfExists(start.file());
                }
                CheckpointFiles.prune(folder, retention);
                mirror.upload();
                return checkpoint;
            } catch (IOException e) {
                throw cannotSave(number, e);
            }
        }
    }

    private UncheckedIOException cannotSave(long number, IOException e) {
        return new UncheckedIOException(
                "Cannot save the checkpoint of step %d in %s, whose earlier ones are intact: %s"
                        .formatted(number, folder, e.getMessage()),
                e);
    }

    /** Returns where the checkpoints and the journal are on this machine. For a store, that is the temporary copy. */
    public Path folder() {
        return folder;
    }

    /** Gives a store the {@code model.zip} that has been written to the {@link #folder}. With no store, it does nothing. */
    public void storeSnapshot() {
        mirror.upload();
    }

    /** Unlocks the folder. It saves nothing, and leaves the run open. */
    @Override
    public void close() {
        synchronized (writing) {
            synchronized (this) {
                try (mirror;
                        lock) {
                    journal.close();
                }
            }
        }
    }

    /** If no batch has been acknowledged since the last step, the run has since passed only rows that need no training. */
    private LoaderState position(Followed following) {
        LoaderState stepped = state != null ? state.get() : following.stateAtStart();
        LoaderState now = following.state();
        LoaderState position = now.epoch() == stepped.epoch() && now.steps() == stepped.steps() ? now : stepped;
        state = () -> position;
        return position;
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

    private void requireNoRun() {
        if (run != null || !lock.isHeld()) {
            throw new IllegalStateException(
                    run == null
                            ? "These checkpoints are closed"
                            : "These checkpoints follow a run already; open them again for another");
        }
    }
}
