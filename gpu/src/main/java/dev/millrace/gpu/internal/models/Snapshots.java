package dev.millrace.gpu.internal.models;

import static java.util.Objects.requireNonNull;

import ai.djl.Model;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.features.Features;
import dev.millrace.gpu.TableModel;
import dev.millrace.gpu.internal.djl.Weights;
import dev.millrace.internal.Archive;
import dev.millrace.internal.StoredJson;
import dev.millrace.internal.Temporaries;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.zip.ZipException;
import org.jspecify.annotations.Nullable;

/** The stored form of a {@link TableModel}. */
public final class Snapshots {
    private static final String KIND = "snapshot";
    private static final int FORMAT = 1;
    private static final String FEATURES = "features.json";
    private static final String WEIGHTS = "weights";
    private static final String LINEAGE = "lineage";
    private static final String CHANGES = "delta of a snapshot";
    private static final String SERIES = "series";
    private static final String MODEL_SERIES = "millrace.series";
    private static final String MODEL_DELTAS = "millrace.deltas";

    private Snapshots() {}

    public static void write(Path file, Features features, Model model, Archive.Writer weights) {
        write(file, features, model, weights, manifest -> {});
    }

    public static void write(
            Path file, Features features, Model model, Archive.Writer weights, Consumer<ObjectNode> notes) {
        ObjectNode manifest = StoredJson.document(KIND, FORMAT).put(LINEAGE, new History(model).lineage());
        Networks.describe(model.getBlock(), manifest);
        notes.accept(manifest);
        write(file, manifest, Map.of(FEATURES, Archive.ofText(features.toJson()), WEIGHTS, weights));
    }

    /** Writes weights whose tables have only the rows that changed. The notes must name the {@link #series}. */
    public static void writeDelta(Path file, Archive.Writer weights, Consumer<ObjectNode> notes) {
        ObjectNode manifest = StoredJson.document(CHANGES, FORMAT);
        notes.accept(manifest);
        write(file, manifest, Map.of(WEIGHTS, weights));
    }

    /** Notes the name that a snapshot shares with its deltas. */
    public static void series(ObjectNode manifest, String name) {
        manifest.put(SERIES, name);
    }

    private static void write(Path file, ObjectNode manifest, Map<String, Archive.Writer> parts) {
        try {
            Files.createDirectories(requireNonNull(file.toAbsolutePath().getParent()));
            Archive.write(file, Temporaries.beside(file), manifest, parts);
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot write the snapshot " + file + ": " + e.getMessage(), e);
        }
    }

    /** They are numbered from 1. */
    public static Path deltaOf(Path file, int number) {
        return file.resolveSibling(file.getFileName() + "." + number + ".delta");
    }

    /** Checks a snapshot, deletes its deltas from the first that is damaged, and returns the manifest of the last file that counts. */
    public static JsonNode mend(Path file) throws IOException {
        JsonNode latest;
        try (Archive archive = Archive.open(file, KIND, FORMAT)) {
            latest = archive.manifest();
        }
        boolean isBroken = false;
        for (int number = 1; Files.exists(deltaOf(file, number)); number++) {
            try (Archive delta = Archive.open(deltaOf(file, number), CHANGES, FORMAT)) {
                latest = !isBroken && delta.manifest().path(SERIES).equals(latest.path(SERIES))
                        ? delta.manifest()
                        : latest;
            } catch (ZipException | EOFException e) {
                isBroken = true;
            }
            if (isBroken) {
                Files.delete(deltaOf(file, number));
            }
        }
        return latest;
    }

    /** Returns the manifest of a damaged snapshot, or an empty one if that is lost too. */
    public static JsonNode notesOfDamaged(Path file) {
        try {
            return Archive.manifestOf(file, KIND, FORMAT);
        } catch (IOException | RuntimeException lost) {
            return StoredJson.document(KIND, FORMAT);
        }
    }

    /** Gives a model that was read from this file the deltas that it lacks, each while holding the lock. Returns whether there were any. */
    public static boolean applyDeltas(Path file, Model model, Lock lock) throws IOException {
        int before = Integer.parseInt(model.getProperty(MODEL_DELTAS, "0"));
        int applied = before;
        while (applyDelta(deltaOf(file, applied + 1), model, lock)) {
            model.setProperty(MODEL_DELTAS, Integer.toString(++applied));
        }
        return applied > before;
    }

    /** Returns false if it is not there, or goes with another snapshot. */
    public static boolean applyDelta(Path delta, Model model, Lock lock) throws IOException {
        try (Archive archive = Archive.open(delta, CHANGES, FORMAT);
                DataInputStream weights = archive.read(WEIGHTS)) {
            if (!archive.manifest().path(SERIES).asText().equals(model.getProperty(MODEL_SERIES))) {
                return false;
            }
            lock.lock();
            try {
                Weights.read(model, weights);
                return true;
            } finally {
                lock.unlock();
            }
        } catch (NoSuchFileException e) {
            return false;
        }
    }

    /**
     * Makes a file the one trainer's that is to keep replacing it, and removes what a killed one left beside it.
     *
     * @param resumed whether the model came from a checkpoint, which can mend a damaged snapshot
     * @throws IllegalStateException if it holds another model, which may well be serving
     */
    public static void claim(Path file, Model model, boolean resumed) {
        try {
            if (Files.exists(file) && !isOf(file, model, resumed)) {
                throw new IllegalStateException(
                        "%s holds another model, which this one would replace. Go on in that model's checkpoint folder, start from TableModel.load of the file, choose another file, or delete it"
                                .formatted(file));
            }
            Temporaries.removeAll(file);
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot use the snapshot " + file + ": " + e, e);
        }
    }

    private static boolean isOf(Path file, Model model, boolean ifDamaged) throws IOException {
        try (Archive archive = Archive.open(file, KIND, FORMAT)) {
            return lineageOf(archive).equals(new History(model).lineage());
        } catch (ZipException | EOFException e) {
            return ifDamaged || Files.size(file) == 0;
        }
    }

    private static String lineageOf(Archive archive) {
        return archive.manifest().path(LINEAGE).asText(History.UNKNOWN_LINEAGE);
    }

    /** With no architecture, it must be one that the snapshot names. */
    public static TableModel read(Path file, @Nullable Function<Features, Model> architecture) {
        if (Files.isDirectory(file)) {
            throw new IllegalArgumentException(
                    file + " is a folder; give the file that save or snapshotTo wrote, such as model.zip");
        }
        try (Archive archive = Archive.open(file, KIND, FORMAT);
                DataInputStream weights = archive.read(WEIGHTS)) {
            Features features = Features.fromJson(archive.text(FEATURES));
            Model model =
                    architecture != null ? architecture.apply(features) : Networks.named(archive.manifest(), features);
            try {
                History history = new History(Weights.read(model, weights));
                if (architecture == null) {
                    Networks.freezeAsSaved(model.getBlock());
                }
                history.descendsFrom(lineageOf(archive));
                history.learnsFrom(features);
                model.setProperty(MODEL_SERIES, archive.manifest().path(SERIES).asText());
                applyDeltas(file, model, new ReentrantLock());
                return TableModel.of(features, model);
            } catch (IOException | RuntimeException e) {
                model.close();
                if (architecture == null && e instanceof IllegalArgumentException) {
                    throw new IllegalArgumentException(
                            file
                                    + " holds a network of your own; load it with a function that builds that network from the features",
                            e);
                }
                throw e;
            }
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read the snapshot " + file + ": " + e, e);
        }
    }
}
