package dev.millrace.gpu;

import static java.util.Objects.requireNonNull;

import ai.djl.Model;
import dev.millrace.features.Features;
import dev.millrace.internal.Archive;
import dev.millrace.internal.StoredJson;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;

/** The stored form of a {@link TableModel}. */
final class Snapshots {
    private static final String KIND = "snapshot";
    private static final int FORMAT = 1;
    private static final String FEATURES = "features.json";
    private static final String WEIGHTS = "weights";

    private Snapshots() {}

    static void write(Path file, Features features, Model model) {
        try {
            Files.createDirectories(requireNonNull(file.toAbsolutePath().getParent()));
            Archive.write(
                    file,
                    file.resolveSibling("." + file.getFileName() + "." + UUID.randomUUID()),
                    StoredJson.document(KIND, FORMAT),
                    Map.of(FEATURES, Archive.ofText(features.toJson()), WEIGHTS, model.getBlock()::saveParameters));
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot write the snapshot " + file + ": " + e.getMessage(), e);
        }
    }

    static TableModel read(Path file, Function<Features, Model> architecture) {
        if (Files.isDirectory(file)) {
            throw new IllegalArgumentException(
                    file + " is a folder; give the file that save or snapshotTo wrote, such as model.zip");
        }
        try (Archive archive = Archive.open(file, KIND, FORMAT);
                DataInputStream weights = archive.read(WEIGHTS)) {
            Features features = Features.fromJson(archive.text(FEATURES));
            Model model = architecture.apply(features);
            try {
                return TableModel.of(features, Weights.read(model, weights));
            } catch (IOException | RuntimeException e) {
                model.close();
                throw e;
            }
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read the snapshot " + file + ": " + e, e);
        }
    }
}
