package dev.millrace.gpu.internal.saving;

import dev.millrace.features.Drift;
import dev.millrace.features.DriftMonitor;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.gpu.TrainerStatus;
import dev.millrace.gpu.internal.train.Learner;
import dev.millrace.gpu.internal.train.TrainerSettings;
import dev.millrace.gpu.internal.train.TrainingState;
import dev.millrace.loaders.Checkpoint;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.Run;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Looks on while a trainer runs: it feeds the drift monitor and the gate, and tells listeners how things stand. */
public final class Watch {
    private static final Logger LOG = LoggerFactory.getLogger(OnlineTrainer.class);
    private static final long INTERVAL_MILLIS = 1000;
    private static final long PATIENCE_MILLIS = 100;

    private final TrainerSettings settings;
    private final Checkpoints checkpoints;
    private final TrainingState state;
    private final Saver saver;
    private final Lock betweenSteps;
    private final List<Drift> begun = new ArrayList<>();
    private volatile @Nullable Run run;
    private volatile Learned learned = new Learned(0, 0, Map.of(), List.of());

    /** What only the holder of the trainer's lock may read. */
    private record Learned(long steps, long rows, Map<String, Double> metrics, List<Drift> drift) {}

    public Watch(
            TrainerSettings settings, Checkpoints checkpoints, TrainingState state, Saver saver, Lock betweenSteps) {
        this.settings = settings;
        this.checkpoints = checkpoints;
        this.state = state;
        this.saver = saver;
        this.betweenSteps = betweenSteps;
    }

    /** Stored rows do not drift, so those are only watched for a listener. */
    public void begin(Run started, Learner learner, boolean isLive, ThreadFactory threads) {
        run = started;
        DriftMonitor drift = isLive || !settings.driftListeners().isEmpty() ? state.drift : null;
        boolean isGated = settings.saving().gate() != null;
        if (drift != null || isGated) {
            learner.onScored((rows, loss) -> {
                if (isGated) {
                    saver.recent.add(state.scores.steps(), rows, loss);
                }
                if (drift != null) {
                    begun.addAll(drift.add(rows, loss));
                }
            });
        }
        if (!settings.watchers().isEmpty()) {
            threads.newThread(this::reportOnTime).start();
        }
    }

    public void afterStep() {
        while (!begun.isEmpty()) {
            Drift drift = begun.remove(0);
            LOG.warn("At step {}, {}", state.scores.steps(), drift);
            settings.driftListeners().forEach(listener -> listener.accept(drift));
        }
    }

    public void end() {
        if (run != null && !settings.watchers().isEmpty()) {
            report();
        }
    }

    public TrainerStatus status() {
        try {
            if (betweenSteps.tryLock() || betweenSteps.tryLock(PATIENCE_MILLIS, TimeUnit.MILLISECONDS)) {
                try {
                    learned = new Learned(
                            state.scores.steps(),
                            state.scores.rows(),
                            state.scores.recent(),
                            state.drift == null ? List.of() : state.drift.latest());
                } finally {
                    betweenSteps.unlock();
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        Learned last = learned;
        Run current = run;
        return new TrainerStatus(
                last.steps,
                last.rows,
                last.metrics,
                current == null ? OptionalLong.empty() : current.stats().lag(),
                checkpoints.latest().map(Checkpoint::time),
                saver.snapshots(),
                last.drift);
    }

    private void reportOnTime() {
        try {
            while (true) {
                Thread.sleep(INTERVAL_MILLIS);
                report();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Training matters more than its chart. */
    private synchronized void report() {
        TrainerStatus status = status();
        for (Consumer<TrainerStatus> watcher : settings.watchers()) {
            try {
                watcher.accept(status);
            } catch (RuntimeException e) {
                LOG.warn("A listener to the trainer's status failed", e);
            }
        }
    }
}
