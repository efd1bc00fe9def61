package dev.millrace.loaders.internal.checkpoint;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.loaders.Checkpoints;
import dev.millrace.spi.CheckpointStore;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/** A temporary checkpoint folder that starts as a copy of a store, and whose changes go back there. */
public final class StoreMirror implements Mirror {
    private static final String OWNER = "owner";
    private static final String FOLDER_PREFIX = "millrace-checkpoints-";

    /** A store may hold other files too, and none of its names may lead out of the folder. */
    private static final Pattern KEPT =
            Pattern.compile("(failed-\\d+/)?(checkpoint-\\d+\\.zip(\\.damaged)?|journal-\\d+\\.log|start\\.json)");

    private final CheckpointStore store;
    private final Path folder;
    private final byte[] token = UUID.randomUUID().toString().getBytes(UTF_8);
    private final Map<String, Version> stored = new HashMap<>();

    private record Version(long size, FileTime modified) {
        static Version of(Path file) throws IOException {
            return new Version(Files.size(file), Files.getLastModifiedTime(file));
        }
    }

    private StoreMirror(CheckpointStore store, Path folder) {
        this.store = store;
        this.folder = folder;
    }

    /** Takes the store from any trainer that has it, and then copies it. */
    public static StoreMirror claim(CheckpointStore store) {
        try {
            StoreMirror mirror = new StoreMirror(store, Files.createTempDirectory(FOLDER_PREFIX));
            try {
                mirror.deleteAbandonedFolders();
                store.write(OWNER, new ByteArrayInputStream(mirror.token), mirror.token.length);
                download(store, mirror.folder);
                mirror.stored.putAll(mirror.local());
                return mirror;
            } catch (IOException | RuntimeException e) {
                mirror.close();
                throw e;
            }
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot use " + store + " for checkpoints: " + e, e);
        }
    }

    public static void download(CheckpointStore store, Path folder) {
        try {
            try (Stream<Path> present = Files.list(Files.createDirectories(folder))) {
                if (present.findAny().isPresent()) {
                    throw new IllegalArgumentException(
                            folder + " is not empty, so its files could be taken for the store's");
                }
            }
            for (String name :
                    store.list().stream().filter(KEPT.asMatchPredicate()).toList()) {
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
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot copy the checkpoints of " + store + ": " + e, e);
        }
    }

    public Path folder() {
        return folder;
    }

    /** A checkpoint goes after the journal that leads to it, and nothing is deleted before the rest is stored. */
    @Override
    public synchronized void upload() {
        try {
            Map<String, Version> local = local();
            if (local.equals(stored)) {
                return;
            }
            for (String name : local.keySet().stream()
                    .sorted(Comparator.comparing((String file) -> file.endsWith(".zip"))
                            .thenComparing(file -> file))
                    .toList()) {
                Version version = requireNonNull(local.get(name));
                if (!version.equals(stored.get(name))) {
                    checkOwner();
                    try (InputStream in = Files.newInputStream(folder.resolve(name))) {
                        store.write(name, in, version.size);
                    }
                    stored.put(name, version);
                }
            }
            for (String name : stored.keySet().stream()
                    .filter(old -> !local.containsKey(old))
                    .sorted()
                    .toList()) {
                checkOwner();
                store.delete(name);
                stored.remove(name);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(
                    "Cannot write to " + store + ", whose earlier checkpoints are intact: " + e, e);
        }
    }

    private void checkOwner() throws IOException {
        try (InputStream in = store.read(OWNER)) {
            if (!Arrays.equals(in.readAllBytes(), token)) {
                throw new IllegalStateException("Another trainer has taken over " + store
                        + ", so this one must write no more; give each its own");
            }
        }
    }

    private Map<String, Version> local() throws IOException {
        Map<String, Version> versions = new HashMap<>();
        for (Path file : filesIn(folder)) {
            String name = folder.relativize(file).toString().replace(File.separatorChar, '/');
            if (KEPT.matcher(name).matches()) {
                versions.put(name, Version.of(file));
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
        try {
            if (Files.exists(folder)) {
                delete(folder);
            }
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot delete " + folder + ": " + e, e);
        }
    }

    private static void delete(Path root) throws IOException {
        for (Path file : filesIn(root)) {
            Files.delete(file);
        }
    }

    /** Each folder comes after its files. */
    private static List<Path> filesIn(Path root) throws IOException {
        try (Stream<Path> files = Files.walk(root)) {
            return files.sorted(Comparator.reverseOrder()).toList();
        }
    }
}
