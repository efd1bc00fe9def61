package dev.millrace.gpu;

import ai.djl.Model;
import dev.millrace.features.Features;
import dev.millrace.features.Prediction;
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

/** Answers from a snapshot file that a trainer keeps replacing. Thread-safe; a request never sees half a swap. */
public final class ServedModel implements AutoCloseable {
    private final Path snapshot;
    private final Supplier<TableModel> load;
    private final ReentrantReadWriteLock lock = new ReentrantReadWriteLock();
    private TableModel current;
    private List<Object> version;

    private ServedModel(Path snapshot, Supplier<TableModel> load) {
        this.snapshot = snapshot;
        this.load = load;
        version = versionOf(snapshot);
        current = load.get();
    }

    /** Loads a snapshot of the default network, or of a TorchScript module. */
    public static ServedModel open(Path snapshot) {
        return new ServedModel(snapshot, () -> TableModel.load(snapshot));
    }

    public static ServedModel open(Path snapshot, Function<Features, Model> architecture) {
        return new ServedModel(snapshot, () -> TableModel.load(snapshot, architecture));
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
        List<Object> now = versionOf(snapshot);
        if (now.equals(version) || !current.model().getNDManager().isOpen()) {
            return false;
        }
        replace(load.get());
        version = now;
        return true;
    }

    @Override
    public synchronized void close() {
        replace(current);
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
