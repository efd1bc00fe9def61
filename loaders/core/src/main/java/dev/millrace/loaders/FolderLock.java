package dev.millrace.loaders;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** An operating-system lock, which goes with its process however that ends. */
final class FolderLock implements AutoCloseable {
    /** On POSIX, closing any channel to a file drops the process's lock on it, so a second one must never be opened. */
    private static final Set<Path> HELD = ConcurrentHashMap.newKeySet();

    private final Path folder;
    private final FileChannel channel;

    private FolderLock(Path folder, FileChannel channel) {
        this.folder = folder;
        this.channel = channel;
    }

    static FolderLock take(Path folder) throws IOException {
        Path real = folder.toRealPath();
        if (HELD.add(real)) {
            FileChannel channel = null;
            boolean locked = false;
            try {
                channel = FileChannel.open(real.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
                locked = channel.tryLock() != null;
                if (locked) {
                    return new FolderLock(real, channel);
                }
            } finally {
                if (!locked) {
                    try (FileChannel failed = channel) {
                        HELD.remove(real);
                    }
                }
            }
        }
        throw new IllegalStateException(
                "Another trainer is using " + folder + "; stop it, or give each its own folder");
    }

    boolean isHeld() {
        return channel.isOpen();
    }

    @Override
    public void close() {
        if (isHeld()) {
            try {
                channel.close();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            } finally {
                HELD.remove(folder);
            }
        }
    }
}
