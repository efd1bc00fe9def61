package dev.millrace.gpu;

import ai.djl.Model;
import ai.djl.training.TrainingConfig;
import ai.djl.training.listener.EarlyStoppingListener.EarlyStoppedException;
import dev.millrace.gpu.internal.device.BatchOnDevice;
import dev.millrace.gpu.internal.device.DeviceRun;
import dev.millrace.gpu.internal.saving.Saver;
import dev.millrace.gpu.internal.saving.Watch;
import dev.millrace.gpu.internal.train.Learner;
import dev.millrace.gpu.internal.train.TrainerSettings;
import dev.millrace.gpu.internal.train.TrainingLoop;
import dev.millrace.internal.Threads;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.Checkpoint;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Journal;
import dev.millrace.loaders.Run;
import dev.millrace.loaders.internal.run.OpenRun;
import dev.millrace.rows.DataException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Trains any DJL model from a loader, and survives crashes with every record in the model exactly once. Each batch is scored
 * before it is learned.
 *
 * <pre>{@code
 * try (var trainer = OnlineTrainer.of(model, config).inputs("features").labels("label").open(folder)) {
 *     trainer.train(loader);
 * }
 * }</pre>
 *
 * <p>A checkpoint holds the weights, the optimizer's state, the counters and metrics, and the loader's position with its
 * vocabularies. Opening the folder again restores the latest. The engine's random generator is seeded anew for each step, so
 * that dropout repeats too.
 */
public final class OnlineTrainer implements AutoCloseable {
    private final TrainerSettings settings;
    private final Checkpoints checkpoints;
    private final Learner learner;
    private final Saver saver;
    private final Watch watch;
    /** Held for a step and for a save, so that the clock's thread never saves half a step. */
    private final ReentrantLock lock = new ReentrantLock(true);

    private volatile @Nullable Run run;
    private volatile boolean stopping;
    private volatile @Nullable Throwable failedSave;

    /** The weights are not those of the position, so they must not be saved. */
    private boolean broken;

    private OnlineTrainer(TrainerSettings settings, Checkpoints checkpoints, Learner learner) {
        this.settings = settings;
        this.checkpoints = checkpoints;
        this.learner = learner;
        saver = new Saver(settings, checkpoints, learner.state, this::failInBackground);
        watch = new Watch(settings, checkpoints, learner.state, saver, lock);
    }

    /** Starts describing a trainer. {@code config} has the loss, the optimizer, any evaluators, and one device. */
    public static TrainerBuilder of(Model model, TrainingConfig config) {
        return new TrainerBuilder(model, config);
    }

    static OnlineTrainer open(TrainerSettings settings, Checkpoints checkpoints) {
        Learner learner = null;
        try {
            learner = new Learner(settings, checkpoints.latest().orElse(null), false);
            return new OnlineTrainer(settings, checkpoints, learner);
        } catch (RuntimeException | Error e) {
            try (checkpoints;
                    Learner opened = learner) {
                throw e;
            }
        }
    }

    /** Returns the checkpoint that was saved or restored last. */
    public Optional<Checkpoint> checkpoint() {
        return checkpoints.latest();
    }

    /** Returns how training is going. Any thread may call it, and none waits for long. */
    public TrainerStatus status() {
        return watch.status();
    }

    /** Publishes the next checkpoint's model whatever the gate says, as is right once the data has really changed. Any thread may call it. */
    public void publishNext() {
        saver.publishNext();
    }

    /** Returns the sums of {@link TrainerBuilder#counters} so far. Call it on the training thread, or while none trains. */
    public Map<String, Long> counters() {
        return learner.state.scores.counters();
    }

    /** Trains for one epoch, which for an endless source is until {@link #stop}. */
    public TrainingProgress train(DataLoader loader) {
        return train(loader, 1);
    }

