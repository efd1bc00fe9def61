package dev.millrace.loaders.internal.checkpoint;

import static java.util.Objects.requireNonNull;

import dev.millrace.loaders.Checkpoints;
import dev.millrace.spi.CheckpointStore;
import dev.millrace.spi.ConditionalStore;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** A temporary checkpoint folder that starts as a copy of a store, and whose changes go back there. */
public final class StoreMirror implements Mirror {

    private static final String FOLDER_PREFIX = "millrace-checkpoints-";

    /** A store may hold other files too, and none of its names may lead out of the folder. */
    private static final Pattern KEPT = Pattern.compile(
            "(failed-\\d+/)?(checkpoint-\\d+\\.zip(\\.damaged)?|journal-\\d+\\.log|start(-\\d+)?\\.json)|skips\\.json|model\\.zip(\\.\\d+\\.delta)?");

    private final CheckpointStore store;
    private final Path folder;
    private final Holding holding;
    private final Map<String, Version> stored = new HashMap<>();

    private record Version(
            long size, FileTime modified, @Nullable Object key) {
        static Version of(Path file) throws IOException {
            BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
            return new Version(attributes.size(), attributes.lastModifiedTime(), attributes.fileKey());
        }
    }

    private StoreMirror(CheckpointStore store, Holding holding, Path folder) {
        this.holding = holding;
        this.store = store;
        this.folder = folder;
    }

    /** Takes the store from any trainer that has it, or with {@code waits} after that one, and then copies it. */
    public static StoreMirror claim(CheckpointStore store, Duration lease, boolean waits) {
        try {
            Holding holding = store instanceof ConditionalStore conditional
                    ? FencedHolding.take(conditional, lease, waits)
                    : new TokenHolding(store);
            StoreMirror mirror = null;
            try {
                mirror = new StoreMirror(store, holding, Files.createTempDirectory(FOLDER_PREFIX));
                mirror.deleteAbandonedFolders();
                copy(holding, mirror.folder);
                mirror.stored.putAll(mirror.local());
                return mirror;
            } catch (IOException | RuntimeException e) {
                try (Holding failed = mirror == null ? holding : null;
                        StoreMirror unused = mirror) {
                    throw e;
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot use " + store + " for checkpoints: " + e, e);
        }
    }

    static boolean keeps(String name) {
        return KEPT.matcher(name).matches();
    }

    public static void download(CheckpointStore store, Path folder) {
        try {
            try (Stream<Path> present = Files.list(Files.createDirectories(folder))) {
                if (present.findAny().isPresent()) {
                    throw new IllegalArgumentException(
                            folder + " is not empty, so its files could be taken for the store's");
                }
            }
            if (store instanceof ConditionalStore conditional) {
                new StoreFollower(conditional, folder, name -> true).catchUp();
            } else {
                copy(store, folder);
            }
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot copy the checkpoints of " + store + ": " + e, e);
        }
    }

    private static void copy(CheckpointStore store, Path folder) throws IOException {
        for (String name : store.list().stream().filter(StoreMirror::keeps).toList()) {
            Path file = folder.resolve(name);
            Files.createDirectories(requireNonNull(file.getParent()));
            try (InputStream in = store.read(name)) {
                Files.copy(in, file);
            } catch (NoSuchFileException e) {
                if (store.list().contains(name)) {
                    throw e; // Otherwise a running trainer has just deleted an old file.
                }
            }
        }
    }

    @Override
    public void check() {
        holding.check();
    }

    @Override
    public Path folder() {
        return folder;
    }

    /** A checkpoint goes after the journal that leads to it, and nothing is deleted before the rest is stored. */
    @Override
    public synchronized void upload() {
        try {
            Map<String, Version> local = local();
            for (String name : local.keySet().stream()
                    .sorted(Comparator.comparing((String file) -> file.endsWith(".zip"))
                            .thenComparing(file -> file))
                    .toList()) {
                Version version = requireNonNull(local.get(name));
                if (!version.equals(stored.get(name))) {
                    try (InputStream in = openIfThere(folder.resolve(name))) {
                        if (in != null) {
                            holding.write(name, in, version.size);
                            stored.put(name, version);
                        }
                    }
                }
            }
            for (String name : stored.keySet().stream()
                    .filter(old -> !local.containsKey(old)
                            && !old.equals(Skips.FILE)) // Only a cleaner of temporary files deletes that.
                    .sorted()
                    .toList()) {
                holding.delete(name);
                stored.remove(name);
            }
            holding.commit();
        } catch (IOException e) {
            throw new UncheckedIOException(
                    "Cannot write to " + store + ", whose earlier checkpoints are intact: " + e, e);
        }
    }

    /** Training goes on meanwhile, and its journal may delete its oldest segment. */
    private static @Nullable InputStream openIfThere(Path file) throws IOException {
        try {
            return Files.newInputStream(file);
        } catch (NoSuchFileException e) {
            return null;
        }
    }

    private Map<String, Version> local() throws IOException {
        Map<String, Version> versions = new HashMap<>();
        for (Path file : filesIn(folder)) {
            String name = folder.relativize(file).toString().replace(File.separatorChar, '/');
            try {
                if (keeps(name)) {
                    versions.put(name, Version.of(file));
                }
            } catch (NoSuchFileException e) {
                versions.remove(name);
            }
        }
        return versions;
    }

    /** A trainer that was killed leaves its folder, with a lock that anybody can take. */
    private void deleteAbandonedFolders() throws IOException {
        Instant settled = Instant.now().minus(Duration.ofMinutes(1));
        try (DirectoryStream<Path> others =
                Files.newDirectoryStream(requireNonNull(folder.getParent()), FOLDER_PREFIX + "[0-9]*")) {
            for (Path other : others) {
                try {
                    if (Files.isDirectory(other, LinkOption.NOFOLLOW_LINKS)
                            && Files.getOwner(other).equals(Files.getOwner(folder))
                            && Files.getLastModifiedTime(other.resolve("lock"))
                                    .toInstant()
                                    .isBefore(settled)) {
                        FolderLock.take(other).close();
                        delete(other);
                    }
                } catch (IOException | IllegalStateException e) {
                    LoggerFactory.getLogger(Checkpoints.class).trace("{} is in use", other, e);
                }
            }
        }
    }

    @Override
    public void close() {
        holding.close();
        try {
            if (Files.exists(folder)) {
                delete(folder);
            }
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot delete " + folder + ": " + e, e);
        }
    }

    static void delete(Path root) throws IOException {
        for (Path file : filesIn(root)) {
            Files.delete(file);
        }
    }

    /** Each folder comes after its files. Unlike {@link Files#walk}, it does not mind if one goes meanwhile. */
    private static List<Path> filesIn(Path root) throws IOException {
        List<Path> all = new ArrayList<>();
        if (Files.isDirectory(root, LinkOption.NOFOLLOW_LINKS)) {
            try (DirectoryStream<Path> files = Files.newDirectoryStream(root)) {
                for (Path file : files) {
                    all.addAll(filesIn(file));
                }
            }
        }
        all.add(root);
        return all;
    }
}
