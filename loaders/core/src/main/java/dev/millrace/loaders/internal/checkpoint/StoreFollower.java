package dev.millrace.loaders.internal.checkpoint;

import dev.millrace.internal.Temporaries;
import dev.millrace.spi.ConditionalStore;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Keeps a folder like some files of a conditional store, beside the trainer that holds it. */
public final class StoreFollower {
    private static final int ATTEMPTS = 10;

    private final ConditionalStore store;
    private final Path folder;
    private final Predicate<String> wanted;
    private final Map<String, String> copied = new HashMap<>();

    public StoreFollower(ConditionalStore store, Path folder, Predicate<String> wanted) {
        this.store = store;
        this.folder = folder;
        this.wanted = wanted;
    }

    /** Fetches only what has changed, and leaves the files of one index. */
    public void catchUp() throws IOException {
        StoreIndex index = StoreIndex.latest(store);
        for (int attempt = 1; ; attempt++) {
            try {
                copy(index.objects());
                return;
            } catch (IOException e) {
                StoreIndex later = StoreIndex.latest(store);
                if (attempt == ATTEMPTS || later.objects().equals(index.objects())) {
                    throw e;
                }
                index = later; // The trainer has replaced a file meanwhile.
            }
        }
    }

    private void copy(Map<String, String> objects) throws IOException {
        for (String name : List.copyOf(copied.keySet())) {
            if (!objects.containsKey(name)) {
                Files.delete(folder.resolve(name));
                copied.remove(name);
            }
        }
        for (Map.Entry<String, String> file : objects.entrySet()) {
            String name = file.getKey();
            if (StoreMirror.keeps(name) && wanted.test(name) && !file.getValue().equals(copied.get(name))) {
                try (InputStream in = store.read(file.getValue())) {
                    Temporaries.replace(folder.resolve(name), in::transferTo);
                }
                copied.put(name, file.getValue());
            }
        }
    }

    /** Deletes the folder. */
    public void discard() throws IOException {
        if (Files.exists(folder)) {
            StoreMirror.delete(folder);
        }
    }
}
