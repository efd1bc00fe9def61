package dev.millrace.gpu;

import static java.util.Objects.requireNonNull;

import ai.djl.Model;
import dev.millrace.features.Features;
import dev.millrace.features.Prediction;
import dev.millrace.gpu.internal.models.Snapshots;
import dev.millrace.loaders.internal.checkpoint.Mirror;
import dev.millrace.loaders.internal.checkpoint.StoreFollower;
import dev.millrace.spi.ConditionalStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Answers requests from a snapshot, which a trainer may keep replacing.
 *
 * <pre>{@code
 * ServedModel model = ServedModel.open(Path.of("ctr/model.zip"));
 * Prediction answer = model.predict(Map.of("user", "u2", "item", "i4"));
 * model.refresh(); // now and then
 * }</pre>
 *
 * <p>It is thread-safe. Each request is answered from one whole snapshot, also during a refresh.
 */
public final class ServedModel implements AutoCloseable {
    private final Path snapshot;
    private final Supplier<TableModel> load;
    private final ReentrantReadWriteLock lock = new ReentrantReadWriteLock();
    private final @Nullable StoreFollower store;
    private TableModel current;
    private List<Object> version;

    private ServedModel(
            Path snapshot, @Nullable Function<Features, Model> architecture, @Nullable StoreFollower store) {
        this.snapshot = snapshot;
        this.store = store;
        load = () -> Snapshots.read(snapshot, architecture);
        version = versionOf(snapshot);
        current = load.get();
    }

    /** Loads a snapshot of the default network, or of a TorchScript module. */
    public static ServedModel open(Path snapshot) {
        return new ServedModel(snapshot, null, null);
    }

    /** Loads a snapshot of a network of your own. {@code architecture} builds the untrained model. */
    public static ServedModel open(Path snapshot, Function<Features, Model> architecture) {
        return new ServedModel(snapshot, architecture, null);
    }

    /** Serves the snapshot that a trainer keeps {@linkplain TrainerBuilder#snapshotWithCheckpoints with its checkpoints}, from a temporary copy. */
    public static ServedModel open(ConditionalStore store) {
        return follow(store, null);
    }

    /** Like {@link #open(ConditionalStore)}, for a network of your own. */
    public static ServedModel open(ConditionalStore store, Function<Features, Model> architecture) {
        return follow(store, architecture);
    }

    private static ServedModel follow(ConditionalStore store, @Nullable Function<Features, Model> architecture) {
        try {
            Path snapshot = Files.createTempDirectory("millrace-served-").resolve(Mirror.SNAPSHOT);
            StoreFollower follower = new StoreFollower(
                    store, requireNonNull(snapshot.getParent()), name -> name.startsWith(Mirror.SNAPSHOT));
            try {
                follower.catchUp();
                if (!Files.exists(snapshot)) {
                    throw new IllegalStateException(
                            store + " has no snapshot yet; its trainer needs snapshotWithCheckpoints()");
                }
                return new ServedModel(snapshot, architecture, follower);
            } catch (IOException | RuntimeException e) {
                follower.discard();
                throw e;
            }
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read the snapshot in " + store + ": " + e, e);
        }
    }

    /** Predicts for a record, map or row. */
    public Prediction predict(Object row) {
        return predictAll(List.of(row)).get(0);
    }

    /** Predicts for many, all from one snapshot, which is far faster than a call for each. */
    public List<Prediction> predictAll(List<?> rows) {
        lock.readLock().lock();
        try {
            return current.predict(rows);
        } finally {
            lock.readLock().unlock();
        }
    }

    /** Swaps in the file's snapshot if it has changed, and returns whether it had. If it throws, the old one goes on serving. */
    public synchronized boolean refresh() {
        if (!current.model().getNDManager().isOpen()) {
            return false;
        }
        try {
            if (store != null) {
                store.catchUp();
            }
            boolean changed = versionOf(snapshot).equals(version)
                    && Snapshots.applyDeltas(snapshot, current.model(), lock.writeLock());
            List<Object> now = versionOf(snapshot);
            if (now.equals(version)) {
                return changed;
            }
            replace(load.get());
            version = now;
            return true;
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read the snapshot " + snapshot + ": " + e, e);
        }
    }

    @Override
    public synchronized void close() {
        replace(current);
        try {
            if (store != null) {
                store.discard();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void replace(TableModel next) {
        lock.writeLock().lock();
        try (TableModel old = current) {
            current = next;
        } finally {
            lock.writeLock().unlock();
        }
    }

    private static List<Object> versionOf(Path file) {
        try {
            BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
            return Arrays.asList(attributes.lastModifiedTime(), attributes.fileKey());
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read the snapshot " + file + ": " + e, e);
        }
    }
}