    /**
     * Trains from the latest checkpoint until this many epochs are done in all, or until {@link #stop}, and saves. If it throws,
     * it saves nothing more. It can be called once. What a topic has gained since the checkpoint is always trained, however many epochs are done, unless a validation every so many steps has stopped training.
     *
     * @throws DataException naming a row that the model cannot learn, unless the loader's policy for bad records takes it
     * @throws IllegalStateException if a loss or gradient is not finite and no row is to blame. Both name the step for {@link Journal#batches}
     */
    public TrainingProgress train(DataLoader loader, long epochs) {
        settings.checkRanks(loader);
        Run resumed = checkpoints.resume(settings.encoded(loader));
        try (DeviceRun batches = learner.batchesOf(loader, resumed);
                Threads clock = new Threads("checkpoint")) {
            run = resumed;
            clock.newThread(this::saveOnTime).start();
            watch.begin(resumed, learner, loader.length().isUnbounded(), clock);
            long first = resumed.state().epoch();
            boolean mayGrow = OpenRun.of(resumed).plan().input().mayGrow();
            learner.resumeOn(mayGrow);
            long end = mayGrow && epochs > 0 ? Math.max(epochs, first + 1) : epochs;
            for (long epoch = first; epoch < end && !stopping && !learner.hasLostPatience(); epoch++) {
                long number = epoch;
                locked(() -> learner.validateBefore(number));
                trainEpoch(batches);
            }
            Throwable failure = failedSave;
            if (failure instanceof Error error) {
                throw error;
            }
            if (failure != null) {
                throw (RuntimeException) failure;
            }
            locked(this::finish);
            return learner.reportEnd(resumed);
        } catch (EarlyStoppedException e) { // DJL's way for a listener to end training that has gone well.
            locked(this::finish);
            throw e;
        } finally {
            locked(saver::settle);
            watch.end();
        }
    }

    /** Makes {@link #train} save and return after the step that it is in. Any thread may call it, such as a shutdown hook. */
    public void stop() {
        stopping = true;
        Run current = run;
        if (current != null) {
            current.stopEpoch();
        }
    }

    /** Unlocks the folder and frees the optimizer's state. The model stays the caller's, with the trained weights. */
    @Override
    public void close() {
        locked(() -> {
            try (checkpoints;
                    learner) {
                saver.close();
            }
        });
    }

    private void finish() {
        if (!stopping && !broken) {
            learner.validateAtEnd();
        }
        save(Saver.Occasion.END);
        // The checkpoint must keep the weights that go with its position.
        broken |= learner.restoreBest();
    }

    private void trainEpoch(DeviceRun batches) {
        TrainingLoop.of(settings.accumulate(), () -> stopping, this::step).epoch(learner, batches);
        if (!stopping && !learner.hasLostPatience()) {
            locked(checkpoints::catchUp);
            learner.endEpoch();
        }
    }

    private boolean step(List<BatchOnDevice> batches) {
        long number = learner.state.scores.steps() + 1;
        locked(() -> {
            keepingFailure(number, batches, () -> learner.prepare(batches));
            if (saver.savedStep() < 0) {
                save(Saver.Occasion.END); // The untrained model, from which the first steps can be replayed.
            }
            keepingFailure(
                    number, batches, () -> learner.step(number, batches, () -> checkpoints.step(hosts(batches))));
            watch.afterStep();
            learner.validateAfterStep();
            if (learner.state.scores.steps() - saver.savedStep()
                    >= settings.saving().everySteps()) {
                save(Saver.Occasion.STEPS);
            }
        });
        return learner.state.scores.steps() == number;
    }

    /** If this part of a step throws, nothing more is saved, and the step is kept where a restart leaves it. */
    private void keepingFailure(long number, List<BatchOnDevice> batches, Runnable part) {
        broken = true;
        try {
            part.run();
            broken = false;
        } catch (EarlyStoppedException e) {
            broken = false; // Listeners hear of a step once it is whole.
            throw e;
        } catch (RuntimeException e) {
            try {
                saver.settle();
                checkpoints.fail(hosts(batches));
            } catch (RuntimeException notKept) {
                e.addSuppressed(notKept);
                throw e;
            }
            String advice = "Journal.in(folder).batches(loader, " + number + ") returns the rows of that step";
            if (e instanceof DataException data) {
                throw data.advising(advice);
            }
            throw e.getClass() == IllegalStateException.class
                    ? new IllegalStateException(e.getMessage() + ". " + advice, e)
                    : e;
        }
    }

    private static List<Batch> hosts(List<BatchOnDevice> batches) {
        return batches.stream().map(BatchOnDevice::host).toList();
    }

    /** On a thread of its own, so that what was learned is saved even while the source is quiet. */
    private void saveOnTime() {
        try {
            while (true) {
                Thread.sleep(settings.saving().everyTime().toMillis());
                lock.lockInterruptibly();
                try {
                    if (saver.hasNews()) {
                        save(Saver.Occasion.TIME);
                    }
                } finally {
                    lock.unlock();
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (RuntimeException | Error e) {
            failInBackground(e);
        }
    }

    private void failInBackground(Throwable failure) {
        failedSave = failure;
        stop();
    }

    private void save(Saver.Occasion occasion) {
        if (learner.state.inputShapes != null && !broken) {
            saver.save(occasion);
        }
    }

    private void locked(Runnable action) {
        lock.lock();
        try {
            action.run();
        } finally {
            lock.unlock();
        }
    }
}
