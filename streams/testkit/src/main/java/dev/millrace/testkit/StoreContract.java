package dev.millrace.testkit;

import dev.millrace.spi.CheckpointStore;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.file.NoSuchFileException;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Supplier;

/** Checks that a store keeps what checkpoints need of it. */
public final class StoreContract {
    private static final String NAME = "checkpoint-000000000001.zip";
    private static final String NESTED = "failed-000000000002/journal-000000000001.log";

    private StoreContract() {}

    /** Takes an empty store, and leaves it empty. Each call of the supplier must give a new connection to the same one. */
    public static void check(Supplier<? extends CheckpointStore> connect) throws IOException {
        CheckpointStore store = connect.get();
        Checks.require(store.list().isEmpty(), "The store must be empty at first, and has %s", store.list());
        Checks.require(isAbsent(store), "Reading a name that is not there must throw NoSuchFileException");
        store.delete(NAME);
        byte[] large = new byte[3 << 20];
        new SplittableRandom(1).nextBytes(large);
        write(store, NESTED, large);
        for (byte[] content : List.of(large, new byte[0], new byte[] {1, 2, 3})) {
            write(store, NAME, content);
            requireContent(connect.get(), NAME, content, "after it was written");
        }
        Checks.requireSame(
                List.of(NAME, NESTED), connect.get().list().stream().sorted().toList(), "The names");
        Checks.require(failsToWrite(store, large), "A write whose content fails half way must throw");
        requireContent(connect.get(), NAME, new byte[] {1, 2, 3}, "after a write that failed");
        store.delete(NAME);
        Checks.require(isAbsent(connect.get()), "A name that was deleted can still be read");
        requireContent(connect.get(), NESTED, large, "after another was deleted");
        store.delete(NESTED);
        Checks.require(connect.get().list().isEmpty(), "Names that were deleted are still listed: %s", store.list());
    }

    private static void write(CheckpointStore store, String name, byte[] content) throws IOException {
        store.write(name, new ByteArrayInputStream(content), content.length);
    }

    private static boolean failsToWrite(CheckpointStore store, byte[] half) {
        InputStream broken = new InputStream() {
            @Override
            public int read() throws IOException {
                throw new IOException("broken on purpose");
            }

            @Override
            public int read(byte[] buffer, int offset, int length) throws IOException {
                return read();
            }
        };
        try {
            store.write(NAME, new SequenceInputStream(new ByteArrayInputStream(half), broken), 2L * half.length);
            return false;
        } catch (IOException | RuntimeException e) {
            return true;
        }
    }

    private static boolean isAbsent(CheckpointStore store) throws IOException {
        try (InputStream in = store.read(NAME)) {
            return false;
        } catch (NoSuchFileException e) {
            return true;
        }
    }

    private static void requireContent(CheckpointStore store, String name, byte[] expected, String when)
            throws IOException {
        try (InputStream in = store.read(name)) {
            Checks.require(Arrays.equals(in.readAllBytes(), expected), "%s has other content %s", name, when);
        }
    }
}
