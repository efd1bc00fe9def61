package dev.millrace.loaders.internal.checkpoint;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.channels.FileLock;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * An operating-system lock, which goes with its process however that ends.
 *
 * <p>On POSIX it also goes when the process closes any handle on the file, as a backup of the folder does. So the file names its
 * holder too, which keeps out processes that can see that one, and {@link #renew} takes the lock again for all others.
 */
public final class FolderLock implements AutoCloseable {
    /** A second attempt from this process must not even open the file. */
    private static final Set<Path> HELD = ConcurrentHashMap.newKeySet();

    private static final int LONGEST_HOLDER = 8192;

    private final Path folder;
    /** Not a channel, which an interrupt would close. */
    private final RandomAccessFile file;

    private final String holder;
    private @Nullable FileLock lock;
    private long renewedAt = System.nanoTime();

    private FolderLock(Path folder, RandomAccessFile file) {
        this.folder = folder;
        this.file = file;
        holder = describe(ProcessHandle.current());
    }

    public static FolderLock take(Path folder) throws IOException {
        Path real = folder.toRealPath();
        if (HELD.add(real)) {
            RandomAccessFile file = null;
            boolean locked = false;
            try {
                file = new RandomAccessFile(real.resolve("lock").toFile(), "rw");
                FolderLock lock = new FolderLock(real, file);
                locked = lock.acquire();
                if (locked) {
                    return lock;
                }
            } finally {
                if (!locked) {
                    try (RandomAccessFile failed = file) {
                        HELD.remove(real);
                    }
                }
            }
        }
        throw new IllegalStateException(
                "Another trainer is using " + folder + "; stop it, or give each its own folder");
    }

    private boolean acquire() throws IOException {
        lock = tryLock();
        if (lock == null || isRunning(namedHolder())) {
            return false;
        }
        file.setLength(0);
        file.write(holder.getBytes(UTF_8));
        return true;
    }

    /** Like {@link #renew}, at most once a second. */
    public void renewNowAndThen() {
        if (System.nanoTime() - renewedAt > TimeUnit.SECONDS.toNanos(1)) {
            renew();
        }
    }

    /** Takes the lock again in case it was dropped, and throws if another trainer has had the folder meanwhile. */
    public void renew() {
        try {
            if (lock != null) {
                lock.release();
            }
            lock = tryLock(); // It may fail for a moment, while another process finds out that this one is the holder.
            if (!namedHolder().equals(holder)) {
                throw new IllegalStateException("Another trainer has taken over " + folder
                        + ", so this one must write no more; give each its own folder");
            }
            renewedAt = System.nanoTime();
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot keep the lock on " + folder + ": " + e, e);
        }
    }

    /** Past the file's end, since Windows keeps even a backup from reading what is locked. */
    private @Nullable FileLock tryLock() throws IOException {
        return file.getChannel().tryLock(LONGEST_HOLDER, 1, false);
    }

    private String namedHolder() throws IOException {
        byte[] text = new byte[(int) Math.min(file.length(), LONGEST_HOLDER)];
        file.seek(0);
        file.readFully(text);
        return new String(text, UTF_8);
    }

    private boolean isRunning(String named) {
        return Optional.of(named.split(" ", 2)[0])
                .filter(pid -> pid.matches("\\d{1,18}"))
                .flatMap(pid -> ProcessHandle.of(Long.parseLong(pid)))
                // One that was killed, and that its parent has not yet waited for, has no command line.
                .filter(process -> process.info().commandLine().isPresent())
                .filter(process -> describe(process).equals(named))
                .isPresent();
    }

    /** The start tells processes of one id apart, and the folder frees a copy of it. */
    private String describe(ProcessHandle process) {
        return process.pid() + " " + process.info().startInstant().orElse(null) + " " + folder;
    }

    public boolean isHeld() {
        return file.getChannel().isOpen();
    }

    @Override
    public void close() {
        if (isHeld()) {
            try (file) {
                if (namedHolder().equals(holder)) {
                    file.setLength(0);
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            } finally {
                HELD.remove(folder);
            }
        }
    }
}
