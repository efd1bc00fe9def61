package dev.millrace.gpu.internal.models;

import static java.util.Objects.requireNonNull;

import ai.djl.Model;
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
import java.nio.file.Path;
import java.util.Map;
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

    private Snapshots() {}

    public static void write(Path file, Features features, Model model, Archive.Writer weights) {
        ObjectNode manifest = StoredJson.document(KIND, FORMAT).put(LINEAGE, new History(model).lineage());
        Networks.describe(model.getBlock(), manifest);
        try {
            Files.createDirectories(requireNonNull(file.toAbsolutePath().getParent()));
            Archive.write(
                    file,
                    Temporaries.beside(file),
                    manifest,
                    Map.of(FEATURES, Archive.ofText(features.toJson()), WEIGHTS, weights));
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot write the snapshot " + file + ": " + e.getMessage(), e);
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
