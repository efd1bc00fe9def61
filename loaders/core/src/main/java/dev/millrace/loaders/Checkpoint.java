package dev.millrace.loaders;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.features.Features;
import dev.millrace.internal.Archive;
import dev.millrace.loaders.internal.checkpoint.CheckpointFiles;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.ZipException;
import org.jspecify.annotations.Nullable;

/**
 * One saved moment of training: a loader's state and the user's named parts, such as weights. It is one zip file, in which
 * every entry has a checksum.
 */
public final class Checkpoint {
    private static final String FEATURES = "features.json";
    private static final String STATE = "state.json";
    private static final String PARTS = "parts/";

    private final Path file;
    private final CheckpointFiles.Stamp stamp;
    private final @Nullable Checkpoint base;
    private final LoaderState state;
    private final @Nullable Features features;
    private final Set<String> parts;

    /** Writes one part. */
    @FunctionalInterface
    public interface PartWriter {
        void write(DataOutputStream out) throws IOException;
    }

    /** Reads one part. */
    @FunctionalInterface
    public interface PartReader<T> {
        T read(DataInputStream in) throws IOException;
    }

    Checkpoint(
            Path file,
            CheckpointFiles.Stamp stamp,
            @Nullable Checkpoint base,
            LoaderState state,
            @Nullable Features features,
            Set<String> parts) {
        this.parts = Set.copyOf(parts);
        this.features = features;
        this.file = file;
        this.stamp = stamp;
        this.base = base;
        this.state = state;
    }

    /**
     * Opens a checkpoint file, and checks all of it. This takes no lock, so it works beside a running trainer.
     *
     * @throws UncheckedIOException if the file is damaged or cannot be read
     */
    public static Checkpoint open(Path file) {
        try (Archive archive = Archive.open(file, CheckpointFiles.KIND, CheckpointFiles.FORMAT)) {
            CheckpointFiles.Stamp stamp = CheckpointFiles.Stamp.of(archive.manifest(), file);
            Path base = CheckpointFiles.FILES.path(
                    requireNonNull(file.toAbsolutePath().getParent()), stamp.base());
            if (stamp.base() >= stamp.step() || (stamp.base() >= 0 && !Files.exists(base))) {
                throw new ZipException(
                        "it holds only the changes since " + base.getFileName() + ", which is not beside it");
            }
            return new Checkpoint(
                    file,
                    stamp,
                    stamp.base() < 0 ? null : open(base),
                    LoaderState.fromJson(archive.text(STATE)),
                    archive.has(FEATURES) ? Features.fromJson(archive.text(FEATURES)) : null,
                    archive.manifest()
                            .path("entries")
                            .valueStream()
                            .map(JsonNode::asText)
                            .filter(name -> name.startsWith(PARTS))
                            .map(name -> name.substring(PARTS.length()))
                            .collect(Collectors.toSet()));
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read the checkpoint " + file + ": " + e.getMessage(), e);
        }
    }

    /** Returns the number of training steps that it includes. */
    public long step() {
        return stamp.step();
    }

    /** Returns when it was taken. */
    public Instant time() {
        return stamp.time();
    }

    /** Returns this checkpoint, after any earlier ones whose parts have to be read first because it holds only changes. */
    public List<Checkpoint> withBases() {
        return base == null
                ? List.of(this)
                : Stream.concat(base.withBases().stream(), Stream.of(this)).toList();
    }

    /** Returns the loader's position. */
    public LoaderState state() {
        return state;
    }

    /** Returns the features that the loader was encoded by. */
    public Optional<Features> features() {
        return Optional.ofNullable(features);
    }

    public Path file() {
        return file;
    }

    /** Whether it has a part of this name. */
    public boolean has(String part) {
        return parts.contains(part);
    }

    /** Reads one of the parts that were saved, such as the weights, and returns what the reader returns. */
    public <T> T read(String part, PartReader<T> reader) {
        try (Archive archive = Archive.open(file, CheckpointFiles.KIND, CheckpointFiles.FORMAT);
                DataInputStream in = archive.read(PARTS + part)) {
            return reader.read(in);
        } catch (IOException e) {
            throw new UncheckedIOException(
                    "Cannot read " + part + " of the checkpoint " + file + ": " + e.getMessage(), e);
        }
    }

    /** Throws if the loader was encoded by other features than these. A model gives nonsense for another encoding, also of the same width. */
    public void checkFeatures(@Nullable Features used) {
        if (features != null && used != null && !features.equals(used)) {
            throw new IllegalArgumentException(
                    file
                            + " was trained with other features. Use the saved features, from Checkpoints.featuresIn, and do not fit again");
        }
    }

    boolean isExtendedBy(@Nullable Features used) {
        return features != null && used != null && used.isExtensionOf(features);
    }

    void write(Path temporary, Map<String, PartWriter> parts) throws IOException {
        Map<String, Archive.Writer> entries = new HashMap<>(Map.of(STATE, Archive.ofText(state.toJson())));
        parts.forEach((name, part) -> entries.put(PARTS + name, part::write));
        if (features != null) {
            entries.put(FEATURES, Archive.ofText(features.toJson()));
        }
        Archive.write(file, temporary, stamp.toManifest(), entries);
    }

    @Override
    public String toString() {
        return file.toString();
    }
}
