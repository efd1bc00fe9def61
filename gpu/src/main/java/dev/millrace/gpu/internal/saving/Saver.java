package dev.millrace.gpu.internal.saving;

import static java.util.Objects.requireNonNull;

import dev.millrace.gpu.TrainerStatus;
import dev.millrace.gpu.internal.djl.Copy;
import dev.millrace.gpu.internal.djl.Saving;
import dev.millrace.gpu.internal.models.Blocks;
import dev.millrace.gpu.internal.train.SavingSettings;
import dev.millrace.gpu.internal.train.TrainerSettings;
import dev.millrace.gpu.internal.train.TrainingState;
import dev.millrace.internal.Threads;
import dev.millrace.loaders.Checkpoint;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.internal.checkpoint.Mirror;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Takes a checkpoint between two steps, and then offers its model as a snapshot. Call it while no step runs. */
public final class Saver implements AutoCloseable {
    static final int MOST_DELTAS = 30;

    /** Below this, one that is due by steps is on disk when its step ends. */
    private static final long WORTH_A_COPY = 16 << 20;

    private final SavingSettings how;
    private final Checkpoints checkpoints;
    private final TrainingState state;
    private final boolean hasDeltas;
    private final @Nullable Publisher publisher;
    private final Threads threads = new Threads("checkpoint");
    private final Consumer<Throwable> onFailure;
    public final RecentRows recent = new RecentRows();
    private CompletableFuture<?> writing = CompletableFuture.completedFuture(true);
    private long savedStep;
    private final Map<String, Copy> copies = new HashMap<>();

    /** Why a checkpoint is taken. */
    public enum Occasion {
        STEPS,
        TIME,
        END
    }

    /** {@code onFailure} hears of a save that fails in the background. */
    public Saver(
            TrainerSettings settings, Checkpoints checkpoints, TrainingState state, Consumer<Throwable> onFailure) {
        how = settings.saving();
        this.checkpoints = checkpoints;
        this.state = state;
        this.onFailure = onFailure;
        hasDeltas = how.deltas() && Blocks.hasTables(settings.model().getBlock());
        // With extended features it saves before its first step, like a new model, so that replays have a start.
        savedStep = checkpoints
                .latest()
                .filter(latest -> settings.features() == null
                        || latest.features().map(settings.features()::equals).orElse(true))
                .map(Checkpoint::step)
                .orElse(-1L);

        Publisher snapshots = how.snapshot() == null
                ? null
                : new Publisher(settings, how.snapshot().apply(checkpoints.folder()), checkpoints::storeSnapshot);
        if (snapshots != null) {
            snapshots
                    .open(
                            checkpoints.latest().isPresent(),
                            state.scores.steps(),
                            state.scores.recent().getOrDefault("loss", Double.NaN))
                    .ifPresent(offer -> snapshots.publish(offer, served(offer)::write));
        }
        publisher = snapshots;
    }

    /** Returns the step of the last checkpoint that was begun, or -1. */
    public long savedStep() {
        return savedStep;
    }

    public boolean isWriting() {
        return !writing.isDone();
    }

    /** Whether there is anything to save, when the time has come. */
    public boolean hasNews() {
        return savedStep >= 0
                && !isWriting()
                && (checkpoints.hasMoved() || (publisher != null && publisher.isForced()));
    }

    public void save(Occasion occasion) {
        await();
        state.checkFinite();
        Checkpoints.Moment moment = checkpoints.moment();
        long step = state.scores.steps();
        List<Long> sizes = checkpoints.latest().stream()
                .flatMap(latest -> latest.withBases().stream())
                .map(each -> each.file().toFile().length())
                .toList();
        boolean isDelta = hasDeltas && savedStep > 0 && step > savedStep && isWorthAnotherDelta(sizes);
        // An untrained model is never served.
        Publisher.Offer offer = publisher == null || step == 0
                ? null
                : publisher
                        .offer(step, recent, hasDeltas && !state.servesBest())
                        .orElse(null);
        Map<String, Checkpoint.PartWriter> parts =
                state.parts(hasDeltas ? new Saving(Saving.Series.CHECKPOINTS, isDelta) : null);
        Checkpoint.PartWriter served = offer == null || !(hasDeltas || state.servesBest()) ? null : served(offer);
        long size = sizes.stream().mapToLong(Long::longValue).max().orElse(Long.MAX_VALUE);
        savedStep = step;
        if (occasion == Occasion.END
                || (occasion == Occasion.STEPS && size < WORTH_A_COPY)
                || size > how.largestCopy() / (served == null ? 1 : 2)) {
            write(moment, isDelta, parts, offer, served);
            return;
        }
        parts.replaceAll((name, part) ->
                copies.computeIfAbsent(name, unused -> new Copy()).fill(part));
        Checkpoint.PartWriter servedCopy = served == null
                ? null
                : copies.computeIfAbsent(Mirror.SNAPSHOT, unused -> new Copy()).fill(served);
        writing = CompletableFuture.runAsync(
                () -> {
                    try {
                        write(moment, isDelta, parts, offer, servedCopy);
                    } catch (RuntimeException | Error e) {
                        onFailure.accept(e);
                        throw e;
                    }
                },
                task -> threads.newThread(task).start());
    }

    /** Takes the sizes of a whole file and of its deltas. Reading them all must stay cheaper than one and a half whole ones. */
    static boolean isWorthAnotherDelta(List<Long> sizes) {
        return !sizes.isEmpty()
                && sizes.size() <= MOST_DELTAS
                && 2 * sizes.stream().skip(1).mapToLong(Long::longValue).sum() < sizes.get(0);
    }

    private Checkpoint.PartWriter served(Publisher.Offer offer) {
        return out -> state.writeServed(out, hasDeltas ? new Saving(Saving.Series.SNAPSHOTS, offer.isDelta()) : null);
    }

    /** {@code served} is null if it is the checkpoint's own weights. */
    private void write(
            Checkpoints.Moment moment,
            boolean isDelta,
            Map<String, Checkpoint.PartWriter> parts,
            Publisher.@Nullable Offer offer,
            Checkpoint.@Nullable PartWriter served) {
        var unused = isDelta ? moment.saveChanges(parts) : moment.save(parts);
        if (offer != null) {
            requireNonNull(publisher)
                    .publish(offer, requireNonNull(served != null ? served : parts.get(TrainingState.WEIGHTS))::write);
        }
    }

    /** Waits for the checkpoint that is being written, and throws if that failed. */
    public void await() {
        try {
            writing.join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw (RuntimeException) requireNonNull(e.getCause());
        }
    }

    /** Like {@link #await}, for a caller that has a failure of its own to report. */
    public void settle() {
        writing.exceptionally(reported -> null).join();
    }

    public void publishNext() {
        if (publisher == null) {
            throw new IllegalStateException("This trainer writes no snapshots");
        }
        publisher.force();
    }

    public TrainerStatus.Snapshots snapshots() {
        return publisher == null ? new TrainerStatus.Snapshots(0, 0, Optional.empty()) : publisher.status();
    }

    @Override
    public void close() {
        settle();
        threads.close();
        copies.values().forEach(Copy::free);
    }
}
