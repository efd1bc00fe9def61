package dev.millrace.gpu.internal.saving;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.gpu.TableModel;
import dev.millrace.gpu.TrainerStatus;
import dev.millrace.gpu.internal.models.Snapshots;
import dev.millrace.gpu.internal.train.SavingSettings;
import dev.millrace.gpu.internal.train.TrainerSettings;
import dev.millrace.internal.Archive;
import dev.millrace.internal.Temporaries;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.zip.ZipException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the served snapshot up to date: whole or by deltas, and only with what the gate lets through. One offer ends before the next is made. */
final class Publisher {
    private static final Logger LOG = LoggerFactory.getLogger(OnlineTrainer.class);

    private static final String FEATURES = "featuresHash";

    private final TrainerSettings settings;
    private final SavingSettings how;
    private final Path file;
    private final Runnable upload;
    private final AtomicLong published = new AtomicLong();
    private final AtomicLong refused = new AtomicLong();
    private final AtomicBoolean forced = new AtomicBoolean();
    private volatile @Nullable String objection;
    private Trial.Published served = Trial.Published.NONE;
    private String series = "";
    private double restoredLoss = Double.NaN;

    /** The gate then has no model to compare with. */
    private boolean isDamaged;

    /** The sizes of the served snapshot and its deltas. Empty if the next must be whole. */
    private final List<Long> sizes = new ArrayList<>();

    record Offer(long step, boolean isDelta, List<RecentRows.Scored> recent, boolean isJudged) {}

    Publisher(TrainerSettings settings, Path file, Runnable upload) {
        this.settings = settings;
        how = settings.saving();
        this.file = file;
        this.upload = upload;
    }

    /** Returns the restored model if it is to be served at once. The file may be from a later checkpoint that is gone, or from an earlier one. */
    Optional<Offer> open(boolean resumed, long step, double recentLoss) {
        restoredLoss = recentLoss;
        Snapshots.claim(file, settings.model(), resumed);
        boolean hasOtherFeatures = false;
        try {
            Temporaries.removeAll(candidate());
            Files.deleteIfExists(candidate());
            if (Files.exists(file)) {
                JsonNode manifest = Snapshots.mend(file);
                served = Trial.Published.in(manifest);
                hasOtherFeatures = manifest.path(FEATURES).asInt(featuresHash()) != featuresHash();
            }
        } catch (ZipException | EOFException e) {
            LOG.warn("{} is damaged", file);
            isDamaged = true;
            served = Trial.Published.in(Snapshots.notesOfDamaged(file));
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot use the snapshot " + file + ": " + e, e);
        }
        // A gate may have refused this very model, unless training has been taken back to it. Nor can it score other
        // features.
        boolean hasPassed = step < served.step() || (isDamaged && step == served.step());
        return step > 0 && (how.gate() == null || hasPassed || hasOtherFeatures)
                ? Optional.of(new Offer(step, false, List.of(), false))
                : Optional.empty();
    }

    /** Returns nothing if the gate has too few new rows to judge by. */
    Optional<Offer> offer(long step, RecentRows rows, boolean mayBeDelta) {
        boolean isJudged = !forced.getAndSet(false) && how.gate() != null;
        List<RecentRows.Scored> recent = rows.after(served.step());
        return isJudged && recent.isEmpty()
                ? Optional.empty()
                : Optional.of(new Offer(step, mayBeDelta && Saver.isWorthAnotherDelta(sizes), recent, isJudged));
    }

    void force() {
        forced.set(true);
    }

    boolean isForced() {
        return forced.get();
    }

    void publish(Offer offer, Archive.Writer weights) {
        Trial.Losses own = Trial.Losses.of(offer.recent, RecentRows.Scored::loss);
        // One that the operator insists on has no record to be held to.
        Trial.Published next = offer.isJudged
                ? new Trial.Published(offer.step, own.mean(), own.spread())
                : offer.step < served.step() || (isDamaged && offer.step == served.step())
                        ? new Trial.Published(offer.step, restoredLoss, served.spread())
                        : new Trial.Published(offer.step, Double.NaN, Double.NaN);
        String name = offer.isDelta ? series : UUID.randomUUID().toString();
        Consumer<ObjectNode> notes = manifest -> {
            Snapshots.series(manifest, name);
            next.noteIn(manifest.put(FEATURES, featuresHash()));
        };
        try {
            try {
                if (offer.isDelta) {
                    Snapshots.writeDelta(candidate(), weights, notes);
                } else {
                    Snapshots.write(candidate(), requireNonNull(settings.features()), settings.model(), weights, notes);
                }
                objection = offer.isJudged ? objectionTo(offer, own) : null;
                if (objection != null) {
                    LOG.warn("The model of step {} is not published: {}", offer.step, objection);
                    refused.incrementAndGet();
                    sizes.clear(); // Its changes reach no reader.
                    return;
                }
                install(offer.isDelta);
            } finally {
                Files.deleteIfExists(candidate());
            }
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot write the snapshot " + file + ": " + e, e);
        }
        upload.run();
        isDamaged = false;
        series = name;
        served = next;
        published.incrementAndGet();
    }

    private @Nullable String objectionTo(Offer offer, Trial.Losses own) {
        return isDamaged
                ? file
                        + " is damaged, so there is nothing to compare with. If the model is sound, call publishNext(), or start the command with --publish-now"
                : requireNonNull(how.gate()).objection(trial(offer, own)).orElse(null);
    }

    private void install(boolean isDelta) throws IOException {
        long size = Files.size(candidate());
        Files.move(candidate(), isDelta ? Snapshots.deltaOf(file, sizes.size()) : file, StandardCopyOption.ATOMIC_MOVE);
        if (!isDelta) {
            sizes.clear();
            for (int number = Saver.MOST_DELTAS; number > 0 && (how.deltas() || series.isEmpty()); number--) {
                Files.deleteIfExists(Snapshots.deltaOf(file, number));
            }
        }
        sizes.add(size);
    }

    private Trial trial(Offer offer, Trial.Losses own) {
        Trial.Losses ofServed = Trial.Losses.of(offer.recent, batch -> Double.NaN);
        if (Files.exists(file)) {
            try (TableModel model = Snapshots.read(file, how.architecture())) {
                ofServed = Trial.Losses.of(
                        offer.recent,
                        batch -> Trial.lossOf(
                                model, batch.rows(), settings.config().getLossFunction()));
            }
        }
        return new Trial(offer.step, own, ofServed, served, () -> load(offer));
    }

    private TableModel load(Offer offer) {
        TableModel model = Snapshots.read(offer.isDelta ? file : candidate(), how.architecture());
        try {
            if (offer.isDelta) {
                Snapshots.applyDelta(candidate(), model.model(), new ReentrantLock());
            }
            return model;
        } catch (IOException e) {
            model.close();
            throw new UncheckedIOException(e);
        }
    }

    private int featuresHash() {
        return requireNonNull(settings.features()).hashCode();
    }

    private Path candidate() {
        return file.resolveSibling("." + file.getFileName() + ".candidate");
    }

    TrainerStatus.Snapshots status() {
        return new TrainerStatus.Snapshots(published.get(), refused.get(), Optional.ofNullable(objection));
    }
}
